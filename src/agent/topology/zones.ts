import type { NodeResourceTopology } from '../../api/kinds.ts';
import { formatQuantity, NANOS_PER_UNIT } from '../../api/quantity.ts';
import type { NumaNode } from '../../hardware/numa.ts';
import type { Assignments } from '../kubelet/kubelet.ts';
import type { ExclusiveResources, NumaAffinity } from '../kubelet/protocol.ts';

type Zone = NodeResourceTopology['zones'][number];

interface Amounts {
  capacity: number;
  allocatable: number;
  available: number;
}

/** One NUMA node's resources, by name. */
type Ledger = Map<string, Amounts>;

/** Sorted throughout, since the kubelet answers in a different order each time. */
export function zonesOf(
  nodes: readonly NumaNode[],
  { allocatable, pods }: Assignments,
  excluded: readonly string[],
): Zone[] {
  const containers = pods.flatMap((pod) => pod.containers);
  // The kubelet takes a block that spans nodes from each in turn, so these are worked down together.
  const unplaced = containers.flatMap(({ memory }) => memory.map((block) => ({ ...block })));
  return nodes.map((node) => {
    const ledger: Ledger = new Map([
      ...countDevices(node, allocatable, containers),
      ...placeMemory(node, allocatable, unplaced),
    ]);
    const cpu = countCpus(node, allocatable, containers);
    // As in NFD, a zone with nothing to give still shows its CPUs.
    if (cpu.allocatable > 0 || ledger.size === 0) ledger.set('cpu', cpu);
    return {
      name: zoneName(node.id),
      type: 'Node',
      costs: [...node.distances].map(([id, value]) => ({ name: zoneName(id), value })),
      resources: [...ledger]
        .filter(([name]) => !excluded.includes(name))
        .sort(([a], [b]) => (a < b ? -1 : 1))
        .map(([name, amounts]) => ({
          name,
          capacity: quantity(amounts.capacity),
          allocatable: quantity(amounts.allocatable),
          available: quantity(amounts.available),
        })),
    };
  });
}

function countCpus(node: NumaNode, offer: ExclusiveResources, containers: ExclusiveResources[]): Amounts {
  const taken = new Set(containers.flatMap(({ cpus }) => cpus));
  const offered = node.cpus.filter((cpu) => offer.cpus.includes(cpu));
  return {
    capacity: node.cpus.length,
    allocatable: offered.length,
    available: offered.filter((cpu) => !taken.has(cpu)).length,
  };
}

/** Goes by ID, so that a device which failed while in use, and is no longer offered, is not subtracted twice. */
function countDevices(node: NumaNode, offer: ExclusiveResources, containers: ExclusiveResources[]): Ledger {
  const held = containers.flatMap(({ devices }) => devices);
  const taken = new Set(held.flatMap(({ resourceName, ids }) => ids.map((id) => `${resourceName} ${id}`)));
  const ledger: Ledger = new Map();
  for (const { resourceName, ids } of offer.devices.filter(on(node))) {
    const amounts = ledger.get(resourceName) ?? { capacity: 0, allocatable: 0, available: 0 };
    amounts.capacity += ids.length;
    amounts.allocatable += ids.length;
    amounts.available += ids.filter((id) => !taken.has(`${resourceName} ${id}`)).length;
    ledger.set(resourceName, amounts);
  }
  return ledger;
}

/** Takes what fits on this node out of `unplaced`. */
function placeMemory(
  node: NumaNode,
  offer: ExclusiveResources,
  unplaced: ExclusiveResources['memory'],
): Ledger {
  const ledger: Ledger = new Map();
  for (const { resourceName, bytes } of offer.memory.filter(on(node))) {
    const capacity = node.memory.get(resourceName) ?? bytes;
    ledger.set(resourceName, { capacity, allocatable: bytes, available: bytes });
  }
  for (const block of unplaced.filter(on(node))) {
    const amounts = ledger.get(block.resourceName);
    if (!amounts) continue;
    const share = Math.min(block.bytes, amounts.available);
    amounts.available -= share;
    block.bytes -= share;
  }
  return ledger;
}

function on(node: NumaNode): (item: { topology: NumaAffinity }) => boolean {
  return ({ topology }) => topology?.nodes.some(({ id }) => id === node.id) ?? false;
}

function zoneName(id: number): string {
  return `node-${id}`;
}

function quantity(amount: number): string {
  return formatQuantity({ nanos: BigInt(amount) * NANOS_PER_UNIT, notation: 'decimal' });
}
