import type { IntelOrder } from '../../../../api/berth/device-orders.ts';
import type { Host } from '../../../host.ts';
import type { Device, Discovery, Family, FamilyOptions, Faults } from '../../device.ts';
import { INTEL, PCI_DEVICES } from '../../pci.ts';
import { countsAsFault } from '../../selection.ts';
import { claimedBy } from '../claims.ts';
import { optionsAndFilesOf } from '../provisioning.ts';
import { PCI_DRIVERS } from '../vfio.ts';
import { debugDirectoryOf, MODELS, pfDriverOf } from './cards.ts';
import { DPDK_DRIVERS } from './chores.ts';
import { QatSurvey } from './discovery.ts';
import { Heartbeat } from './heartbeat.ts';

const NAME = 'intel-qat';
const WATCHED_DRIVERS = [...DPDK_DRIVERS, ...MODELS.map(pfDriverOf)];

/** Intel QuickAssist, served as virtual functions for drivers in user space. */
export function intelQats(host: Host, options: FamilyOptions): Family {
  const wanting = (): readonly IntelOrder[] => options.orders().intel?.Qat ?? [];
  /** By the card's address. */
  const heartbeats = new Map<string, Heartbeat>();

  async function discover(): Promise<Discovery> {
    const [order] = wanting();
    const claim = claimedBy(wanting());
    if (!order) return { devices: [] };
    const { cards, devices, ...rest } = await new QatSurvey(host, order).take(options.nodeName);
    for (const card of cards)
      if (!heartbeats.has(card.address))
        heartbeats.set(card.address, new Heartbeat(host, debugDirectoryOf(card)));
    return { ...rest, devices: devices.map((device) => ({ ...device, ...claim })) };
  }

  async function faults(devices: readonly Device[]): Promise<Faults> {
    const found = new Map<string, string>();
    for (const [address, heartbeat] of heartbeats) {
      const isOnCard = ({ place }: Device): boolean => place?.startsWith(address) ?? false;
      if (!devices.some(isOnCard) || !(await heartbeat.hasStopped())) continue;
      for (const device of devices.filter(isOnCard))
        if (countsAsFault(options.orders(), NAME, device, 'heartbeat', true))
          found.set(device.id, `the heartbeat of ${address} has stopped`);
    }
    return found;
  }

  return {
    name: NAME,
    drivers: DPDK_DRIVERS,
    // New virtual functions may have no driver.
    catalogue: PCI_DEVICES,
    labelPrefixes: [],
    claims: ({ vendor, device = '' }) =>
      vendor === INTEL && MODELS.some(({ vfIds }) => vfIds.includes(device)),
    ordersThatMatter: (orders) => optionsAndFilesOf('Qat', orders),
    dormant: () => wanting().length === 0,
    signature: () => WATCHED_DRIVERS.map((driver) => host.list(`${PCI_DRIVERS}/${driver}`)).join(';'),
    discover,
    faults,
  };
}
