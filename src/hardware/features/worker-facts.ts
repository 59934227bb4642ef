import { fewestPrefixes, keyFault, qualify, valueFault } from '../../rules/entries.ts';
import { type RuleLabels, runRules } from '../../rules/evaluate.ts';
import type { NodeFacts } from '../../rules/facts.ts';
import { type Features, mergeFeatures } from '../../rules/features.ts';
import { INTEL_LABELS_BY_FEATURE, intelLabels } from '../../rules/intel.ts';
import { isValidLabel } from '../../rules/labels.ts';
import { mergeElements } from '../../rules/merge.ts';
import { capProblems } from '../../rules/problems.ts';
import { compileRegexp } from '../../rules/regexp.ts';
import { quote } from '../../rules/text.ts';
import { keyPrefixes } from '../../rules/unknown-keys.ts';
import type { WorkerConfig } from '../../rules/worker/defaults.ts';
import type { LabelFindings, Labels, Problem } from '../findings.ts';
import type { Reading } from './scan.ts';
import type { Settings } from './settings.ts';
import type { FeatureSource } from './source.ts';

const EVERYTHING = '';
/** What a file that has never been read may have set: any label but those that the built-in sources decide. */
const USERS_LABELS = keyPrefixes({ text: '', whole: false });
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

interface Part extends LabelFindings {
  /** Something unknown might replace its labels. */
  held?: boolean;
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
  const parts: Part[] = [
    ...labelled.filter((each) => !isLocal(each)).map((each) => sourceLabels(each, config)),
    ...(custom ? customLabels(custom) : []),
    ...labelled.filter(isLocal).map((each) => sourceLabels(each, config)),
  ];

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
      ...mergeLabels(parts, config),
      unknownLabels: fewestPrefixes([
        ...parts.flatMap(({ unknownLabels }) => unknownLabels),
        ...(lacksRules ? USERS_LABELS : []),
      ]),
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

/** On a clash the later part wins. Where its value is unknown, the earlier one is held. */
function mergeLabels(parts: readonly Part[], config: WorkerConfig): Pick<NodeFacts, 'labels' | 'heldLabels'> {
  const merged = new Map<string, { value: string; held: boolean }>();
  for (const { labels, unknownLabels, held = false } of parts) {
    const unknown = new Set(unknownLabels);
    for (const [name, label] of merged) label.held ||= unknown.has(qualify(name));
    for (const [name, value] of Object.entries(labels))
      if (isAdmitted(name, config)) merged.set(name, { value, held });
  }
  const where = (wanted: boolean): Labels =>
    Object.fromEntries(
      [...merged].flatMap(([name, { value, held }]) => (held === wanted ? [[name, value]] : [])),
    );
  return { labels: where(false), heldLabels: where(true) };
}

function customLabels(custom: RuleLabels): Part[] {
  const held = withValidLabels('custom', { labels: custom.heldLabels, unknownLabels: [], problems: [] });
  return [withValidLabels('custom', custom), { ...held, held: true }];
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
  const keysOf = (failed: readonly string[], ifLocal: readonly string[]): string[] =>
    decidedBy(failed, source.labelPrefixes).flatMap((prefix) => (isLocal ? ifLocal : keyOf(prefix)));
  const unknownLabels = [
    ...keysOf(unknownFeatures, [EVERYTHING]),
    ...keysOf(partialFeatures, USERS_LABELS),
    ...mayBeMissing.map(qualify),
  ];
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
