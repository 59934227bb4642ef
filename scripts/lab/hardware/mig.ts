import { createHash } from 'node:crypto';
import type { Tree } from './tree.ts';

/** Profiles as nvidia-smi names them, one for each instance. */
export type MigLayout = readonly string[];

export interface MigDevice {
  uuid: string;
  /** `<GPU>:<instance>`, for a GPU whose index is its minor. */
  index: string;
  gpuInstance: number;
  nodes: string[];
}

const MAX_INSTANCES = 7;
const GPUS = 8;
const [GPU_INSTANCES, COMPUTE_INSTANCES] = [15, 8];

/** An H100's, each with its name in nvml.h, its MiB, its multiprocessors and its decoders. */
const PROFILES: Record<string, [kind: string, memory: number, multiprocessors: number, decoders: number]> = {
  '1g.10gb': ['1_SLICE', 9984, 16, 1],
  '1g.10gb+me': ['1_SLICE_REV1', 9984, 16, 1],
  '1g.20gb': ['1_SLICE_REV2', 20_096, 26, 1],
  '2g.20gb': ['2_SLICE', 20_096, 32, 2],
  '3g.40gb': ['3_SLICE', 40_448, 60, 3],
  '4g.40gb': ['4_SLICE', 40_448, 64, 4],
  '7g.80gb': ['7_SLICE', 81_152, 132, 7],
};

/** Shows a GPU's instances where the driver does: to NVML, in /proc, and as capability nodes. */
export function partitionGpu(
  tree: Tree,
  gpu: { state: string; uuid: string; minor: number },
  layout: MigLayout | undefined,
): MigDevice[] {
  const { state, minor } = gpu;
  const folder = `/proc/driver/nvidia/capabilities/gpu${minor}/mig`;
  tree.remove(...range(MAX_INSTANCES).map((slot) => `${state}/mig${slot}`));
  tree.write(state, { mig: layout ? 1 : 0 });
  if (!tree.exists('/proc/driver/nvidia-caps'))
    tree.write('/proc/driver/nvidia-caps', { 'mig-minors': minorsTable() });

  const devices = (layout ?? []).map((profile, slot) => {
    const [kind, memory, multiprocessors, decoder] = PROFILES[profile] ?? [];
    const [gpuInstance, slices] = [slot + 1, Number.parseInt(profile)];
    const digits = createHash('sha256').update(`${gpu.uuid} ${slot} ${profile}`).digest('hex');
    const uuid = digits.replace(/(.{8})(.{4})(.{4})(.{4})(.{12}).*/, 'MIG-$1-$2-$3-$4-$5');
    tree.write(`${state}/mig${slot}`, {
      uuid,
      profile: kind,
      memory_mib: memory,
      multiprocessors,
      gi_slices: slices,
      ci_slices: slices,
      copy: slices,
      decoder,
      jpeg: decoder,
      ofa: slices === 7 || profile.endsWith('+me') ? 1 : 0,
      compute_instance: 0,
      gpu_instance: gpuInstance,
    });
    const first = capabilityMinor(minor, gpuInstance);
    const capabilities = [first, first + 1].map((each) => `/dev/nvidia-caps/nvidia-cap${each}`);
    for (const node of capabilities) tree.deviceNode(node);
    return { uuid, index: `${minor}:${slot}`, gpuInstance, nodes: [`/dev/nvidia${minor}`, ...capabilities] };
  });

  tree.remove(folder);
  tree.directory(folder);
  for (const { gpuInstance } of devices)
    tree.write(`${folder}/gi${gpuInstance}`, { access: '', 'ci0/access': '' });
  return devices;
}

function capabilityMinor(gpu: number, gpuInstance: number): number {
  return 3 + (gpu * GPU_INSTANCES + gpuInstance) * (1 + COMPUTE_INSTANCES);
}

/** The driver lists every capability that there could be. */
function minorsTable(): string {
  const lines = range(GPUS).flatMap((gpu) =>
    range(GPU_INSTANCES).flatMap((gi) => [
      `gpu${gpu}/gi${gi}/access ${capabilityMinor(gpu, gi)}`,
      ...range(COMPUTE_INSTANCES).map(
        (ci) => `gpu${gpu}/gi${gi}/ci${ci}/access ${capabilityMinor(gpu, gi) + 1 + ci}`,
      ),
    ]),
  );
  return ['config 1', 'monitor 2', ...lines].join('\n');
}

function range(length: number): number[] {
  return Array.from({ length }, (_, index) => index);
}
