import { type FileHandle, open } from 'node:fs/promises';
import type { Host } from '../../../host.ts';

export interface Registers {
  eax: number;
  ebx: number;
  ecx: number;
  edx: number;
}

/** Runs the CPUID instruction. */
export type Cpuid = (leaf: number, subleaf?: number) => Promise<Registers>;

/** The driver is often not loaded, and only root in a privileged container may open it. */
const NOT_OFFERED = ['ENOENT', 'ENXIO', 'ENODEV', 'EACCES', 'EPERM'];

/** Calls `use` with the host's CPUID device. Undefined where the host does not offer one. */
export async function withCpuidDevice<T>(
  host: Host,
  use: (cpuid: Cpuid) => Promise<T>,
): Promise<T | undefined> {
  let device: FileHandle;
  try {
    device = await open(host.locate('/dev/cpu/0/cpuid'));
  } catch (error) {
    if (NOT_OFFERED.includes((error as NodeJS.ErrnoException).code ?? '')) return undefined;
    throw error;
  }
  try {
    return await use((leaf, subleaf = 0) => query(device, leaf, subleaf));
  } finally {
    await device.close();
  }
}

async function query(device: FileHandle, leaf: number, subleaf: number): Promise<Registers> {
  const answer = Buffer.alloc(16);
  // The driver takes its question from the file position.
  const { bytesRead } = await device.read(answer, 0, answer.length, subleaf * 2 ** 32 + leaf);
  if (bytesRead < answer.length)
    throw new Error(`/dev/cpu/0/cpuid did not answer leaf 0x${leaf.toString(16)}`);
  return {
    eax: answer.readUInt32LE(0),
    ebx: answer.readUInt32LE(4),
    ecx: answer.readUInt32LE(8),
    edx: answer.readUInt32LE(12),
  };
}
