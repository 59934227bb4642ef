import type { Host } from '../../../host.ts';
import type { Device, Family, FamilyOptions, Faults } from '../../device.ts';
import { INTEL, PCI_DEVICES } from '../../pci.ts';
import { countsAsFault } from '../../selection.ts';
import { onRequest, seldomListed } from '../survey.ts';
import { PCI_DRIVERS, VFIO } from '../vfio.ts';
import { debugDirectoryOf, MODELS, pfDriverOf } from './cards.ts';
import { DPDK_DRIVERS } from './chores.ts';
import { modelsOf, QatSurveyor } from './discovery.ts';
import { Heartbeat } from './heartbeat.ts';

/** Intel QuickAssist, served as virtual functions for drivers in user space. */
export function intelQats(host: Host, options: FamilyOptions): Family {
  /** By the card's address. */
  const heartbeats = new Map<string, Heartbeat>();
  const family = onRequest(host, options, 'Qat', async (survey) => {
    for (const card of await new QatSurveyor(survey).take(options.nodeName))
      if (!heartbeats.has(card.address))
        heartbeats.set(card.address, new Heartbeat(host, debugDirectoryOf(card)));
  });

  function watchedFolders(): string[] {
    const [order] = options.orders().intel?.Qat ?? [];
    const drivers = ['igb_uio', ...(order ? modelsOf(order) : []).map(pfDriverOf)];
    // New virtual functions may have no driver.
    return [PCI_DEVICES, ...drivers.map((driver) => `${PCI_DRIVERS}/${driver}`)];
  }

  async function faults(devices: readonly Device[]): Promise<Faults> {
    const found = new Map<string, string>();
    for (const [address, heartbeat] of heartbeats) {
      const isOnCard = ({ place }: Device): boolean => place?.startsWith(address) ?? false;
      if (!devices.some(isOnCard) || !(await heartbeat.hasStopped())) continue;
      for (const device of devices.filter(isOnCard))
        if (countsAsFault(options.orders(), family.name, device, 'heartbeat', true))
          found.set(device.id, `the heartbeat of ${address} has stopped`);
    }
    return found;
  }

  return {
    ...family,
    drivers: DPDK_DRIVERS,
    catalogue: `${PCI_DRIVERS}/${VFIO}`,
    claims: ({ vendor, device = '' }) =>
      vendor === INTEL && MODELS.some(({ vfIds }) => vfIds.includes(device)),
    signature: seldomListed(host, watchedFolders),
    faults,
  };
}
