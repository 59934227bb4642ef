import type { Host } from '../host.ts';
import { findFunctions, lackingDriver } from './bus-search.ts';
import type { Device, Discovery, Family, FamilyOptions } from './device.ts';
import { checkEach } from './faults.ts';
import { describePci, type PciFunction, readPciFunction } from './pci.ts';
import { countsAsFault } from './selection.ts';

const FAMILY = 'amd-xdna';
const ACCEL_CLASS = '/sys/class/accel';
const VENDOR = '1022';
const DRIVER = 'amdxdna';
const DEVICE_IDS = ['1502', '17f0'];

/** The NPU of Ryzen AI processors. No plugin from AMD is known, so the ID is our own. */
export function amdXdnas(host: Host, options: FamilyOptions): Family {
  return {
    name: FAMILY,
    drivers: [DRIVER],
    catalogue: ACCEL_CLASS,
    labelPrefixes: [],
    claims: isXdna,
    discover: () => discover(host),
    faults: (devices) => checkEach(devices, (device) => faultOf(host, device, options)),
  };
}

function isXdna({ vendor, device = '', driver }: PciFunction): boolean {
  return driver === DRIVER || (vendor === VENDOR && DEVICE_IDS.includes(device));
}

async function discover(host: Host): Promise<Discovery> {
  const devices: Device[] = [];
  for (const name of host.list(ACCEL_CLASS, /^accel\d+$/)) {
    const pci = await readPciFunction(host, `${ACCEL_CLASS}/${name}/device`);
    if (!isXdna(pci) || !pci.address) continue;
    const nodes = [`/dev/accel/${name}`];
    devices.push({
      ...describePci(pci),
      model: (await host.optionalText(`${pci.directory}/vbnv`)) || undefined,
      resource: 'amd.com/npu',
      id: pci.address,
      grant: { nodes },
      requiredPaths: nodes,
      pci,
    });
  }
  if (devices.length > 0) return { devices };
  return { devices, unserved: lackingDriver(await findFunctions(host, VENDOR, DEVICE_IDS), DRIVER) };
}

// The driver has no health attribute. This one is the kernel's, and reading it does not wake the NPU.
async function faultOf(host: Host, device: Device, options: FamilyOptions): Promise<string | undefined> {
  const { pci } = device;
  const power = pci && (await host.poll(`${pci.directory}/power/runtime_status`));
  return power === 'error' && countsAsFault(options.orders(), FAMILY, device, 'runtime-pm', true)
    ? 'its driver failed to suspend or resume it'
    : undefined;
}
