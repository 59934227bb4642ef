import type { Attributes } from '../../rules/features.ts';
import type { Host } from '../host.ts';
import { NUMA_NODES } from './cpu/topology.ts';
import type { Scan } from './scan.ts';
import { definedOnly, type FeatureSource, labelsIf } from './source.ts';

const HUGE_PAGES = '/sys/kernel/mm/hugepages';
const NVDIMMS = '/sys/bus/nd/devices';
const UNITS = ['Ki', 'Mi', 'Gi', 'Ti'];

export const memory: FeatureSource = {
  name: 'memory',

  async discover(scan) {
    const { host } = scan;
    await scan.attributes('memory.numa', () => {
      host.requireSysfs();
      const count = host.list(NUMA_NODES, /^node\d+$/).length;
      return count > 0 ? { is_numa: String(count > 1), node_count: String(count) } : undefined;
    });
    await scan.attributes('memory.swap', async () => {
      host.requireProcfs();
      const table = await host.text('/proc/swaps');
      // The first line is the heading.
      return table === undefined ? undefined : { enabled: String(table.includes('\n')) };
    });
    await scan.attributes('memory.hugepages', () => readHugePages(host));
    await scan.instances('memory.nv', () => readNvdimms(scan));
  },

  labels: ({ attributes, instances: { 'memory.nv': nvdimms = [] } }) =>
    labelsIf({
      numa: attributes['memory.numa']?.is_numa === 'true',
      swap: attributes['memory.swap']?.enabled === 'true',
      'nv.present': nvdimms.length > 0,
      'nv.dax': nvdimms.some(({ devtype }) => devtype === 'nd_dax'),
    }),

  labelPrefixes: { 'memory.numa': 'numa', 'memory.swap': 'swap', 'memory.nv': 'nv.' },
};

async function readHugePages(host: Host): Promise<Attributes> {
  host.requireSysfs();
  const counts: Record<string, string> = {};
  for (const pool of host.list(HUGE_PAGES, /^hugepages-[1-9]\d*kB$/)) {
    const count = await host.attribute(`${HUGE_PAGES}/${pool}/nr_hugepages`);
    counts[`hugepages-${asQuantity(parseInt(pool.slice('hugepages-'.length)))}`] = count ?? '';
  }
  return { enabled: String(Object.values(counts).some((count) => Number(count) > 0)), ...counts };
}

function asQuantity(kibibytes: number): string {
  const power = UNITS.findLastIndex((_, each) => kibibytes % 1024 ** each === 0);
  return `${kibibytes / 1024 ** power}${UNITS[power]}`;
}

async function readNvdimms(scan: Scan): Promise<Attributes[]> {
  const { host } = scan;
  host.requireSysfs();
  const devices = [];
  for (const name of host.list(NVDIMMS)) {
    const devtype = await scan.part(
      'memory.nv',
      () => host.attribute(`${NVDIMMS}/${name}/devtype`),
      'devtype',
    );
    devices.push(definedOnly({ name, devtype, mode: await host.poll(`${NVDIMMS}/${name}/mode`) }));
  }
  return devices;
}
