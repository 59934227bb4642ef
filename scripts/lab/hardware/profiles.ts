import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { amdGpu } from './amd.ts';
import { intelFpga, intelGpu, intelNpu } from './intel.ts';
import { installNvml, loadNvidiaDriver, nvidiaGpu } from './nvidia.ts';
import { serverSlot, type Simulated } from './pci.ts';
import { Tree } from './tree.ts';

interface Profile {
  /** Describes the hardware; nothing is written until it is plugged. */
  hardware(tree: Tree, nodeName: string): Simulated[];
  prepare?(tree: Tree): Promise<void>;
}

const HIVES = ['11111111111111111111', '12222222222222222222'];

const PROFILES: Record<string, Profile> = {
  default: {
    hardware: (tree) => [
      ...times(4, (index) => intelGpu(tree, serverSlot(index, 4), index)),
      intelNpu(tree, { address: '0000:00:0b.0', numaNode: -1 }, 0),
      intelFpga(tree, { address: '0000:af:00.0', numaNode: 1 }, 0),
    ],
  },
  // Eight H100s in two NVLink islands, the even and the odd, which cut across the NUMA nodes.
  nvidia: {
    hardware: (tree, nodeName) =>
      times(8, (index) =>
        nvidiaGpu(tree, serverSlot(index, 8), {
          uuid: uuidOf(`${nodeName} ${index}`),
          minor: index,
          nvlinks: [2, 4, 6].map((step) => serverSlot((index + step) % 8, 8).address),
        }),
      ),
    async prepare(tree) {
      loadNvidiaDriver(tree);
      await installNvml(tree);
    },
  },
  // Eight MI300Xs in two XGMI hives, likewise.
  amd: {
    hardware: (tree) =>
      times(8, (index) => amdGpu(tree, serverSlot(index, 8), index, { hive: HIVES[index % 2], aca: true })),
  },
  'amd-partitioned': {
    hardware: (tree) =>
      times(2, (index) => amdGpu(tree, serverSlot(index, 2), index, { partitions: 8, hive: HIVES[0] })),
  },
  'intel-xe': {
    hardware: (tree) => times(8, (index) => intelGpu(tree, serverSlot(index, 8), index, 'xe')),
  },
  none: { hardware: () => [] },
};

export const PROFILE_NAMES = Object.keys(PROFILES);

export async function buildProfile(
  root: string,
  name: string,
  nodeName: string,
): Promise<{ allocatable: Record<string, number> }> {
  const tree = new Tree(root);
  await profileNamed(name).prepare?.(tree);
  tree.write('/', { profile: `${name} ${nodeName}` });
  const allocatable: Record<string, number> = {};
  for (const hardware of simulatedHardware(root)) {
    hardware.plug();
    const { resource, ids } = hardware.offers;
    allocatable[resource] = (allocatable[resource] ?? 0) + ids.length;
  }
  return { allocatable };
}

/** The hardware of a tree that `buildProfile` made. */
export function simulatedHardware(root: string): Simulated[] {
  const [name = '', nodeName = ''] = readFileSync(join(root, 'profile'), 'utf8').split(/\s/);
  return profileNamed(name).hardware(new Tree(root), nodeName);
}

export function setFault(root: string, deviceId: string, broken: boolean): void {
  const all = simulatedHardware(root);
  const hardware = all.find(({ offers }) => offers.ids.includes(deviceId));
  if (!hardware) {
    throw new Error(
      `there is no device ${deviceId}; the node has ${all.flatMap(({ offers }) => offers.ids).join(', ') || 'none'}`,
    );
  }
  hardware.setBroken(broken);
}

function profileNamed(name: string): Profile {
  const profile = PROFILES[name];
  if (!profile)
    throw new Error(`there is no hardware profile ${name}; there are ${PROFILE_NAMES.join(', ')}`);
  return profile;
}

function uuidOf(seed: string): string {
  const digits = createHash('sha256').update(seed).digest('hex');
  return digits.replace(/(.{8})(.{4})(.{4})(.{4})(.{12}).*/, 'GPU-$1-$2-$3-$4-$5');
}

function times<T>(count: number, make: (index: number) => T): T[] {
  return Array.from({ length: count }, (_, index) => make(index));
}
