import { basename } from 'node:path';
import type { Host } from '../host.ts';

export const PCI_DEVICES = '/sys/bus/pci/devices';
// Behind Intel's VMD and on some hypervisors the domain has five digits.
export const PCI_ADDRESS = /^[0-9a-f]{4,}:[0-9a-f]{2}:[0-9a-f]{2}\.[0-7]$/;

export const INTEL = '8086';
const DISPLAY_CLASS = '03';
const ACCELERATOR_CLASS = '12';

/** IDs are lower-case hex without `0x`, and undefined where sysfs does not give them. */
export interface PciFunction {
  /** Its directory in sysfs. */
  directory: string;
  address?: string;
  vendor?: string;
  device?: string;
  /** Class and subclass: four digits. */
  class?: string;
  driver?: string;
  numaNode: number | null;
  /** The root complex and bridges above it, outermost first. */
  upstream: readonly string[];
}

export async function readPciFunction(host: Host, path: string): Promise<PciFunction> {
  const directory = host.realPath(path) ?? path;
  const parts = directory.split('/');
  const numaNode = Number.parseInt((await host.optionalText(`${directory}/numa_node`)) ?? '');
  return {
    directory,
    address: await readAddress(host, directory),
    vendor: await readId(host, `${directory}/vendor`),
    device: await readId(host, `${directory}/device`),
    class: await readId(host, `${directory}/class`),
    driver: host.linkName(`${directory}/driver`),
    numaNode: numaNode >= 0 ? numaNode : null,
    upstream: parts.slice(0, -1).filter((part) => /^pci[0-9a-f]+:/.test(part) || PCI_ADDRESS.test(part)),
  };
}

/** Every display controller and processing accelerator on the bus. */
export async function findAcceleratorFunctions(host: Host): Promise<PciFunction[]> {
  host.requireSysfs();
  const functions = [];
  for (const address of host.list(PCI_DEVICES)) {
    const path = `${PCI_DEVICES}/${address}`;
    const pci = { class: await readId(host, `${path}/class`) };
    if (isDisplay(pci) || isAccelerator(pci)) functions.push(await readPciFunction(host, path));
  }
  return functions;
}

export function isDisplay(pci: Pick<PciFunction, 'class'>): boolean {
  return pci.class?.startsWith(DISPLAY_CLASS) ?? false;
}

export function isAccelerator(pci: Pick<PciFunction, 'class'>): boolean {
  return pci.class?.startsWith(ACCELERATOR_CLASS) ?? false;
}

/** The part of a hardware description that the bus supplies. */
export function describePci(
  pci: PciFunction,
): Pick<PciFunction, 'address' | 'numaNode'> & { pciId?: string } {
  const pciId = pci.vendor && pci.device ? `${pci.vendor}:${pci.device}` : undefined;
  return { address: pci.address, pciId, numaNode: pci.numaNode };
}

export function hex(value: number, digits: number): string {
  return value.toString(16).padStart(digits, '0');
}

async function readId(host: Host, path: string): Promise<string | undefined> {
  return /^0x([0-9a-f]{4})/i.exec((await host.optionalText(path)) ?? '')?.[1]?.toLowerCase();
}

async function readAddress(host: Host, directory: string): Promise<string | undefined> {
  if (PCI_ADDRESS.test(basename(directory))) return basename(directory);
  return /^PCI_SLOT_NAME=(\S+)/m.exec((await host.optionalText(`${directory}/uevent`)) ?? '')?.[1];
}
