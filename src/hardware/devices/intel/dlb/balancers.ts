import type { Host } from '../../../host.ts';
import { type PciFunction, readPciFunction } from '../../pci.ts';

export const DLB_CLASS = '/sys/class/dlb2';
export const DRIVER = 'dlb2';
export const PF_ID = '2710';

/** A physical or virtual function that the driver runs. */
export interface Balancer {
  node: string;
  pci: PciFunction;
  place: string;
  /** Only a physical function has one. */
  vfCount?: number;
}

export async function findBalancers(host: Host): Promise<Balancer[]> {
  const balancers = [];
  for (const name of host.list(DLB_CLASS, /^dlb\d+$/)) {
    const pci = await readPciFunction(host, `${DLB_CLASS}/${name}/device`);
    const count = await host.attribute(`${pci.directory}/sriov_numvfs`);
    const parent = host.linkName(`${pci.directory}/physfn`);
    const place = [parent ?? [], pci.address ?? name].flat().join('/');
    balancers.push({ node: `/dev/${name}`, pci, place, vfCount: count ? Number(count) : undefined });
  }
  return balancers;
}
