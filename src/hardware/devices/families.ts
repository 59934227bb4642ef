import { amdAlveos } from './amd-alveo.ts';
import { amdXdnas } from './amd-xdna.ts';
import { amdGpus } from './amd/index.ts';
import { awsNeurons } from './aws-neuron.ts';
import type { FamilyFactory } from './device.ts';
import { intelGaudis } from './gaudi/index.ts';
import { hostDevices } from './host-devices.ts';
import { intelDlbs } from './intel/dlb/index.ts';
import { intelFpgas } from './intel/fpga/index.ts';
import { INTEL_GPU_MONITORS } from './intel/gpu-monitoring.ts';
import { intelGpus } from './intel/gpu.ts';
import { intelDsas, intelIaas } from './intel/idxd/index.ts';
import { intelNpus } from './intel/npu.ts';
import { intelQats } from './intel/qat/index.ts';
import { intelSgx } from './intel/sgx.ts';
import { nvidiaGpus } from './nvidia/index.ts';

export const FAMILIES: readonly FamilyFactory[] = [
  nvidiaGpus,
  amdGpus,
  intelGpus,
  ...INTEL_GPU_MONITORS,
  intelNpus,
  intelSgx,
  intelFpgas,
  intelQats,
  intelDsas,
  intelIaas,
  intelDlbs,
  intelGaudis,
  awsNeurons,
  amdAlveos,
  amdXdnas,
  hostDevices,
];
