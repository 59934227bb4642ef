import { amdGpus } from './amd/index.ts';
import type { FamilyFactory } from './device.ts';
import { intelFpgas } from './intel-fpga.ts';
import { intelGpus } from './intel-gpu.ts';
import { intelNpus } from './intel-npu.ts';
import { nvidiaGpus } from './nvidia/index.ts';

export const FAMILIES: readonly FamilyFactory[] = [nvidiaGpus, amdGpus, intelGpus, intelNpus, intelFpgas];
