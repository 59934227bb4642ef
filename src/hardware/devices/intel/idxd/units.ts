// What the idxd driver shows of DSA and IAA devices.
import type { Host } from '../../../host.ts';
import { type PciFunction, readPciFunction } from '../../pci.ts';

export const IDXD = 'idxd';
/** IAA devices are on this bus too. */
export const BUS_DRIVERS = '/sys/bus/dsa/drivers';
const BUS_DEVICES = '/sys/bus/dsa/devices';

/** One device of the driver's, such as `dsa0`. */
export interface Unit {
  name: string;
  /** `dsa` or `iax`. */
  prefix: string;
  number: number;
  directory: string;
  pci: PciFunction;
  address: string;
}

export interface Queue {
  name: string;
  directory: string;
  type: string;
  mode: string;
}

export async function findUnits(host: Host, prefix: string): Promise<Unit[]> {
  const units = [];
  for (const name of host.list(BUS_DEVICES, new RegExp(`^${prefix}\\d+$`))) {
    const directory = host.realPath(`${BUS_DEVICES}/${name}`);
    if (!directory) continue;
    const pci = await readPciFunction(host, directory.slice(0, -name.length - 1));
    const number = Number(name.slice(prefix.length));
    units.push({ name, prefix, number, directory, pci, address: pci.address ?? name });
  }
  return units;
}

export function partNames(host: Host, { directory }: Unit, kind: 'wq' | 'group' | 'engine'): string[] {
  return host.list(directory, new RegExp(`^${kind}\\d+\\.\\d+$`));
}

export async function enabledQueues(host: Host, unit: Unit): Promise<Queue[]> {
  const queues = [];
  for (const name of partNames(host, unit, 'wq')) {
    const directory = `${unit.directory}/${name}`;
    if ((await host.attribute(`${directory}/state`)) !== 'enabled') continue;
    const [type, mode] = [
      await host.attribute(`${directory}/type`),
      await host.attribute(`${directory}/mode`),
    ];
    if (type && mode) queues.push({ name, directory, type, mode });
  }
  return queues;
}

/** The IDs under which Intel's plugin may serve a queue, without the replica's number. */
export function stemsOf(queue: string): string[] {
  return ['user', 'kernel', 'mdev'].flatMap((type) =>
    ['dedicated', 'shared'].map((mode) => `wq-${type}-${mode}-${queue}`),
  );
}

export function idsOf(host: Host, unit: Unit): string[] {
  return [unit.address, ...partNames(host, unit, 'wq').flatMap(stemsOf)];
}
