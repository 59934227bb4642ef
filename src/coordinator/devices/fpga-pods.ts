import {
  afResourceName,
  FPGA_PREFIX,
  REGION_PREFIX,
  regionResourceName,
} from '../../api/intel/fpga-names.ts';
import {
  ACCELERATOR_FUNCTIONS,
  type AcceleratorFunction,
  FPGA_REGIONS,
  type FpgaRegion,
  INTEL_PLUGINS,
  type IntelPlugin,
  type Kind,
} from '../../api/kinds.ts';
import { NANOS_PER_UNIT, parseQuantity } from '../../api/quantity.ts';
import { nameOf } from '../../kube/objects.ts';
import type { Pod } from '../../kube/types.ts';
import type { PodMutator } from '../webhooks/review.ts';
import {
  type Container,
  containersOf,
  functionsIn,
  isReserved,
  MAX_FUNCTIONS,
  variablesFor,
  type Wanted,
} from './fpga-variables.ts';

/** The objects in a pod's namespace. */
export interface Catalogue {
  functions: readonly AcceleratorFunction[];
  regions: readonly FpgaRegion[];
}

/** What a name in a container's limits stands for. */
interface Mapping {
  name: string;
  resource: string;
  /** Absent for a region under its real name, which both region modes serve. */
  mode?: string;
  /** What is to be programmed into each unit. */
  wanted?: Wanted;
}

class Denial extends Error {}

/** A loaded function can be asked for by its real name, with no object. */
const LOADED_FUNCTION = /^fpga\.intel\.com\/af-[0-9a-f]{3}\.[0-9a-f]{3}\.[\w-]{43}$/;

export const mutateFpgaPod: PodMutator = async (pod, { client, namespace, signal }) => {
  if (
    containersOf(pod)
      .flatMap(fpgaNamesIn)
      .every((name) => LOADED_FUNCTION.test(name))
  )
    return {};
  const [functions, regions] = await Promise.all([
    client.list(ACCELERATOR_FUNCTIONS, { namespace, signal }),
    client.list(FPGA_REGIONS, { namespace, signal }),
  ]);
  if (functions.items.length + regions.items.length === 0) {
    // Until an object asks for it Berth serves no regions, and such a pod is for another plugin.
    const plugins = await client.list(INTEL_PLUGINS.get('Fpga') as Kind<IntelPlugin>, { limit: 1, signal });
    if (plugins.items.length === 0) return {};
  }
  return { errors: mapFpgaRequests(pod, { functions: functions.items, regions: regions.items }) };
};

/** Puts real resources in place of objects' names, and returns any reasons to deny the pod. A second run changes nothing. */
export function mapFpgaRequests(pod: Pod, catalogue: Catalogue): string[] {
  const mappings = mappingsOf(catalogue);
  return containersOf(pod).flatMap((container) => {
    try {
      mapContainer(container, mappings);
      return [];
    } catch (error) {
      if (!(error instanceof Denial)) throw error;
      return [`container ${container.name}: ${error.message}`];
    }
  });
}

function mappingsOf({ functions, regions }: Catalogue): Mapping[] {
  return [
    ...functions.map((object) => {
      const { interfaceId, afuId, mode } = object.spec;
      const name = FPGA_PREFIX + nameOf(object);
      if (mode === 'af') return { name, mode, resource: afResourceName(interfaceId, afuId) };
      return { name, mode, resource: regionResourceName(interfaceId), wanted: { interfaceId, afuId } };
    }),
    ...regions.map((object) => ({
      name: FPGA_PREFIX + nameOf(object),
      mode: 'regiondevel',
      resource: regionResourceName(object.spec.interfaceId),
    })),
  ];
}

