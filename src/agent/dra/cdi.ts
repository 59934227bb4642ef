import { existsSync, readFileSync, rmSync } from 'node:fs';
import { DRA_DRIVER } from '../../api/berth/names.ts';
import type { Host } from '../../hardware/host.ts';
import { type CombinedGrant, combineGrants } from '../offers/grants.ts';
import type { Listing } from '../offers/offer.ts';
import { replaceFile } from '../state-file.ts';
import type { Claim, ClaimedDevice } from './records.ts';

const CDI_DIRECTORY = '/var/run/cdi';
const KIND = `${DRA_DRIVER}/claim`;
/** The first to have `hostPath`, and names that start with a digit. */
const CDI_VERSION = '0.5.0';
/** No request can have this name, so the kubelet gives what bears it only to containers that name no request. */
const WHOLE_CLAIM = '*';

/** The node's devices by `hardwareOf`, whether or not they are on offer. */
export type Found = ReadonlyMap<string, Listing>;

/** What the kubelet passes to the runtime for a container that uses one of these requests, or the whole claim. */
export interface PreparedDevice {
  requests: string[];
  name: string;
  cdi: string[];
}

/**
 * Writes a claim's CDI spec from the devices as they are now. Saved paths would not do: after a reboot they can
 * belong to another card.
 *
 * Of CDI devices that set the same variable, the last wins. So each request is one CDI device with its
 * variables joined, and one more, which comes last, joins those of the whole claim.
 */
export function writeSpec(host: Host, { uid, devices }: Claim, found: Found): PreparedDevice[] {
  const requests = [...new Set(devices.map(({ request }) => request))];
  const groups = requests.map((request) => ({
    request,
    name: `${uid}-${request}`,
    members: devices.filter((device) => device.request === request),
  }));
  if (groups.length > 1) groups.push({ request: WHOLE_CLAIM, name: uid, members: [...devices] });
  const granted = groups.map((group) => ({ ...group, grant: grantOf(group.members, found) }));

  const specDevices = granted.map(({ name, grant }) => ({ name, containerEdits: editsOf(grant) }));
  const text = `${JSON.stringify({ cdiVersion: CDI_VERSION, kind: KIND, devices: specDevices })}\n`;
  const path = pathOf(host, uid);
  if (!existsSync(path) || readFileSync(path, 'utf8') !== text) replaceFile(path, text);

  return granted.flatMap(({ request, name, members, grant }) =>
    members.map((member, index) => ({
      requests: [request],
      name: member.name,
      cdi: index === 0 ? [...grant.cdi, `${KIND}=${name}`] : [],
    })),
  );
}

export function removeSpec(host: Host, uid: string): void {
  rmSync(pathOf(host, uid), { force: true });
}

function pathOf(host: Host, uid: string): string {
  return host.locate(`${CDI_DIRECTORY}/${DRA_DRIVER}-claim_${uid}.json`);
}

function grantOf(members: readonly ClaimedDevice[], found: Found): CombinedGrant {
  const ownVariables: Record<string, string> = {};
  const listings = new Set<Listing>();
  for (const { name, hardware } of members) {
    const listing = found.get(hardware);
    if (!listing) throw new Error(`the device ${name} is not on this node now`);
    listings.add(listing);
    // No other claim overwrites these.
    ownVariables[`BERTH_DEVICE_${name.toUpperCase().replaceAll('-', '_')}`] = listing.device.id;
  }
  const devices = [...listings].map(({ device }) => device);
  const resources = new Set(devices.map(({ resource }) => resource));
  const hasAll = [...found.values()].every(
    (each) => listings.has(each) || !resources.has(each.device.resource),
  );
  const grant = combineGrants(
    devices.map(({ claimGrant, grant: usual }) => claimGrant ?? usual),
    { hasAll },
  );
  return { ...grant, env: { ...grant.env, ...ownVariables } };
}

function editsOf({ env, nodes, mounts }: CombinedGrant): object {
  return {
    env: Object.entries(env).map(([name, value]) => `${name}=${value}`),
    deviceNodes: nodes.map(({ containerPath, hostPath }) => ({
      path: containerPath,
      hostPath,
      permissions: 'rw',
    })),
    mounts: mounts.map(({ hostPath, containerPath, readOnly }) => ({
      hostPath,
      containerPath,
      type: 'bind',
      options: ['rbind', 'rprivate', readOnly ? 'ro' : 'rw'],
    })),
  };
}
