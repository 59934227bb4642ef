import { useBundledChild } from './bundled-child.ts';
import { compileStandIn } from './machine.ts';

/** Prepares a suite to ask the stand-in for NVML. */
export function useNvml() {
  before(function () {
    this.timeout(600_000);
    return compileStandIn();
  });
  useBundledChild('src/hardware/devices/nvidia/nvml-child.ts');
}
