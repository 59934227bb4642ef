import { formatQuantity, NANOS_PER_UNIT } from '../api/quantity.ts';
import { NUMA_NODES, onlineCpus, readCpuTopology } from './features/cpu/topology.ts';
import type { Host } from './host.ts';

export interface NumaNode {
  id: number;
  /** Those that are online. */
  cpus: readonly number[];
  /** To each node, by its ID. Empty if the kernel's table does not fit the nodes. */
  distances: ReadonlyMap<number, number>;
  /** Bytes, by the name of the Kubernetes resource: `memory`, `hugepages-2Mi` and so on. */
  memory: ReadonlyMap<string, number>;
}

/** The nodes that are online, in order. Rejects unless all of them can be read. */
export async function readNumaNodes(host: Host): Promise<NumaNode[]> {
  const { numaNodes: ids } = await readCpuTopology(host);
  if (ids.length === 0) throw new Error(`there is no NUMA node in ${NUMA_NODES}`);
  const online = await onlineCpus(host);
  const nodes = [];
  for (const id of ids) {
    const directory = `${NUMA_NODES}/node${id}`;
    const mask = BigInt(
      `0x${(await find(host, `${directory}/cpumap`, /^([\da-f,]+)$/)).replaceAll(',', '')}`,
    );
    // One entry for each node that is online, however far apart their IDs are.
    const row = (await find(host, `${directory}/distance`, /^([\d ]+)$/)).split(' ');
    nodes.push({
      id,
      cpus: online.filter((cpu) => (mask >> BigInt(cpu)) & 1n),
      distances: new Map(row.length === ids.length ? ids.map((to, place) => [to, Number(row[place])]) : []),
      memory: await readMemory(host, directory),
    });
  }
  return nodes;
}

/** The CPUs of each kind in a hybrid processor, such as `cpu_atom` and `12-19`. */
export async function readCoreKinds(host: Host): Promise<Map<string, string>> {
  const kinds = new Map<string, string>();
  for (const kind of host.list('/sys/devices', /^cpu_/)) {
    const cpus = await host.text(`/sys/devices/${kind}/cpus`);
    if (cpus !== undefined) kinds.set(kind, cpus);
  }
  return kinds;
}

async function readMemory(host: Host, directory: string): Promise<Map<string, number>> {
  const total = await find(host, `${directory}/meminfo`, /MemTotal:\s*(\d+) kB/);
  const memory = new Map([['memory', Number(total) * 1024]]);
  for (const pool of host.list(`${directory}/hugepages`, /^hugepages-\d+kB$/)) {
    const pageBytes = parseInt(pool.slice('hugepages-'.length)) * 1024;
    const pages = await find(host, `${directory}/hugepages/${pool}/nr_hugepages`, /^(\d+)$/);
    const size = formatQuantity({ nanos: BigInt(pageBytes) * NANOS_PER_UNIT, notation: 'binary' });
    memory.set(`hugepages-${size}`, Number(pages) * pageBytes);
  }
  return memory;
}

async function find(host: Host, path: string, pattern: RegExp): Promise<string> {
  const found = pattern.exec((await host.text(path)) ?? '')?.[1];
  if (found === undefined) throw new Error(`${path} is missing or malformed`);
  return found;
}
