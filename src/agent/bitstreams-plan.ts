// Decides which function goes into which region. Every refusal is thrown, in words for the pod's events.
import type { BitstreamOrder } from '../api/berth/device-orders.ts';
import { type AcceleratorFunctionId, isWellFormed } from '../hardware/devices/intel/fpga/program.ts';
import type { Allocation } from './kubelet/checkpoint.ts';

/** A region as it is now. */
export interface Contents {
  interfaceId: string;
  /** One for each port. */
  afuIds: readonly (string | undefined)[];
}

export interface Starting {
  podUid: string;
  /** One of these is starting. An init container's devices go to a later container too, and the kubelet names neither. */
  containers: readonly string[];
}

export function whoIsStarting(
  allocations: readonly Allocation[],
  resource: string,
  ids: readonly string[],
): Starting {
  const matches = allocations.filter(
    (held) =>
      held.resource === resource &&
      held.ids.length === ids.length &&
      ids.every((id) => held.ids.includes(id)),
  );
  const [podUid, ...others] = new Set(matches.map((held) => held.podUid));
  if (podUid === undefined || others.length > 0) {
    throw new Error(`the kubelet's checkpoint does not show one pod holding ${ids.join(', ')}`);
  }
  return { podUid, containers: matches.map(({ container }) => container) };
}

/** What those containers ask for on one interface. Any that ask for something have to agree. */
export function functionsWanted(
  order: BitstreamOrder,
  containers: readonly string[],
  interfaceId: string,
): string[] {
  const lists = new Map<string, string[]>();
  for (const name of containers) {
    const asked = functionsOf(order, name);
    if (!asked.every(isWellFormed)) {
      throw new Error(`each FPGA_REGION_<n> of ${name} needs an FPGA_AFU_<n>, and both a hexadecimal value`);
    }
    const afuIds = asked.filter((wanted) => wanted.interfaceId === interfaceId).map(({ afuId }) => afuId);
    if (afuIds.length > 0) lists.set(afuIds.toSorted().join(), afuIds);
  }
  if (lists.size > 1) {
    throw new Error(
      `${containers.join(' and ')} get the same regions, so they cannot ask for different functions`,
    );
  }
  return [...lists.values()].flat();
}

export function functionsOf({ containers }: BitstreamOrder, name: string): AcceleratorFunctionId[] {
  return (Object.hasOwn(containers, name) && containers[name]) || [];
}

/** Gives each function a region, preferring one that has it, and returns the regions that have to change. */
export function assign<Region extends Contents>(
  afuIds: readonly string[],
  regions: readonly Region[],
): Map<Region, string> {
  if (afuIds.length > regions.length) {
    throw new Error(
      `the container asks for ${afuIds.length} functions, and has regions for ${regions.length}`,
    );
  }
  const free = new Set(regions);
  const homeless = afuIds.filter((afuId) => {
    const home = [...free].find((region) => region.afuIds.every((loaded) => loaded === afuId));
    return !(home && free.delete(home));
  });
  return new Map([...free].flatMap((region, index) => (homeless[index] ? [[region, homeless[index]]] : [])));
}

/** Who else holds any of these devices, or a replica of one. It can be another container of the same pod. */
export function otherHolders(
  allocations: readonly Allocation[],
  own: { podUid: string; ids: readonly string[] },
  deviceIds: readonly string[],
): Allocation[] {
  // Within a pod, only an init container shares an ID with another container, and they never run together.
  const isOwn = (podUid: string, id: string): boolean => podUid === own.podUid && own.ids.includes(id);
  return allocations.filter(({ podUid, ids }) =>
    ids.some((id) => !isOwn(podUid, id) && deviceIds.includes(id.replace(/::\d+$/, ''))),
  );
}
