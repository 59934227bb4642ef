import type { Labels } from '../../findings.ts';
import { type Card, isPartitioned } from './cards.ts';
import type { KfdGpu } from './kfd.ts';

export const LABEL_PREFIXES = ['amd.com/gpu.', 'beta.amd.com/gpu.'];

/** A whole GPU or one partition. At least one of the two drivers knows it. */
export interface Unit {
  card?: Card;
  kfd?: KfdGpu;
}

// libdrm's family names, each from the first KFD target version that belongs to it.
const FAMILIES: readonly (readonly [from: number, name: string | undefined])[] = [
  [70000, 'KV'],
  [70001, 'CI'],
  [80001, 'CZ'],
  [80002, 'VI'],
  [90000, 'AI'],
  [90002, 'RV'],
  [90004, 'AI'],
  [90012, 'RV'],
  [90400, 'AI'],
  [100100, 'NV'],
  [100303, 'VGH'],
  [100304, 'NV'],
  [100305, 'YC'],
  [100306, 'GC_10_3_6'],
  [110000, 'GC_11_0_0'],
  [110003, 'GC_11_0_1'],
  [110500, 'GC_11_5_0'],
  [110600, undefined],
  [120000, 'GC_12_0_0'],
  [120100, undefined],
];

const COUNTED: Readonly<Record<string, (unit: Unit) => string | number | undefined>> = {
  'device-id': ({ card, kfd }) => card?.pci.device ?? kfd?.pciId.split(':')[1],
  'product-name': ({ card }) => card?.productName?.replaceAll(' ', '_').replace(/[^\w.-]/g, ''),
  family: ({ kfd }) => FAMILIES.findLast(([from]) => from <= (kfd?.gfxTargetVersion ?? 0))?.[1],
  vram: (unit) => inGibibytes(memoryOf(unit)),
  'simd-count': ({ kfd }) => kfd?.simdCount,
  'cu-count': ({ kfd }) => kfd?.computeUnits,
};

export function amdLabels(
  units: readonly Unit[],
  driver: { version?: string; sourceVersion?: string },
): Labels {
  const labels: Record<string, string> = {};
  if (units.length === 0) return labels;

  for (const [kind, valueOf] of Object.entries(COUNTED)) {
    const values = units.map(valueOf).filter(Boolean).map(String);
    const distinct = new Set(values);
    for (const value of distinct) {
      const count = String(values.filter((other) => other === value).length);
      labels[`beta.amd.com/gpu.${kind}.${value}`] = count;
      if (distinct.size > 1) labels[`amd.com/gpu.${kind}.${value}`] = count;
      else for (const prefix of LABEL_PREFIXES) labels[prefix + kind] = value;
    }
  }

  const cards = units.flatMap(({ card }) => card ?? []);
  const [partitioning, ...others] = new Set(cards.map((card) => card.partitioning));
  if (partitioning && others.length === 0) labels['amd.com/gpu.compute-memory-partition'] = partitioning;
  if (cards.length > 0) {
    labels['amd.com/gpu.compute-partitioning-supported'] = String(
      cards.some((card) => card.canPartitionCompute),
    );
    labels['amd.com/gpu.memory-partitioning-supported'] = String(
      cards.some((card) => card.canPartitionMemory),
    );
  }
  if (driver.version) labels['amd.com/gpu.driver-version'] = driver.version;
  if (driver.sourceVersion) labels['amd.com/gpu.driver-src-version'] = driver.sourceVersion;
  return labels;
}

export function memoryOf({ card, kfd }: Unit): number | undefined {
  return kfd?.memoryBytes ?? (isPartitioned(card) ? undefined : card?.memoryBytes);
}

function inGibibytes(bytes: number | undefined): string | undefined {
  return bytes === undefined ? undefined : `${Math.round(bytes / 2 ** 30)}G`;
}
