import { fewestPrefixes, qualify } from '../../rules/entries.ts';
import { runRules } from '../../rules/evaluate.ts';
import type { NodeFacts } from '../../rules/facts.ts';
import { type Features, mergeFeatures } from '../../rules/features.ts';
import { INTEL_LABELS_BY_FEATURE, intelLabels } from '../../rules/intel.ts';
import { isValidLabel } from '../../rules/labels.ts';
import { compileRegexp } from '../../rules/regexp.ts';
import type { WorkerConfig } from '../../rules/worker/defaults.ts';
import type { LabelFindings, Problem } from '../findings.ts';
import type { Reading } from './scan.ts';
import type { Settings } from './settings.ts';
import type { FeatureSource } from './source.ts';

const EVERYTHING = '';
const NO_FEATURES = mergeFeatures([]);

export const NOTHING_KNOWN: NodeFacts = {
  features: NO_FEATURES,
  unknownFeatures: [EVERYTHING],
  unknownElements: {},
  labels: {},
  unknownLabels: [EVERYTHING],
};

/** Only a source that is switched on as a feature source has a reading. */
export interface SourceReading {
  source: FeatureSource;
  reading: Reading | undefined;
}

/** What NFD's worker would publish. `sources` has `local` last, and the problems are those of making labels. */
export function workerFacts(
  sources: readonly SourceReading[],
  { config, rules, lacksRules }: Settings,
): { facts: NodeFacts; problems: Problem[] } {
  if (!config || config.noPublish) return { facts: NOTHING_KNOWN, problems: [] };
  const readings = sources.flatMap(({ reading }) => reading ?? []);
  const known = {
    features: mergeFeatures(readings.map(({ features }) => features)),
    unknownFeatures: readings.flatMap(({ unknownFeatures }) => unknownFeatures),
    unknownElements: elementNames(mergeFeatures(readings.map(({ untold }) => untold))),
  };

  const labelled = sources.filter(({ source }) => config.labelSources.includes(source.name));
  const isLocal = ({ source }: SourceReading): boolean => source.name === 'local';
  const custom = config.labelSources.includes('custom') ? [runRules(rules, known)] : [];
  // On a clash the later one wins.
  const parts: LabelFindings[] = [
    ...labelled.filter((each) => !isLocal(each)).map((each) => sourceLabels(each, config)),
    ...custom,
    ...labelled.filter(isLocal).map((each) => sourceLabels(each, config)),
  ];
  const labels = new Map<string, string>();
  for (const part of parts) {
    const unknown = new Set(part.unknownLabels);
    for (const name of labels.keys()) if (unknown.has(qualify(name))) labels.delete(name);
    for (const [name, value] of Object.entries(part.labels))
      if (isAdmitted(name, config)) labels.set(name, value);
  }

  const published = <T>(byFeature: Readonly<Record<string, T>>): Record<string, T> =>
    Object.fromEntries(Object.entries(byFeature).filter(([feature]) => isPublished(feature, config)));
  const { flags, attributes, instances } = known.features;
  return {
    facts: {
      features: {
        flags: published(flags),
        attributes: published(attributes),
        instances: published(instances),
      },
      unknownFeatures: known.unknownFeatures.filter((feature) => isPublished(feature, config)),
      unknownElements: published(known.unknownElements),
      labels: Object.fromEntries(labels),
      unknownLabels: lacksRules
        ? [EVERYTHING]
        : fewestPrefixes(parts.flatMap(({ unknownLabels }) => unknownLabels)),
    },
    problems: parts.flatMap(({ problems }) => problems),
  };
}

/** Intel's labels, which no configuration affects. By source name, a reading that is still to come is undefined. */
export function intelFindings(
  bySource: Readonly<Record<string, Reading | undefined>>,
): Omit<LabelFindings, 'problems'> {
  const readings = Object.entries(bySource);
  const unknownFeatures = readings.flatMap(([name, reading]) => reading?.unknownFeatures ?? [`${name}.`]);
  return {
    labels: intelLabels(mergeFeatures(readings.map(([, reading]) => reading?.features ?? {}))),
    unknownLabels: fewestPrefixes(decidedBy(unknownFeatures, INTEL_LABELS_BY_FEATURE).flat()),
  };
}

function sourceLabels({ source, reading }: SourceReading, config: WorkerConfig): LabelFindings {
  const { features = NO_FEATURES, unknownFeatures = [], untold } = reading ?? {};
  const isLocal = source.name === 'local';
  const keyOf = (name: string): string =>
    isLocal || name.includes('/') ? name : qualify(`${source.name}-${name}`);

  const labels: [string, string][] = [];
  const problems: Problem[] = [];
  for (const [name, value] of Object.entries(source.labels(features, config))) {
    const key = keyOf(name);
    // Users' labels are checked with those of their rules, once references have been resolved.
    if (isLocal || isValidLabel(key, value)) labels.push([key, value]);
    else
      problems.push({ source: source.name, message: `${key}=${JSON.stringify(value)} is not a valid label` });
  }

  // A source may give labels even without features, as `fake` does.
  const found = new Set(labels.map(([key]) => key));
  const mayBeMissing = Object.keys(untold ? source.labels(untold, config) : {})
    .map(keyOf)
    .filter((key) => !found.has(key) && isAdmitted(key, config));
  const unread = decidedBy(unknownFeatures, source.labelPrefixes).map((prefix) =>
    isLocal ? EVERYTHING : keyOf(prefix),
  );
  return {
    labels: Object.fromEntries(labels),
    unknownLabels: [...unread, ...mayBeMissing.map(qualify)],
    problems,
  };
}

function decidedBy<T>(featurePrefixes: readonly string[], byFeature: Readonly<Record<string, T>>): T[] {
  return Object.entries(byFeature)
    .filter(([feature]) => featurePrefixes.some((prefix) => feature.startsWith(prefix)))
    .map(([, value]) => value);
}

function elementNames({ flags, attributes }: Features): NodeFacts['unknownElements'] {
  return Object.fromEntries(
    Object.keys({ ...flags, ...attributes }).map((feature) => [
      feature,
      new Set([...(flags[feature] ?? []), ...Object.keys(attributes[feature] ?? {})]),
    ]),
  );
}

function isAdmitted(key: string, { labelWhiteList }: WorkerConfig): boolean {
  return !labelWhiteList || compileRegexp(labelWhiteList).test(key.slice(key.indexOf('/') + 1));
}

function isPublished(feature: string, { noPublishFeatures }: WorkerConfig): boolean {
  return !noPublishFeatures.some((pattern) =>
    pattern.endsWith('*') ? feature.startsWith(pattern.slice(0, -1)) : feature === pattern,
  );
}
