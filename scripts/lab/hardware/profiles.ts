import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Alveo, amdAlveo } from './alveo.ts';
import { amdGpu } from './amd.ts';
import { intelFpga } from './fpga.ts';
import { HLML_DIRECTORY, installHlml, intelGaudi } from './gaudi.ts';
import { intelGpu, intelNpu } from './intel.ts';
import { awsNeuron } from './neuron.ts';
import { installNvml, loadNvidiaDriver, nvidiaGpu } from './nvidia.ts';
import { installOperatorToolkit, writeToolkitSpec } from './nvidia-toolkit.ts';
import { serverSlot, type Simulated, type Slot } from './pci.ts';
import { enableSgx } from './sgx.ts';
import { Tree } from './tree.ts';
import { amdXdna } from './xdna.ts';

interface Profile {
  /** Describes the hardware; nothing is written until it is plugged. */
  hardware(tree: Tree, nodeName: string): Simulated[];
  prepare?(tree: Tree, nodeName: string): Promise<void>;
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
      installOperatorToolkit(tree);
      await installNvml(tree);
    },
  },
  // Two H100s in MIG mode, one with three sizes of instance and one with seven of the smallest.
  'nvidia-mig': {
    hardware: (tree, nodeName) =>
      [['3g.40gb', '2g.20gb', '1g.10gb'], times(7, () => '1g.10gb')].map((mig, minor) =>
        nvidiaGpu(tree, serverSlot(minor, 2), { uuid: uuidOf(`${nodeName} ${minor}`), minor, mig }),
      ),
    async prepare(tree) {
      loadNvidiaDriver(tree);
      installOperatorToolkit(tree);
      await installNvml(tree);
    },
  },
  // Two H100s with the toolkit's CDI spec, and no sign of NVIDIA's runtime.
  'nvidia-cdi': {
    hardware: (tree, nodeName) =>
      times(2, (minor) =>
        nvidiaGpu(tree, serverSlot(minor, 2), { uuid: uuidOf(`${nodeName} ${minor}`), minor }),
      ),
    async prepare(tree, nodeName) {
      loadNvidiaDriver(tree);
      writeToolkitSpec(
        tree,
        times(2, (minor) => ({
          uuid: uuidOf(`${nodeName} ${minor}`),
          index: `${minor}`,
          nodes: [`/dev/nvidia${minor}`],
        })),
      );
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
  // These four keep clear of the GPUs' addresses and DRM numbers, so that a test can plug them in beside those.
  gaudi: {
    hardware: (tree) => times(8, (index) => intelGaudi(tree, slotOnBus(0xa0 + index, index >> 2), index)),
    prepare: installHlml,
  },
  neuron: {
    hardware: (tree) => times(16, (index) => awsNeuron(tree, slotOnBus(0xb0 + index, index >> 3), index)),
  },
  alveo: {
    hardware: (tree) => times(2, (index) => amdAlveo(tree, slotOnBus(0xd8 + index, index), 64 + index)),
  },
  xdna: { hardware: (tree) => [amdXdna(tree, { address: '0000:c5:00.1', numaNode: -1 }, 0)] },
  sgx: { hardware: () => [], prepare: async (tree) => enableSgx(tree) },
  none: { hardware: () => [] },
};

export const PROFILE_NAMES = Object.keys(PROFILES);

export async function buildProfile(
  root: string,
  name: string,
  nodeName: string,
): Promise<{ allocatable: Record<string, number> }> {
  const tree = new Tree(root);
  tree.directory(HLML_DIRECTORY);
  tree.directory('/etc/cdi');
  await profileNamed(name).prepare?.(tree, nodeName);
  recordProfiles(tree, nodeName, [name]);
  const allocatable: Record<string, number> = {};
  for (const hardware of simulatedHardware(root)) {
    hardware.plug();
    const { resource, ids } = hardware.offers;
    allocatable[resource] = (allocatable[resource] ?? 0) + ids.length;
  }
  return { allocatable };
}

/** Adds a profile's hardware to a tree that `buildProfile` made, until the returned function is called. */
export async function plugProfile(root: string, name: string): Promise<() => void> {
  const tree = new Tree(root);
  const { nodeName, names } = recordedProfiles(root);
  await profileNamed(name).prepare?.(tree, nodeName);
  const added = profileNamed(name).hardware(tree, nodeName);
  for (const hardware of added) hardware.plug();
  recordProfiles(tree, nodeName, [...names, name]);
  return () => {
    for (const hardware of added) {
      hardware.unbind();
      hardware.pci.remove();
      if ('management' in hardware) (hardware as Alveo).management.remove();
    }
    recordProfiles(
      tree,
      nodeName,
      recordedProfiles(root).names.filter((other) => other !== name),
    );
  };
}

/** The hardware of a tree that `buildProfile` made. */
export function simulatedHardware(root: string): Simulated[] {
  const { nodeName, names } = recordedProfiles(root);
  return names.flatMap((name) => profileNamed(name).hardware(new Tree(root), nodeName));
}

function recordProfiles(tree: Tree, nodeName: string, names: readonly string[]): void {
  tree.write('/', { profile: [nodeName, ...names].join(' ') });
}

function recordedProfiles(root: string): { nodeName: string; names: string[] } {
  const [nodeName = '', ...names] = readFileSync(join(root, 'profile'), 'utf8').trim().split(' ');
  return { nodeName, names };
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

function slotOnBus(bus: number, numaNode: number): Slot {
  return { address: `0000:${bus.toString(16)}:00.0`, numaNode };
}

function uuidOf(seed: string): string {
  const digits = createHash('sha256').update(seed).digest('hex');
  return digits.replace(/(.{8})(.{4})(.{4})(.{4})(.{12}).*/, 'GPU-$1-$2-$3-$4-$5');
}

function times<T>(count: number, make: (index: number) => T): T[] {
  return Array.from({ length: count }, (_, index) => make(index));
}
