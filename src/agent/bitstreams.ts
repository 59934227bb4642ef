import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import type { BitstreamOrder } from '../api/berth/device-orders.ts';
import type { Device } from '../hardware/devices/device.ts';
import { programPort } from '../hardware/devices/intel/fpga/program.ts';
import {
  findRegions,
  readAfuId,
  readInterfaceId,
  type Region,
} from '../hardware/devices/intel/fpga/sysfs.ts';
import type { Host } from '../hardware/host.ts';
import {
  assign,
  type Contents,
  functionsOf,
  functionsWanted,
  otherHolders,
  whoIsStarting,
} from './bitstreams-plan.ts';
import { readCheckpoint } from './kubelet/checkpoint.ts';

// The kubelet gives up after 30 s, and then shows no reason.
const DEADLINE_MS = 28_000;
const ORDER_POLL_MS = 50;

export interface Preparation {
  host: Host;
  log: Logger;
  resource: string;
  /** As the kubelet gave them. */
  ids: readonly string[];
  devices: readonly Device[];
  orders: () => readonly BitstreamOrder[];
  deadlineMs?: number;
}

/** The programming that each engine has under way. It can outlast its call, and the pod that asked for it. */
const underWay = new Map<string, Promise<unknown>>();
/** One image is in memory at a time. */
let queue: Promise<unknown> = Promise.resolve();

/** Resolves once the container's FPGA regions hold the functions that it asked for, if it asked for any. */
export async function prepareContainer(preparation: Preparation): Promise<void> {
  const signal = AbortSignal.timeout(preparation.deadlineMs ?? DEADLINE_MS);
  const progress = { awaiting: '' };
  const overdue = once(signal, 'abort').then(() => {
    throw new Error(`gave up waiting for ${progress.awaiting}`);
  });
  await Promise.race([overdue, prepare(preparation, progress, signal)]);
}

async function prepare(
  preparation: Preparation,
  progress: { awaiting: string },
  signal: AbortSignal,
): Promise<void> {
  const { host, log, resource, ids, orders } = preparation;
  if (preparation.devices.length < ids.length) {
    throw new Error(`${resource} no longer has all of ${ids.join(', ')}, so nothing can be programmed`);
  }
  const devices = preparation.devices.filter(({ needsPreStart }) => needsPreStart);
  if (devices.length === 0) return;
  const { podUid, containers } = whoIsStarting(readCheckpoint(host), resource, ids);

  // Every pod that holds a region gets an order, if only an empty one. So none means "not yet".
  progress.awaiting = 'the coordinator to say which FPGA functions the pod needs';
  let order;
  while (!(order = orders().find((candidate) => candidate.podUid === podUid))) {
    await sleep(ORDER_POLL_MS, undefined, { signal });
  }

  progress.awaiting = 'earlier programming of the region to end';
  for (const { id } of devices) await underWay.get(id);
  const regions = await readRegions(host, devices);

  for (const interfaceId of new Set(regions.map((region) => region.interfaceId))) {
    const fitting = regions.filter((region) => region.interfaceId === interfaceId);
    for (const [region, afuId] of assign(functionsWanted(order, containers, interfaceId), fitting)) {
      progress.awaiting = `its turn to program ${region.engine.name}`;
      await inTurn(region, signal, async () => {
        for (const port of region.ports) {
          const loaded = await readAfuId(host, port);
          if (loaded === afuId) continue;
          requireSoleUse(preparation, podUid, region, afuId);
          progress.awaiting = `${port.name} to be programmed with ${afuId}`;
          await programPort(host, { region, port, wanted: { interfaceId, afuId } }, signal).catch(
            (cause: Error) => {
              throw new Error(`cannot program ${port.name}: ${cause.message}`, { cause });
            },
          );
          log.info({ port: port.name, afuId, podUid }, 'programmed an FPGA port');
        }
      });
    }
  }
}

async function readRegions(host: Host, devices: readonly Device[]): Promise<(Region & Contents)[]> {
  const { regions } = findRegions(host);
  const found = [];
  for (const id of new Set(devices.map((device) => device.id))) {
    const region = regions.find(({ engine }) => engine.name === id);
    const interfaceId = region && (await readInterfaceId(host, region));
    if (!region || !interfaceId) throw new Error(`the interface ID of ${id} cannot be read`);
    const afuIds = await Promise.all(region.ports.map((port) => readAfuId(host, port)));
    found.push({ ...region, interfaceId, afuIds });
  }
  return found;
}

/** Work that is stuck keeps its own engine busy, but holds up the others only until its deadline. */
function inTurn({ engine }: Region, signal: AbortSignal, work: () => Promise<void>): Promise<void> {
  const done = Promise.all([queue, underWay.get(engine.name)]).then(() => {
    signal.throwIfAborted();
    return work();
  });
  const ended = done.catch(() => {});
  underWay.set(engine.name, ended);
  if (!signal.aborted)
    queue = Promise.all([queue, Promise.race([ended, once(signal, 'abort')])]).then(() => {});
  return done;
}

/** A DevicePolicy can share a region. It is then programmed only with what all its holders are waiting for. */
function requireSoleUse(
  { host, resource, ids, orders }: Preparation,
  podUid: string,
  region: Region,
  afuId: string,
): void {
  const allocations = readCheckpoint(host);
  if (whoIsStarting(allocations, resource, ids).podUid !== podUid) throw new Error('the pod has gone');
  const names = [region.engine, ...region.ports].map(({ name }) => name);
  for (const other of otherHolders(allocations, { podUid, ids }, names)) {
    const order = orders().find((candidate) => candidate.podUid === other.podUid);
    const asked = order ? functionsOf(order, other.container) : [];
    // No port ever reads an OpenCL hash, so nothing shows that the other holder is still waiting for one.
    const agrees = afuId.length === 32 && asked.length > 0 && asked.every((wanted) => wanted.afuId === afuId);
    if (!agrees) throw new Error(`cannot program ${region.engine.name}: another container holds it too`);
  }
}
