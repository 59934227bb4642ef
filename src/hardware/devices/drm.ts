import type { Host } from '../host.ts';
import { type PciFunction, readPciFunction } from './pci.ts';

export const DRM_CLASS = '/sys/class/drm';

export interface DrmCard {
  name: string;
  pci: PciFunction;
}

export async function findDrmCards(host: Host, vendor: string): Promise<DrmCard[]> {
  const cards = [];
  for (const name of host.list(DRM_CLASS, /^card\d+$/)) {
    const directory = `${DRM_CLASS}/${name}/device`;
    if ((await host.optionalText(`${directory}/vendor`)) !== `0x${vendor}`) continue;
    cards.push({ name, pci: await readPciFunction(host, directory) });
  }
  return cards;
}

/** The card and render nodes of the device with this sysfs directory. */
export function drmNodes(host: Host, directory: string): string[] {
  return host.list(`${directory}/drm`, /^(card|renderD)\d+$/).map((name) => `/dev/dri/${name}`);
}
