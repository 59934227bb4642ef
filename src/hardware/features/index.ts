import { type Features, mergeFeatures } from '../../rules/features.ts';
import { INTEL_LABELS_BY_SOURCE, intelLabels } from '../../rules/intel.ts';
import { isValidLabel } from '../../rules/labels.ts';
import type { LabelFindings, Labels, Problem } from '../findings.ts';
import type { Host } from '../host.ts';
import { cpu } from './cpu/index.ts';
import { kernel } from './kernel.ts';
import { pci } from './pci.ts';
import { type FeatureSource, labelsFrom } from './source.ts';
import { system } from './system.ts';

export { type CpuTopology, readCpuTopology } from './cpu/topology.ts';

const SOURCES: readonly FeatureSource[] = [cpu, kernel, pci, system];

export interface FeatureFindings {
  features: Features;
  /** One for each source that could not be read. Its features are left out. */
  failures: readonly Problem[];
}

/** Never rejects. */
export async function findFeatures(host: Host): Promise<FeatureFindings> {
  const parts: Partial<Features>[] = [];
  const failures: Problem[] = [];
  for (const source of SOURCES) {
    try {
      parts.push(await source.discover(host));
    } catch (error) {
      failures.push({ source: source.name, message: `cannot read features: ${(error as Error).message}` });
    }
  }
  return { features: mergeFeatures(parts), failures };
}

/** NFD's default labels and Intel's. Never rejects, and returns only labels that the API server accepts. */
export async function findFeatureLabels(host: Host): Promise<LabelFindings> {
  const { features, failures } = await findFeatures(host);
  const labels: Record<string, string> = {};
  const problems = [...failures];

  const add = (source: string, candidates: Labels): void => {
    for (const [key, value] of Object.entries(candidates)) {
      if (isValidLabel(key, value)) labels[key] = value;
      else problems.push({ source, message: `${key}=${JSON.stringify(value)} is not a valid label` });
    }
  };
  for (const source of SOURCES) add(source.name, labelsFrom(prefixOf(source.name), source.labels(features)));
  add('intel', intelLabels(features));

  const unknownLabels = failures.flatMap(({ source }) => [
    prefixOf(source),
    ...(INTEL_LABELS_BY_SOURCE[source] ?? []),
  ]);
  return { labels, unknownLabels, problems };
}

function prefixOf(source: string): string {
  return `feature.node.kubernetes.io/${source}-`;
}
