import type { IntelOrder } from '../../../api/berth/device-orders.ts';
import type { Host } from '../../host.ts';
import { type DrmCard, drmNodes, findDrmCards } from '../drm.ts';
import type { DeviceOrders } from '../orders.ts';
import { INTEL, type PciFunction } from '../pci.ts';

export const GPU_FAMILY = 'intel-gpu';
export const GPU_DRIVERS = ['i915', 'xe'];

export interface GpuCard extends DrmCard {
  driver: string;
  nodes: string[];
  /** It has SR-IOV virtual functions, which are cards of their own. */
  divided: boolean;
  /** The objects that admit it, of which the first has it. Undefined if the cluster has no GpuDevicePlugin. */
  wanting: readonly IntelOrder[] | undefined;
}

export async function findGpuCards(host: Host, orders: DeviceOrders): Promise<GpuCard[]> {
  const cards = [];
  for (const { name, pci } of await findDrmCards(host, INTEL)) {
    const driver = pci.driver ?? 'i915';
    const nodes = drmNodes(host, pci.directory);
    if (!GPU_DRIVERS.includes(driver) || nodes.length === 0) continue;
    const divided = Number(await host.optionalText(`${pci.directory}/sriov_numvfs`)) > 0;
    const wanting = orders.intel?.Gpu?.filter(({ options }) => admits(options, pci));
    cards.push({ name, pci, driver, nodes, divided, wanting });
  }
  return cards;
}

/** A card whose ID cannot be read passes neither list. */
function admits({ allowIDs, denyIDs }: IntelOrder['options'], { device }: PciFunction): boolean {
  if (!allowIDs && !denyIDs) return true;
  if (device === undefined) return false;
  const isIn = (list: string): boolean => list.split(',').some((id) => id.trim() === `0x${device}`);
  return (!allowIDs || isIn(allowIDs)) && !(denyIDs && isIn(denyIDs));
}
