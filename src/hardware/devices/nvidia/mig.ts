import type { NvidiaConfig } from '../../../api/nvidia/config.ts';
import type { Gpu } from './driver.ts';
import type { MigInstance } from './nvml-report.ts';

export const WHOLE_GPU = 'nvidia.com/gpu';

// By the number of the GPU instance profile in nvml.h. NVIDIA's `+me` is `.me` in resources and labels.
const PROFILE_SUFFIXES: Readonly<Record<number, string>> = {
  0x07: '.me',
  0x08: '.me',
  0x0a: '.gfx',
  0x0b: '.gfx',
  0x0c: '.gfx',
  0x0d: '-me',
  0x0e: '-me',
  0x0f: '.me.all',
  0x10: '.me.all',
};
const MEMORY_SLICES = 8;
/** A DGX Station has one for its monitor, which NVIDIA's plugin passes over. */
const DISPLAY_GPU = /^(NVIDIA )?DGX Display$/;

type Strategy = NonNullable<NvidiaConfig['migStrategy']>;

export type Instance = Required<MigInstance> & { profile: string };

/** A whole GPU or one MIG instance. */
export interface Unit<G extends Gpu = Gpu> {
  gpu: G;
  uuid: string;
  instance?: Instance;
}

export interface Division<G extends Gpu = Gpu> {
  units: Unit<G>[];
  /** Why a GPU gives none. */
  left: Map<Gpu, string>;
  /** Why the strategy `single` cannot be followed. */
  conflict?: string;
}

/** NVML may be silent or behind, and then /proc tells. */
export function isPartitioned({ mig, divided }: Gpu): boolean {
  return Boolean(divided || mig?.enabled);
}

export function resourceOf({ instance }: Unit, strategy: Strategy | undefined): string {
  return instance && strategy === 'mixed' ? `nvidia.com/mig-${instance.profile}` : WHOLE_GPU;
}

/** What each GPU is served as. */
export function divide<G extends Gpu & { uuid: string }>(
  gpus: readonly G[],
  strategy: Strategy = 'none',
): Division<G> {
  const units: Unit<G>[] = [];
  const left = new Map<Gpu, string>();
  for (const gpu of gpus) {
    if (strategy !== 'none' && DISPLAY_GPU.test(gpu.name ?? '')) {
      left.set(gpu, 'it is for the display');
      continue;
    }
    if (strategy === 'none' || !isPartitioned(gpu)) {
      units.push({ gpu, uuid: gpu.uuid });
      continue;
    }
    const instances = instancesOf(gpu);
    if (typeof instances === 'string') left.set(gpu, gpu.fault ?? instances);
    else units.push(...instances.map((instance) => ({ gpu, uuid: instance.uuid, instance })));
  }
  if (strategy !== 'single') return { units, left };

  // A GPU that NVML cannot open may well be partitioned like the others.
  const known = units.filter(({ gpu, instance }) => instance ?? !gpu.fault);
  const sizes = new Set(known.map(({ instance }) => instance?.profile ?? 'whole GPUs'));
  if (sizes.size <= 1) return { units, left };
  const conflict = `migStrategy is single, but the node has ${[...sizes].join(' and ')}; use mixed`;
  for (const { gpu } of units) left.set(gpu, conflict);
  return { units: [], left, conflict };
}

/** Such as `1g.10gb`, or `1c.3g.40gb` for a part of a GPU instance. Memory goes by eighths of the GPU's. */
export function profileOf({ memoryBytes }: Gpu, instance: MigInstance): string | undefined {
  const { profileKind, memoryMiB, slices } = instance;
  if (!memoryBytes || profileKind === undefined) return undefined;
  const share = Math.ceil((MEMORY_SLICES * memoryMiB * 2 ** 20) / memoryBytes) / MEMORY_SLICES;
  const gigabytes = Math.round(share * Math.ceil(memoryBytes / 2 ** 30));
  const part = slices.ci === slices.gi ? '' : `${slices.ci}c.`;
  return `${part}${slices.gi}g.${gigabytes}gb${PROFILE_SUFFIXES[profileKind] ?? ''}`;
}

/** Or why there are none to serve. */
function instancesOf(gpu: Gpu): Instance[] | string {
  const { mig } = gpu;
  if (mig?.enabled && mig.instances.length === 0) return 'it is in MIG mode, and has no compute instance';
  const instances = (mig?.instances ?? []).map((each) => ({ ...each, profile: profileOf(gpu, each) }));
  return instances.length > 0 && instances.every(isDescribed)
    ? instances
    : 'it has MIG instances, which NVML has not described';
}

function isDescribed(instance: Partial<Instance>): instance is Instance {
  const { uuid, gpuInstance, computeInstance, profile } = instance;
  return [uuid, gpuInstance, computeInstance, profile].every((fact) => fact !== undefined);
}
