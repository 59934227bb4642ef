import type { IntelOrder, PolicyOrder } from '../../../api/berth/device-orders.ts';
import type { Host } from '../../host.ts';
import type { Discovery, FamilyFactory } from '../device.ts';
import { DRM_CLASS } from '../drm.ts';
import type { DeviceOrders } from '../orders.ts';
import { isSelected } from '../selection.ts';
import { findGpuCards, GPU_DRIVERS, GPU_FAMILY, type GpuCard } from './gpu-cards.ts';
import { gpuDevice } from './gpu.ts';
import { optionsOf } from './sharing.ts';

const MEI_CLASS = '/sys/class/mei';

/**
 * One device that has every GPU, or with `monitoringMode: split` one for each driver. Each is a family of its
 * own, since all have the same ID, and since a DevicePolicy for the GPUs must not rename or share one as a GPU.
 */
export const INTEL_GPU_MONITORS: readonly FamilyFactory[] = [undefined, ...GPU_DRIVERS].map(
  (driver) => (host, options) => ({
    name: `intel-${driver ?? 'gpu'}-monitoring`,
    drivers: [],
    catalogue: DRM_CLASS,
    labelPrefixes: [],
    claims: () => false,
    ordersThatMatter: (orders) => [optionsOf('Gpu', orders), exclusions(orders)],
    dormant: () => !options.orders().intel?.Gpu?.some((order) => asksFor(driver, order.options)),
    // A card's MEI devices have a driver of their own, which binds later.
    signature: () => [...host.list(MEI_CLASS), ...host.list('/dev/dri')].join(),
    discover: () => discover(host, options.orders(), driver),
  }),
);

function asksFor(
  driver: string | undefined,
  { enableMonitoring, monitoringMode }: IntelOrder['options'],
): boolean {
  return enableMonitoring === true && (monitoringMode === 'split') === (driver !== undefined);
}

async function discover(host: Host, orders: DeviceOrders, driver: string | undefined): Promise<Discovery> {
  const paths: string[] = [];
  for (const card of await findGpuCards(host, orders)) {
    const [owner] = card.wanting ?? [];
    if (!owner || !asksFor(driver, owner.options) || card.divided) continue;
    if (card.driver !== (driver ?? card.driver) || (await isExcluded(host, card, orders))) continue;
    paths.push(...card.nodes, ...meiNodes(host, card));
  }
  // One broken card must not keep a monitor from the others.
  const nodes = paths.filter((path) => host.exists(path));
  if (nodes.length === 0) return { devices: [] };
  const resource = `gpu.intel.com/${driver ? `${driver}_` : ''}monitoring`;
  return {
    devices: [{ resource, id: 'all', place: null, numaNode: null, grant: { nodes }, requiredPaths: [] }],
  };
}

function exclusions({ policies = [] }: DeviceOrders): PolicyOrder['spec']['devices'][] {
  return policies.filter(({ spec }) => spec.exclude).map(({ spec }) => spec.devices);
}

async function isExcluded(host: Host, card: GpuCard, orders: DeviceOrders): Promise<boolean> {
  const device = await gpuDevice(host, card);
  return exclusions(orders).some((selector) => isSelected(selector, GPU_FAMILY, device));
}

function meiNodes(host: Host, { pci: { directory } }: GpuCard): string[] {
  return host
    .list(directory, /\.mei-/)
    .flatMap((auxiliary) => host.list(`${directory}/${auxiliary}/mei`))
    .map((name) => `/dev/${name}`);
}
