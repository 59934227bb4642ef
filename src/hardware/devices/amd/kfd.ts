import type { Host } from '../../host.ts';
import { hex } from '../pci.ts';

export const KFD_CLASS = '/sys/class/kfd';
export const KFD_NODES = `${KFD_CLASS}/kfd/topology/nodes`;

/** A GPU, or one partition of it, as the compute driver sees it. */
export interface KfdGpu {
  renderMinor: number;
  address: string;
  pciId: string;
  simdCount: number;
  computeUnits?: number;
  gfxTargetVersion?: number;
  memoryBytes?: number;
  uniqueId?: string;
  hiveId?: string;
  /** KFD numbers its CPU nodes as NUMA does. */
  cpuNode?: number;
}

// Values stay text, because the IDs do not fit a double.
type Properties = Partial<Record<string, string>>;

export interface KfdSurvey {
  gpus: KfdGpu[];
  /** There is a topology and all of it was read, so KFD does not drive a GPU that it leaves out. */
  conclusive: boolean;
  failures: string[];
}

type ReadProperties = (directory: string) => Promise<Properties>;

/** The compute driver's topology. Where a file cannot be read, what it last said stands. */
export class KfdTopology {
  readonly #host: Host;
  #lastRead = new Map<string, Properties>();

  constructor(host: Host) {
    this.#host = host;
  }

  async survey(): Promise<KfdSurvey> {
    const read = new Map<string, Properties>();
    const failures: string[] = [];
    const gpus = await findGpus(this.#host, async (directory) => {
      const properties = await this.#host.text(`${directory}/properties`).then(parse, (error: Error) => {
        failures.push(error.message);
        return this.#lastRead.get(directory) ?? {};
      });
      read.set(directory, properties);
      return properties;
    });
    this.#lastRead = read;
    return { gpus, conclusive: read.size > 0 && failures.length === 0, failures };
  }
}

async function findGpus(host: Host, read: ReadProperties): Promise<KfdGpu[]> {
  const nodes = new Map<string, Properties>();
  for (const node of host.list(KFD_NODES).sort((a, b) => Number(a) - Number(b))) {
    nodes.set(node, await read(`${KFD_NODES}/${node}`));
  }
  const isCpu = (node: string): boolean => Number(nodes.get(node)?.cpu_cores_count) > 0;

  const gpus = [];
  for (const [node, properties] of nodes) {
    const simdCount = positive(properties.simd_count);
    const renderMinor = positive(properties.drm_render_minor);
    if (!simdCount || !renderMinor) continue;
    const simdsPerUnit = positive(properties.simd_per_cu);
    gpus.push({
      renderMinor,
      address: cardAddress(properties),
      pciId: `${hex(Number(properties.vendor_id ?? 0), 4)}:${hex(Number(properties.device_id ?? 0), 4)}`,
      simdCount,
      computeUnits: simdsPerUnit && Math.floor(simdCount / simdsPerUnit),
      gfxTargetVersion: positive(properties.gfx_target_version),
      memoryBytes: positive((await read(`${KFD_NODES}/${node}/mem_banks/0`)).size_in_bytes),
      uniqueId: unlessZero(properties.unique_id),
      hiveId: unlessZero(properties.hive_id),
      cpuNode: await findLinkedNode(host, read, node, isCpu),
    });
  }
  return gpus;
}

// The low three bits of the location number the partition, not a PCI function.
function cardAddress({ domain, location_id }: Properties): string {
  const location = Number(location_id ?? 0);
  return `${hex(Number(domain ?? 0), 4)}:${hex((location >> 8) & 0xff, 2)}:${hex((location >> 3) & 0x1f, 2)}.0`;
}

async function findLinkedNode(
  host: Host,
  read: ReadProperties,
  node: string,
  wanted: (peer: string) => boolean,
): Promise<number | undefined> {
  const links = `${KFD_NODES}/${node}/io_links`;
  for (const link of host.list(links)) {
    const peer = (await read(`${links}/${link}`)).node_to;
    if (peer !== undefined && wanted(peer)) return Number(peer);
  }
  return undefined;
}

function parse(text = ''): Properties {
  return Object.fromEntries([...text.matchAll(/^(\w+) (\d+)/gm)].map(([, key = '', value]) => [key, value]));
}

function positive(text: string | undefined): number | undefined {
  return Number(text) > 0 ? Number(text) : undefined;
}

function unlessZero(text: string | undefined): string | undefined {
  return text === '0' ? undefined : text;
}
