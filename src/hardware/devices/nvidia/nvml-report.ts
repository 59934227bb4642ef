import type { Reading } from '../device.ts';

/** What the NVML child process tells the agent. A fact that the GPU or its driver cannot give is absent. */
export interface NvmlReport {
  driverVersion?: string;
  /** 12040 stands for 12.4. */
  cudaVersion?: number;
  gpus: NvmlGpu[];
}

export interface NvmlGpu {
  address: string;
  /** Why the library cannot use the GPU now. */
  fault?: string;
  /** The damage that it reports, by the names that fault policies use. */
  errors?: Record<string, string | undefined>;
  /** Bad memory is waiting to be mapped out, which takes a reset. */
  repairPending?: boolean;
  /** The driver says that it needs no recovery action. Older drivers cannot say. */
  needsNoRecovery?: boolean;
  uuid?: string;
  name?: string;
  minor?: number;
  index?: number;
  memoryBytes?: number;
  computeCapability?: [major: number, minor: number];
  virtual?: boolean;
  /** Absent on a GPU without MIG. */
  mig?: { enabled: boolean; instances: MigInstance[] };
  /** The far end of each active NVLink: a PCI address, or `NVSWITCH`. */
  nvlinks?: string[];
  /** The multi-node NVLink domain. */
  clique?: string;
}

export interface MigInstance {
  uuid?: string;
  /** Its number among the GPU's. */
  index: number;
  gpuInstance?: number;
  computeInstance?: number;
  /** Which of nvml.h's GPU instance profiles it has. */
  profileKind?: number;
  memoryMiB: number;
  multiprocessors: number;
  slices: { gi: number; ci: number };
  engines: Record<'copy' | 'decoder' | 'encoder' | 'jpeg' | 'ofa', number>;
}

export interface NvmlReading extends Reading {
  address: string;
}

export interface XidEvent {
  address: string;
  code: number;
  /** Set if the error is one MIG GPU instance's alone. */
  gpuInstance?: number;
}

export const NVSWITCH = 'nvswitch';

/** The child's complaint after the driver was upgraded on disk and not reloaded. */
export const VERSION_MISMATCH = "the NVIDIA driver's libraries do not match its loaded kernel module";
