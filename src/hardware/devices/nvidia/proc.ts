import type { Host } from '../../host.ts';

export const PROC_GPUS = '/proc/driver/nvidia/gpus';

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
