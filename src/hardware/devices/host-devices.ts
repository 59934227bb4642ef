import { statSync } from 'node:fs';
import type { PolicyOrder } from '../../api/berth/device-orders.ts';
import { DRA_DRIVER } from '../../api/berth/names.ts';
import { fits, fitsPath } from '../../api/wildcard.ts';
import type { Host } from '../host.ts';
import type { Device, Discovery, Family, FamilyOptions } from './device.ts';
import { type DeviceOrders, sourceOf } from './orders.ts';

export const HOST_DEVICES = 'host';

interface DeviceNode {
  path: string;
  /** Where its links lead. */
  target: string;
}

/** Device nodes that a DevicePolicy names by their paths. */
export function hostDevices(host: Host, { orders }: FamilyOptions): Family {
  return {
    name: HOST_DEVICES,
    drivers: [],
    catalogue: '/dev',
    labelPrefixes: [],
    claims: () => false,
    ordersThatMatter: (all) => {
      const policies = policiesOf(all).map(({ name, spec }) => [name, spec.hostDevices, spec.resource]);
      return policies.length > 0 && [policies, all.allowedHostPaths];
    },
    dormant: () => policiesOf(orders()).length === 0,
    signature: () =>
      JSON.stringify(
        policiesOf(orders()).map(({ spec }) => spec.hostDevices?.paths.map((path) => findNodes(host, path))),
      ),
    discover: async () => discover(host, orders()),
  };
}

function policiesOf({ policies = [] }: DeviceOrders): PolicyOrder[] {
  return policies.filter(({ spec }) => spec.hostDevices);
}

function discover(host: Host, orders: DeviceOrders): Discovery {
  const { allowedHostPaths = [] } = orders;
  const isAllowed = (path: string): boolean => allowedHostPaths.some((pattern) => fitsPath(pattern, path));
  const devices: (Device & { claimants: string[] })[] = [];
  const byTarget = new Map<string, (typeof devices)[number]>();
  const refusals: Record<string, string> = {};

  for (const policy of policiesOf(orders)) {
    const source = sourceOf(policy);
    for (const { id, nodes } of groupsOf(host, policy)) {
      const forbidden = nodes.find(({ path, target }) => !isAllowed(path) || !isAllowed(target));
      const [earlier] = nodes.flatMap(({ target }) => byTarget.get(target) ?? []);
      if (forbidden) {
        const { path, target } = forbidden;
        const subject = isAllowed(path) ? `${path} leads to ${target}, which` : path;
        refusals[source] ??= `${subject} is not within the install's allowedHostPaths`;
      } else if (!earlier) {
        const device = {
          ...describe(nodes),
          id,
          resource: policy.spec.resource ?? DRA_DRIVER,
          claimants: [source],
        };
        devices.push(device);
        for (const { target } of nodes) byTarget.set(target, device);
      } else if (!earlier.claimants.includes(source)) {
        earlier.claimants.push(source);
      }
    }
  }
  return { devices, refusals };
}

function groupsOf(host: Host, { name, spec }: PolicyOrder): { id: string; nodes: DeviceNode[] }[] {
  const { paths = [], together } = spec.hostDevices ?? {};
  const found = paths.map((pattern) => findNodes(host, pattern));
  if (together) return found.every((nodes) => nodes.length > 0) ? [{ id: name, nodes: found.flat() }] : [];
  return found.flat().map((node) => ({ id: node.path.slice('/dev/'.length), nodes: [node] }));
}

function describe(
  nodes: readonly DeviceNode[],
): Pick<Device, 'numaNode' | 'grant' | 'requiredPaths' | 'place'> {
  const paths = nodes.map(({ path }) => path);
  return {
    numaNode: null,
    grant: { nodes: paths, nodeTargets: Object.fromEntries(nodes.map(({ path, target }) => [path, target])) },
    requiredPaths: paths,
    place: nodes.map(({ target }) => encodeURI(target)).join(' '),
  };
}

/** Goes by listings alone, so that neither `..` nor any other text in a pattern can lead out of /dev. */
function findNodes(host: Host, pattern: string): DeviceNode[] {
  if (!pattern.startsWith('/dev/')) return [];
  let paths = ['/dev'];
  for (const part of pattern.split('/').slice(2)) {
    paths = paths.flatMap((directory) =>
      host.list(directory).flatMap((name) => (fits(part, name) ? `${directory}/${name}` : [])),
    );
  }
  return paths.flatMap((path) => {
    const target = host.realPath(path);
    const file = target?.startsWith('/dev/') && statSync(host.locate(target), { throwIfNoEntry: false });
    return target && file && (file.isCharacterDevice() || file.isBlockDevice()) ? { path, target } : [];
  });
}
