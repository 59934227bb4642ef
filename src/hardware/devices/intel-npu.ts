import type { Host } from '../host.ts';
import type { Device, Discovery, Family } from './device.ts';
import { describePci, INTEL, type PciFunction, readPciFunction } from './pci.ts';
import { cardByCard, type ReadCard, readNumber } from './sensors.ts';

const ACCEL_CLASS = '/sys/class/accel';
const DRIVER = 'intel_vpu';
const DEVICE_IDS = new Set(['7e4c', '643e', 'ad1d', '7d1d', 'b03e', 'fd3e', 'd71d']);
// A mean over a longer time says little about now.
const MAX_WINDOW_MS = 150_000;

export function intelNpus(host: Host): Family {
  return {
    name: 'intel-npu',
    drivers: [DRIVER],
    catalogue: ACCEL_CLASS,
    labelPrefixes: [],
    claims: isNpu,
    discover: () => discover(host),
    measure: cardByCard(npuReader(host)),
  };
}

/** Both figures are the driver's own bookkeeping, so reading them wakes nothing. */
function npuReader(host: Host): ReadCard {
  const last = new Map<string, { busyMs: number; at: number }>();
  return async (directory) => {
    const memoryUsedBytes = await readNumber(host, `${directory}/npu_memory_utilization`);
    const busyMs = await readNumber(host, `${directory}/npu_busy_time_us`, 1000);
    if (busyMs === undefined) return { memoryUsedBytes };
    const [before, at] = [last.get(directory), performance.now()];
    last.set(directory, { busyMs, at });
    // The count starts again when the driver is bound again.
    if (!before || busyMs < before.busyMs || at - before.at > MAX_WINDOW_MS) return { memoryUsedBytes };
    return { memoryUsedBytes, utilization: Math.min(1, (busyMs - before.busyMs) / (at - before.at)) };
  };
}

// Gaudi and XDNA share the accel class. The driver's name covers NPUs that are newer than the list.
function isNpu({ vendor, device = '', driver }: PciFunction): boolean {
  return vendor === INTEL && (DEVICE_IDS.has(device) || driver === DRIVER);
}

async function discover(host: Host): Promise<Discovery> {
  const devices: Device[] = [];
  for (const name of host.list(ACCEL_CLASS, /^accel\d+$/)) {
    const pci = await readPciFunction(host, `${ACCEL_CLASS}/${name}/device`);
    if (!isNpu(pci)) continue;
    const nodes = [`/dev/accel/${name}`];
    devices.push({
      ...describePci(pci),
      resource: 'npu.intel.com/accel',
      id: `${name}-0`,
      grant: { nodes },
      requiredPaths: nodes,
      pci,
    });
  }
  return { devices };
}
