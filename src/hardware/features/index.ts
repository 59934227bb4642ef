import { type Features, mergeFeatures } from '../../rules/features.ts';
import { INTEL_LABELS_BY_FEATURE, intelLabels } from '../../rules/intel.ts';
import { isValidLabel } from '../../rules/labels.ts';
import { DEFAULT_CONFIG } from '../../rules/worker/defaults.ts';
import type { LabelFindings, Labels } from '../findings.ts';
import type { Host } from '../host.ts';
import { cpu } from './cpu/index.ts';
import { kernel } from './kernel.ts';
import { pci } from './pci.ts';
import { type Reading, Scan } from './scan.ts';
import { type FeatureSource, labelsFrom } from './source.ts';
import { system } from './system.ts';

export { type CpuTopology, readCpuTopology } from './cpu/topology.ts';

const SOURCES: readonly FeatureSource[] = [cpu, kernel, pci, system];

/** Never rejects. */
export async function findFeatures(host: Host): Promise<{ features: Features; readings: Reading[] }> {
  const readings = [];
  for (const source of SOURCES) {
    const scan = new Scan(host, DEFAULT_CONFIG, undefined);
    await source.discover(scan).catch((error: Error) => scan.fail(`${source.name}.`, error.message));
    readings.push(scan.finish(source.name));
  }
  return { features: mergeFeatures(readings.map(({ features }) => features)), readings };
}

/** NFD's default labels and Intel's. Never rejects, and returns only labels that the API server accepts. */
export async function findFeatureLabels(host: Host): Promise<LabelFindings> {
  const { features, readings } = await findFeatures(host);
  const labels: Record<string, string> = {};
  const problems = readings.flatMap((reading) => reading.problems);

  const add = (source: string, candidates: Labels): void => {
    for (const [key, value] of Object.entries(candidates)) {
      if (isValidLabel(key, value)) labels[key] = value;
      else problems.push({ source, message: `${key}=${JSON.stringify(value)} is not a valid label` });
    }
  };
  for (const source of SOURCES)
    add(source.name, labelsFrom(prefixOf(source.name), source.labels(features, DEFAULT_CONFIG)));
  add('intel', intelLabels(features));

  const isUnknown = ([feature]: [string, unknown]): boolean =>
    readings.some(({ unknownFeatures }) => unknownFeatures.some((prefix) => feature.startsWith(prefix)));
  const unknownLabels = [
    ...SOURCES.flatMap(({ name, labelPrefixes }) =>
      Object.entries(labelPrefixes)
        .filter(isUnknown)
        .map(([, prefix]) => prefixOf(name) + prefix),
    ),
    ...Object.entries(INTEL_LABELS_BY_FEATURE)
      .filter(isUnknown)
      .flatMap(([, prefixes]) => prefixes),
  ];
  return { labels, unknownLabels, problems };
}

function prefixOf(source: string): string {
  return `feature.node.kubernetes.io/${source}-`;
}
