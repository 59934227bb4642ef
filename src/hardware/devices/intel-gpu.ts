import type { Host } from '../host.ts';
import type { Device, Discovery, Family, UnservedHardware } from './device.ts';
import { DRM_CLASS, drmNodes, findDrmCards } from './drm.ts';
import { describePci, INTEL, isDisplay } from './pci.ts';
import { cardByCard, readTemperature, whileAwake } from './sensors.ts';

const BY_PATH = '/dev/dri/by-path';
const DRIVERS = ['i915', 'xe'];

export function intelGpus(host: Host): Family {
  return {
    name: 'intel-gpu',
    drivers: DRIVERS,
    catalogue: DRM_CLASS,
    // Intel's labels are rules over node features, not facts from the driver.
    labelPrefixes: [],
    claims: (pci) => pci.vendor === INTEL && isDisplay(pci),
    // udev makes these links a moment after the card appears.
    signature: () => host.list(BY_PATH).join(),
    discover: () => discover(host),
    // Neither driver has load or memory in sysfs. Time spent out of the idle state is not time spent working.
    measure: cardByCard(
      whileAwake(host, async (directory) => ({ temperatureCelsius: await readTemperature(host, directory) })),
    ),
  };
}

async function discover(host: Host): Promise<Discovery> {
  const devices: Device[] = [];
  const unserved: UnservedHardware[] = [];
  for (const { name, pci } of await findDrmCards(host, INTEL)) {
    const driver = pci.driver ?? 'i915';
    const nodes = drmNodes(host, pci.directory);
    if (!DRIVERS.includes(driver) || nodes.length === 0) continue;

    const virtualFunctions = Number(await host.optionalText(`${pci.directory}/sriov_numvfs`));
    if (virtualFunctions > 0) {
      unserved.push({ ...describePci(pci), reason: 'it is divided into SR-IOV virtual functions' });
      continue;
    }
    const links = host.list(BY_PATH).filter((link) => link.startsWith(`pci-${pci.address}-`));
    devices.push({
      ...describePci(pci),
      resource: `gpu.intel.com/${driver}`,
      id: `${name}-0`,
      grant: { nodes, readOnlyMounts: links.map((link) => `${BY_PATH}/${link}`) },
      requiredPaths: nodes,
      pci,
    });
  }
  return { devices, unserved };
}
