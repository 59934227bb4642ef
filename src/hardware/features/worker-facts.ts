import { fewestPrefixes, keyFault, qualify, valueFault } from '../../rules/entries.ts';
import { runRules } from '../../rules/evaluate.ts';
import type { NodeFacts } from '../../rules/facts.ts';
import { type Features, mergeFeatures } from '../../rules/features.ts';
import { INTEL_LABELS_BY_FEATURE, intelLabels } from '../../rules/intel.ts';
import { isValidLabel } from '../../rules/labels.ts';
import { mergeElements } from '../../rules/merge.ts';
import { capProblems } from '../../rules/problems.ts';
import { compileRegexp } from '../../rules/regexp.ts';
import { quote } from '../../rules/text.ts';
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
  { explain }: { explain: boolean },
): { facts: NodeFacts; problems: Problem[] } {
  if (!config || config.noPublish) return { facts: NOTHING_KNOWN, problems: [] };
  const readings = sources.flatMap(({ reading }) => reading ?? []);
  const known = {
    features: mergeFeatures(readings.map(({ features }) => features)),
    unknownFeatures: readings.flatMap(({ unknownFeatures }) => unknownFeatures),
    partialFeatures: readings.flatMap(({ partialFeatures }) => partialFeatures),
    unknownElements: elementNames(mergeFeatures(readings.map(({ untold }) => untold))),
  };

  const labelled = sources.filter(({ source }) => config.labelSources.includes(source.name));
  const isLocal = ({ source }: SourceReading): boolean => source.name === 'local';
  const custom = config.labelSources.includes('custom') ? runRules(rules, known, { explain }) : undefined;
  // On a clash the later one wins.
  const parts: LabelFindings[] = [
    ...labelled.filter((each) => !isLocal(each)).map((each) => sourceLabels(each, config)),
    ...(custom ? [withValidLabels('custom', custom)] : []),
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
      partialFeatures: known.partialFeatures.filter((feature) => isPublished(feature, config)),
      unknownElements: published(known.unknownElements),
      labels: Object.fromEntries(labels),
      unknownLabels: lacksRules
        ? [EVERYTHING]
        : fewestPrefixes(parts.flatMap(({ unknownLabels }) => unknownLabels)),
      ...(explain && { verdicts: custom?.verdicts }),
    },
    problems: capProblems(parts.flatMap(({ problems }) => problems)),
  };
}

/** Intel's labels, which no configuration affects. By source name, a reading that is still to come is undefined. */
export function intelFindings(
  bySource: Readonly<Record<string, Reading | undefined>>,
): Omit<LabelFindings, 'problems'> {
  const readings = Object.values(bySource).flatMap((reading) => reading ?? []);
  const partial = readings.flatMap(({ partialFeatures }) => partialFeatures);
  const unread = Object.entries(bySource).flatMap(
    ([name, reading]) => reading?.unknownFeatures ?? [`${name}.`],
  );
  const features = mergeFeatures(readings.map((reading) => reading.features));
  const found = intelLabels(features);
  const possible = intelLabels(mergeElements([...readings.map(({ untold }) => untold), features]));
  return {
    // With a function missing, a count or a product may be wrong.
    labels: Object.fromEntries(
      Object.entries(found).filter(([, value]) => value === 'true' || !partial.includes('pci.device')),
    ),
    unknownLabels: fewestPrefixes([
      ...decidedBy([...unread, ...partial], INTEL_LABELS_BY_FEATURE).flat(),
      ...Object.keys(possible).filter((key) => !(key in found)),
    ]),
  };
}

function sourceLabels({ source, reading }: SourceReading, config: WorkerConfig): LabelFindings {
  // A source may give labels even without features, as `fake` does.
  const { features = NO_FEATURES, unknownFeatures = [], partialFeatures = [], untold } = reading ?? {};
  const isLocal = source.name === 'local';
  const keyOf = (name: string): string =>
    isLocal || name.includes('/') ? name : qualify(`${source.name}-${name}`);

  const labels = Object.fromEntries(
    Object.entries(source.labels(features, config)).map(([name, value]) => [keyOf(name), value]),
  );
  const mayBeMissing = Object.keys(untold ? source.labels(untold, config) : {})
    .map(keyOf)
    .filter((key) => !Object.hasOwn(labels, key) && isAdmitted(key, config));
  const unread = decidedBy([...unknownFeatures, ...partialFeatures], source.labelPrefixes).map((prefix) =>
    isLocal ? EVERYTHING : keyOf(prefix),
  );
  const unknownLabels = [...unread, ...mayBeMissing.map(qualify)];
  return withValidLabels(source.name, { labels, unknownLabels, problems: [] });
}

/** Each source is checked before the merge, so that an invalid label never replaces another source's. */
function withValidLabels(source: string, findings: LabelFindings): LabelFindings {
  const labels: Record<string, string> = {};
  const problems = [...findings.problems];
  for (const [name, value] of Object.entries(findings.labels)) {
    if (isValidLabel(name, value)) {
      labels[name] = value;
      continue;
    }
    const fault = isValidLabel(name, '') ? valueFault('labels', name, value) : keyFault('labels', name);
    problems.push({ source, message: `the label ${quote(qualify(name))} is dropped: ${fault}` });
  }
  return { labels, unknownLabels: findings.unknownLabels, problems };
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