function mapContainer(container: Container, mappings: readonly Mapping[]): void {
  const asked = fpgaNamesIn(container).map((name) => ({
    ...resolve(name, mappings),
    count: countOf(container, name),
  }));
  const modes = new Set(asked.flatMap(({ mode }) => mode ?? []));
  const hasRegions = asked.some(({ resource }) => resource.startsWith(REGION_PREFIX));
  if (modes.size > 1 || (hasRegions && modes.has('af'))) {
    throw new Denial(
      `${asked.map(({ name }) => name).join(' and ')} need different modes, and a node has one`,
    );
  }

  const totals = new Map<string, number>();
  for (const { resource, count } of asked) totals.set(resource, (totals.get(resource) ?? 0) + count);
  if (asked.reduce((sum, { count }) => sum + count, 0) > MAX_FUNCTIONS) {
    throw new Denial(`it asks for more than ${MAX_FUNCTIONS} FPGA devices`);
  }
  const functions = asked.flatMap(({ wanted, count }) => (wanted ? Array<Wanted>(count).fill(wanted) : []));
  if (functions.length > 0) {
    container.env = [
      ...(container.env ?? []).filter((each) => !isReserved(each)),
      ...variablesFor(functions),
    ];
  } else if (hasRegions) {
    checkOwnVariables(container, mappings, totals);
  }

  if (asked.every(({ name, resource }) => name === resource)) return;
  const mapped = (list: Record<string, string> = {}): Record<string, string> => ({
    ...Object.fromEntries(Object.entries(list).filter(([name]) => !name.startsWith(FPGA_PREFIX))),
    ...Object.fromEntries([...totals].map(([resource, count]) => [resource, String(count)])),
  });
  const { resources } = container;
  container.resources = {
    ...resources,
    limits: mapped(resources?.limits),
    requests: mapped(resources?.requests),
  };
}

function fpgaNamesIn({ resources }: Container): string[] {
  const names = Object.keys({ ...resources?.limits, ...resources?.requests });
  return names.filter((name) => name.startsWith(FPGA_PREFIX)).sort();
}

function resolve(name: string, mappings: readonly Mapping[]): Mapping {
  if (LOADED_FUNCTION.test(name)) return { name, resource: name, mode: 'af' };
  const [mapping, twin] = mappings.filter((each) => each.name === name);
  if (twin) throw new Denial(`${name} is the name of both an AcceleratorFunction and an FpgaRegion`);
  // The CRD's pattern lets other words through.
  if (mapping?.wanted && mapping.mode !== 'region') {
    throw new Denial(`the AcceleratorFunction for ${name} has the mode ${mapping.mode}, not af or region`);
  }
  if (mapping) return mapping;
  if (mappings.some(({ resource }) => resource === name)) return { name, resource: name };
  throw new Denial(`no AcceleratorFunction or FpgaRegion in this namespace stands for ${name}`);
}

function countOf({ resources }: Container, name: string): number {
  const limit = resources?.limits?.[name] ?? '';
  const [limited, requested] = [limit, resources?.requests?.[name] ?? limit].map(
    (text) => parseQuantity(text)?.nanos,
  );
  if (limited === undefined || limited !== requested)
    throw new Denial(`the request and the limit for ${name} must be equal`);
  if (limited < 0n || limited % NANOS_PER_UNIT !== 0n)
    throw new Denial(`${name} must be a whole number, not ${limit}`);
  return Number(limited / NANOS_PER_UNIT);
}

/** A pod that has been mapped before brings its variables along. They may say only what a mapping could have said. */
function checkOwnVariables(
  container: Container,
  mappings: readonly Mapping[],
  totals: ReadonlyMap<string, number>,
): void {
  const left = new Map(totals);
  for (const { interfaceId, afuId } of functionsIn(container)) {
    if (!mappings.some(({ wanted }) => wanted?.interfaceId === interfaceId && wanted.afuId === afuId)) {
      throw new Denial(
        `its FPGA_REGION_<n> and FPGA_AFU_<n> ask for ${JSON.stringify(`${interfaceId}/${afuId}`)}, which no AcceleratorFunction in this namespace has in region mode`,
      );
    }
    const resource = regionResourceName(interfaceId);
    const count = left.get(resource) ?? 0;
    if (count === 0) throw new Denial(`its FPGA_AFU_<n> name more functions than it has of ${resource}`);
    left.set(resource, count - 1);
  }
}
