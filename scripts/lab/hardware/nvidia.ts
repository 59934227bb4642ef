import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { nvmlIncludeDirectory } from '../programs.ts';
import { type MigDevice, type MigLayout, partitionGpu } from './mig.ts';
import { PciFunction, type Simulated, type Slot } from './pci.ts';
import type { Tree } from './tree.ts';

// Where NVIDIA's driver container keeps the library.
export const NVML_DIRECTORY = '/run/nvidia/driver/usr/lib64';
export const NVML_LIBRARY = `${NVML_DIRECTORY}/libnvidia-ml.so.1`;
/** The stand-in answers from here: a folder for each GPU, and a file for each fact. */
export const NVML_STATE = `${NVML_DIRECTORY}/state`;
const STAND_IN = fileURLToPath(new URL('nvml-stand-in.c', import.meta.url));

export interface NvidiaModel {
  device: string;
  name: string;
  /** Absent on a GPU that shares the system's memory. */
  memoryMiB?: number;
  computeCapability: string;
  migCapable?: boolean;
}

export const H100: NvidiaModel = {
  device: '2330',
  name: 'NVIDIA H100 80GB HBM3',
  memoryMiB: 81_559,
  computeCapability: '9.0',
  migCapable: true,
};

export interface NvidiaOptions {
  uuid: string;
  minor: number;
  model?: NvidiaModel;
  /** The far end of each link: a PCI address, or `switch`. */
  nvlinks?: readonly string[];
  /** It starts in MIG mode, with these instances. */
  mig?: MigLayout;
}

export interface NvidiaGpu extends Simulated {
  minor: number;
  raiseXid(code: number, gpuInstance?: number): void;
  /** Replaces its MIG instances. Undefined leaves MIG mode. */
  partition(layout: MigLayout | undefined): MigDevice[];
}

export async function compileNvmlStandIn(output: string): Promise<void> {
  const flags = ['-shared', '-fPIC', '-Wall', '-Werror', '-Wno-deprecated-declarations'];
  await promisify(execFile)('cc', [
    ...flags,
    '-I',
    await nvmlIncludeDirectory(),
    STAND_IN,
    '-ldl',
    '-o',
    output,
  ]);
}

export async function installNvml(tree: Tree): Promise<void> {
  tree.directory(NVML_DIRECTORY);
  await compileNvmlStandIn(join(tree.root, NVML_LIBRARY));
}

export function loadNvidiaDriver(tree: Tree, version = '570.124.06', cuda = 12_080): void {
  tree.write('/proc/driver/nvidia', {
    version: `NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  ${version}  Release Build`,
  });
  tree.write(NVML_STATE, { driver: version, cuda });
  for (const name of ['nvidiactl', 'nvidia-uvm', 'nvidia-uvm-tools']) tree.deviceNode(`/dev/${name}`);
  tree.kernelLog(`NVRM: loading NVIDIA UNIX Open Kernel Module for x86_64  ${version}  Release Build`);
}

export function nvidiaGpu(tree: Tree, slot: Slot, options: NvidiaOptions): NvidiaGpu {
  const { uuid, minor, model = H100, nvlinks = [], mig } = options;
  const pci = new PciFunction(tree, slot, { vendor: '10de', device: model.device, class: '0302' });
  const proc = `/proc/driver/nvidia/gpus/${slot.address}`;
  const state = `${NVML_STATE}/${slot.address}`;
  const raiseXid = (code: number, gpuInstance?: number): void => {
    const part = gpuInstance === undefined ? '' : ` GPU-I:${String(gpuInstance).padStart(2, '0')}`;
    const where = slot.address.slice(0, -2) + part;
    tree.kernelLog(`NVRM: Xid (PCI:${where}): ${code}, pid='<unknown>', name=<unknown>`);
    tree.append(`${NVML_STATE}/events`, `${slot.address} ${code} ${gpuInstance ?? ''}`);
  };
  const partition = (layout: MigLayout | undefined): MigDevice[] =>
    partitionGpu(tree, { state, uuid, minor }, layout);
  return {
    offers: { resource: 'nvidia.com/gpu', ids: [uuid] },
    pci,
    minor,
    raiseXid,
    partition,
    plug() {
      pci.add();
      pci.bind('nvidia');
      tree.deviceNode(`/dev/nvidia${minor}`);
      tree.write(state, {
        uuid,
        minor,
        name: model.name,
        memory: model.memoryMiB && model.memoryMiB * 2 ** 20,
        memory_used: model.memoryMiB && 0,
        utilization: 0,
        temperature: 31,
        capability: model.computeCapability,
        mig: model.migCapable ? 0 : undefined,
        ...Object.fromEntries(nvlinks.map((end, link) => [`nvlink${link}`, end])),
      });
      if (mig) partition(mig);
      const lines = {
        Model: model.name,
        'GPU UUID': uuid,
        'Bus Location': slot.address,
        'Device Minor': minor,
        'GPU Excluded': 'No',
      };
      const information = Object.entries(lines).map(([field, value]) => `${field}: \t ${value}`);
      tree.write(proc, { information: information.join('\n') });
    },
    unbind() {
      pci.unbind('nvidia');
      tree.remove(proc, state, `/proc/driver/nvidia/capabilities/gpu${minor}`);
    },
    setBroken(broken) {
      // NVML_ERROR_GPU_IS_LOST, or NVML_SUCCESS.
      tree.write(state, { status: broken ? 15 : 0 });
      if (broken) raiseXid(79);
    },
  };
}
