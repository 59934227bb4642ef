import type { Labels } from '../../findings.ts';
import type { NvmlGpu } from './nvml-report.ts';

export const LABEL_PREFIX = 'nvidia.com/';

export interface LabelFacts {
  gpus: readonly (NvmlGpu & { pciClass?: string })[];
  driverVersion?: string;
  cudaVersion?: number;
  machine?: string;
}

// Each architecture, from the first compute capability that belongs to it.
const ARCHITECTURES: readonly (readonly [from: number, name: string])[] = [
  [3, 'kepler'],
  [5, 'maxwell'],
  [6, 'pascal'],
  [7, 'volta'],
  [7.5, 'turing'],
  [8, 'ampere'],
  [8.9, 'ada-lovelace'],
  [9, 'hopper'],
  [10, 'blackwell'],
  [13, 'rubin'],
  [14, 'undefined'],
];
const MODES: Readonly<Record<string, string>> = { '0300': 'graphics', '0302': 'compute' };

type Values = Record<string, string | number | boolean | undefined>;

/** The labels of NVIDIA's GPU feature discovery. One whose fact is not known is left out. */
export function nvidiaLabels({ gpus, driverVersion, cudaVersion, machine }: LabelFacts): Labels {
  if (gpus.length === 0) return {};
  // Only NVML says whether a GPU is virtual, so that shows which GPUs it has described.
  const described = gpus.filter((gpu) => gpu.virtual !== undefined);
  const values: Values = {
    ...modelValues(gpus),
    ...versionValues(driverVersion, cudaVersion),
    'gpu.machine': sanitize(machine ?? 'unknown'),
    'gpu.mode': MODES[unanimous(gpus.map((gpu) => gpu.pciClass)) ?? ''] ?? 'unknown',
    'gpu.clique': unanimous(gpus.flatMap((gpu) => gpu.clique ?? [])),
    'gpu.sharing-strategy': 'none',
    'mps.capable': false,
    'mig.capable': described.length > 0 ? described.some((gpu) => gpu.mig) : undefined,
    'vgpu.present': described.length > 0 ? described.some((gpu) => gpu.virtual) : undefined,
  };
  const known = Object.entries(values).filter(([, value]) => value !== undefined);
  return Object.fromEntries(known.map(([name, value]) => [LABEL_PREFIX + name, String(value)]));
}

/** These labels have room for one model: the most common, and of those the first on the bus. */
function modelValues(gpus: readonly NvmlGpu[]): Values {
  const models = gpus.map(({ name }) => gpus.filter((gpu) => gpu.name === name));
  const alike = models.reduce((largest, model) => (model.length > largest.length ? model : largest));
  const { name, memoryBytes, computeCapability } =
    alike.find((gpu) => gpu.computeCapability) ?? alike[0] ?? {};
  const capability = Number(computeCapability?.join('.'));
  return {
    'gpu.product': name && sanitize(name),
    'gpu.count': alike.length,
    'gpu.replicas': 1,
    'gpu.memory': memoryBytes && Math.floor(memoryBytes / 2 ** 20),
    'gpu.family': ARCHITECTURES.findLast(([from]) => from <= capability)?.[1],
    'gpu.compute.major': computeCapability?.[0],
    'gpu.compute.minor': computeCapability?.[1],
  };
}

function versionValues(driver: string | undefined, cuda: number | undefined): Values {
  const values: Values = {};
  if (driver) {
    const [major, minor, revision = ''] = driver.split('.');
    values['cuda.driver-version.full'] = driver;
    values['cuda.driver-version.major'] = values['cuda.driver.major'] = major;
    values['cuda.driver-version.minor'] = values['cuda.driver.minor'] = minor;
    values['cuda.driver-version.revision'] = values['cuda.driver.rev'] = revision;
  }
  if (cuda) {
    const [major, minor] = [Math.floor(cuda / 1000), Math.floor((cuda % 1000) / 10)];
    values['cuda.runtime-version.full'] = `${major}.${minor}`;
    values['cuda.runtime-version.major'] = values['cuda.runtime.major'] = major;
    values['cuda.runtime-version.minor'] = values['cuda.runtime.minor'] = minor;
  }
  return values;
}

function unanimous<T>(values: readonly T[]): T | undefined {
  return new Set(values).size === 1 ? values[0] : undefined;
}

// Firmware vendors like to end a name with a full stop, which a label value may not.
function sanitize(text: string): string {
  const words = text
    .replace(/[^\w. -]/g, '')
    .trim()
    .split(/ +/);
  return words
    .join('-')
    .slice(0, 63)
    .replace(/^[-_.]+|[-_.]+$/g, '');
}
