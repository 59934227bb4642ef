import type { Host } from '../../host.ts';
import { findDrmCards } from '../drm.ts';
import { PCI_ADDRESS, type PciFunction, readPciFunction } from '../pci.ts';

export const AMD = '1002';
export const DRIVER = 'amdgpu';
export const BOUND_DEVICES = '/sys/module/amdgpu/drivers/pci:amdgpu';
const PRODUCT_NAMES = '/usr/share/libdrm/amdgpu.ids';

/** A physical GPU that amdgpu drives. */
export interface Card {
  address: string;
  pci: PciFunction;
  productName?: string;
  memoryBytes?: number;
  /** Compute and memory partitioning, such as `cpx_nps4`. */
  partitioning?: string;
  canPartitionCompute: boolean;
  canPartitionMemory: boolean;
}

export function isPartitioned(card: Card | undefined): boolean {
  return card?.partitioning !== undefined && !card.partitioning.startsWith('spx');
}

/** Its driver has modes to show, and has not shown them yet. */
export function hidesPartitioning(host: Host, { pci, partitioning }: Card): boolean {
  const shows = (mode: string): boolean => host.exists(`${pci.directory}/current_${mode}_partition`);
  return partitioning === undefined && shows('compute') && shows('memory');
}

export async function findCards(host: Host, earlier: readonly Card[]): Promise<Card[]> {
  const functions = new Map<string, PciFunction>();
  for (const address of host.list(BOUND_DEVICES, PCI_ADDRESS)) {
    functions.set(address, await readPciFunction(host, `${BOUND_DEVICES}/${address}`));
  }
  for (const { pci } of await findDrmCards(host, AMD)) {
    if (pci.address && pci.driver === DRIVER) functions.set(pci.address, pci);
  }
  const cards = [];
  for (const [address, pci] of functions) {
    const card = await readCard(host, address, pci);
    // The driver refuses these reads during a reset, which must not move the card to another resource.
    card.partitioning ??= earlier.find((other) => other.address === address)?.partitioning;
    cards.push(card);
  }
  return cards;
}

async function readCard(host: Host, address: string, pci: PciFunction): Promise<Card> {
  const attribute = (name: string): Promise<string | undefined> =>
    host.optionalText(`${pci.directory}/${name}`);
  const compute = await attribute('current_compute_partition');
  const memory = await attribute('current_memory_partition');
  return {
    address,
    pci,
    productName:
      (await attribute('product_name')) || (await lookUpName(host, pci, await attribute('revision'))),
    memoryBytes: Number(await attribute('mem_info_vram_total')) || undefined,
    partitioning: compute && memory ? `${compute}_${memory}`.toLowerCase() : undefined,
    canPartitionCompute: host.exists(`${pci.directory}/available_compute_partition`),
    canPartitionMemory: host.exists(`${pci.directory}/available_memory_partition`),
  };
}

/** Consumer cards carry no name of their own; libdrm lists them as `device, revision, name`. */
async function lookUpName(host: Host, pci: PciFunction, revision = ''): Promise<string | undefined> {
  const table = (await host.optionalText(PRODUCT_NAMES)) ?? '';
  for (const [, device, rowRevision, name] of table.matchAll(/^(\w{4}),\s*(\w{2}),\s*(.+)$/gm)) {
    if (`${device} 0x${rowRevision}`.toLowerCase() === `${pci.device} ${revision}`) return name;
  }
  return undefined;
}
