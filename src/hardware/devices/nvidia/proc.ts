import type { Host } from '../../host.ts';

export const PROC_GPUS = '/proc/driver/nvidia/gpus';
const CAPABILITIES = '/proc/driver/nvidia/capabilities';
const MIG_MINORS = '/proc/driver/nvidia-caps/mig-minors';
export const CAPABILITY_NODES = '/dev/nvidia-caps';

/** What the kernel module tells about a GPU without any library. */
export interface ProcGpu {
  uuid?: string;
  name?: string;
  minor?: number;
  excluded: boolean;
}

export async function readProcGpu(host: Host, address: string): Promise<ProcGpu> {
  const text = (await host.optionalText(`${PROC_GPUS}/${address}/information`)) ?? '';
  const field = (pattern: RegExp): string | undefined => pattern.exec(text)?.[1]?.trim();
  const minor = field(/^Device Minor:\s*(\d+)/m);
  return {
    // A GPU that nothing has opened yet shows question marks for its UUID, and no model.
    uuid: field(/^GPU UUID:\s*(GPU-[\w-]+)\s*$/m),
    name: field(/^Model:[ \t]*(?![ \t]|Unknown)(.+)/m),
    minor: minor === undefined ? undefined : Number(minor),
    excluded: /^(GPU Excluded|Blacklisted):\s*Yes/m.test(text),
  };
}

export async function readDriverVersion(host: Host): Promise<string | undefined> {
  const text = (await host.optionalText('/proc/driver/nvidia/version')) ?? '';
  return /^NVRM version:.*?\s(\d+\.\d+(?:\.\d+)?)\s/.exec(text)?.[1];
}

/** The folder in which the driver lists a GPU's MIG instances. */
export function migFolder(minor: number | undefined): string {
  return `${CAPABILITIES}/gpu${minor}/mig`;
}

export function isDivided(host: Host, minor: number | undefined): boolean {
  return host.list(migFolder(minor), /^gi\d+$/).length > 0;
}

/** Changes when any GPU is partitioned anew. It takes no library, and wakes no GPU. */
export function listAllInstances(host: Host): string {
  const gpuInstances = host
    .list(CAPABILITIES, /^gpu\d+$/)
    .flatMap((gpu) => host.list(`${CAPABILITIES}/${gpu}/mig`).map((name) => `${gpu}/mig/${name}`));
  return gpuInstances.map((path) => `${path}:${host.list(`${CAPABILITIES}/${path}`).join()}`).join(' ');
}

/** Gives the device node of a capability such as `gpu0/gi1/ci0`. */
export async function readCapabilityNodes(host: Host): Promise<(capability: string) => string | undefined> {
  const table = (await host.optionalText(MIG_MINORS)) ?? '';
  return (capability) => {
    const minor = new RegExp(`^${capability}/access (\\d+)`, 'm').exec(table)?.[1];
    return minor && `${CAPABILITY_NODES}/nvidia-cap${minor}`;
  };
}
