import { existsSync, readFileSync, rmSync } from 'node:fs';
import { DRA_DRIVER } from '../../api/berth/names.ts';
import type { Grant } from '../../hardware/devices/device.ts';
import type { Host } from '../../hardware/host.ts';
import type { Listing } from '../../hardware/listings/listing.ts';
import { replaceFile } from '../../process/state-file.ts';
import { type CombinedGrant, combineGrants } from '../offers/grants.ts';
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

/** Keeps a prepared claim's spec true between the kubelet's calls. Throws the reason if it cannot. */
export function refreshSpec(host: Host, claim: Claim, found: Found): void {
  try {
    // Beside a name that the kubelet lacks, a grant leaves out what confines the container without it.
    const untold = claim.devices.filter((device) => foreignNames(device, found).length > device.cdi.length);
    if (untold.length === 0) writeSpec(host, claim, found);
  } catch (error) {
    // Its paths may be another card's by now.
    removeSpec(host, claim.uid);
    throw error;
  }
}

/**
 * A device's names in other tools' specs. The kubelet adds each answer to its earlier ones, even after a reboot. So
 * this throws if one that it was told no longer stands for the device, as when `nvidia.com/gpu=0` is another card.
 */
export function foreignNames(device: ClaimedDevice, found: Found): readonly string[] {
  const { cdi = [] } = claimGrantOf(listingOf(device, found));
  const lost = device.cdi.find((name) => !cdi.includes(name));
  if (lost)
    throw new Error(`the device ${device.name} was prepared as ${lost}, which does not stand for it now`);
  return cdi;
}

export function removeSpec(host: Host, uid: string): void {
  rmSync(pathOf(host, uid), { force: true });
}

function pathOf(host: Host, uid: string): string {
  return host.locate(`${CDI_DIRECTORY}/${DRA_DRIVER}-claim_${uid}.json`);
}

function listingOf({ name, hardware }: ClaimedDevice, found: Found): Listing {
  const listing = found.get(hardware);
  if (!listing) throw new Error(`the device ${name} is not on this node now`);
  return listing;
}

function claimGrantOf({ device }: Listing): Grant {
  return device.claimGrant ?? device.grant;
}

function grantOf(members: readonly ClaimedDevice[], found: Found): CombinedGrant {
  const listings = [...new Set(members.map((member) => listingOf(member, found)))];
  const resources = new Set(listings.map(({ device }) => device.resource));
  const hasAll = [...found.values()].every(
    (each) => listings.includes(each) || !resources.has(each.device.resource),
  );
  const grant = combineGrants(listings.map(claimGrantOf), { hasAll });
  // No other claim overwrites these.
  const ownVariables = members.map((member): [string, string] => [
    `BERTH_DEVICE_${member.name.toUpperCase().replaceAll('-', '_')}`,
    listingOf(member, found).device.id,
  ]);
  return { ...grant, env: { ...grant.env, ...Object.fromEntries(ownVariables) } };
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
