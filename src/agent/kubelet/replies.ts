import type { Device } from '../../hardware/devices/device.ts';
import type { ContainerGrant, DeviceList } from './protocol.ts';
import { whyNoRun } from './runs.ts';

export function listDevices(devices: readonly Device[]): DeviceList {
  const entries = devices.map(({ id, fault, numaNode }): DeviceList['devices'][number] => ({
    id,
    health: fault ? 'Unhealthy' : 'Healthy',
    topology: numaNode === null ? undefined : { nodes: [{ id: numaNode }] },
  }));
  return { devices: entries.sort((a, b) => (a.id < b.id ? -1 : 1)) };
}

/** What a container needs to use these devices. Throws for one that is unknown or unhealthy, or a set that cannot work. */
export function grantDevices(devices: readonly Device[], ids: readonly string[]): ContainerGrant {
  const wanted = new Set(ids);
  // In the family's order rather than the kubelet's, which is random.
  const granted = devices.filter(({ id }) => wanted.delete(id));
  const [unknown] = wanted;
  if (unknown !== undefined) throw new Error(`there is no device ${JSON.stringify(unknown)}`);
  const broken = granted.find(({ fault }) => fault);
  if (broken) throw new Error(`device ${broken.id} is unhealthy: ${broken.fault}`);
  const apart = whyNoRun(granted, devices.length);
  if (apart) throw new Error(apart);

  const grants = granted.map(({ grant }) => grant);
  const env: Record<string, string> = {};
  const variables = grants.flatMap((grant) =>
    Object.entries({ ...grant.env, ...(granted.length < devices.length && grant.envUnlessAll) }),
  );
  for (const [name, value] of variables) {
    env[name] = name in env ? `${env[name]},${value}` : value;
  }
  const nodes = new Set(grants.flatMap((grant) => grant.nodes));
  const mounts = new Set(grants.flatMap((grant) => grant.readOnlyMounts ?? []));
  return {
    env,
    devices: [...nodes].map((path) => ({ hostPath: path, containerPath: path, permissions: 'rw' })),
    mounts: [...mounts].map((path) => ({ hostPath: path, containerPath: path, readOnly: true })),
  };
}
