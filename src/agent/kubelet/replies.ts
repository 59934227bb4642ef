import { combineGrants } from '../offers/grants.ts';
import { distinct, type Entry } from './entry.ts';
import type { ContainerGrant, DeviceList } from './protocol.ts';
import { whyNoRun } from './runs.ts';

export function listDevices(devices: readonly Entry[]): DeviceList {
  const entries = devices.map(({ id, fault, numaNode }): DeviceList['devices'][number] => ({
    id,
    health: fault ? 'Unhealthy' : 'Healthy',
    topology: numaNode === null ? undefined : { nodes: [{ id: numaNode }] },
  }));
  return { devices: entries.sort((a, b) => (a.id < b.id ? -1 : 1)) };
}

/** What a container needs to use these devices. Throws for one that is unknown or unhealthy, or a set that cannot work. */
export function grantDevices(entries: readonly Entry[], ids: readonly string[]): ContainerGrant {
  const wanted = new Set(ids);
  // In the family's order rather than the kubelet's, which is random.
  const granted = entries.filter(({ id }) => wanted.delete(id));
  const [unknown] = wanted;
  if (unknown !== undefined) throw new Error(`there is no device ${JSON.stringify(unknown)}`);
  const broken = granted.find(({ fault }) => fault);
  if (broken) throw new Error(`device ${broken.id} is unhealthy: ${broken.fault}`);
  if (granted.length > 1 && granted.some(({ sharing, replicaOf }) => replicaOf && sharing?.onePerContainer))
    throw new Error(`a container can have one replica of these shared devices, not ${granted.length}`);

  const devices = distinct(granted);
  const total = granted[0]?.peers ?? entries.length;
  const apart = whyNoRun(devices, total);
  if (apart) throw new Error(apart);

  const { env, annotations, nodes, mounts, cdi } = combineGrants(
    devices.map(({ grant }) => grant),
    { hasAll: devices.length === total },
  );
  return {
    env,
    annotations,
    mounts,
    devices: nodes.map((node) => ({ ...node, permissions: 'rw' })),
    cdiDevices: cdi.map((name) => ({ name })),
  };
}
