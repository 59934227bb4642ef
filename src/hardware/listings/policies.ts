import type { PolicyOrder } from '../../api/berth/device-orders.ts';
import { DRA_DRIVER } from '../../api/berth/names.ts';
import { type Device, placeOf } from '../devices/device.ts';
import { HOST_DEVICES } from '../devices/host-devices.ts';
import { sourceOf } from '../devices/orders.ts';
import { isSelected } from '../devices/selection.ts';
import { besideFamilies } from './host-paths.ts';
import { withinLimits } from './limits.ts';
import type { Listing } from './listing.ts';

export type FoundDevice = Device & { family: string };

/** Holds the policies, which are in order of precedence, against the devices. */
export function applyPolicies(devices: readonly FoundDevice[], policies: readonly PolicyOrder[]): Listing[] {
  const listings = devices.map((device) => ({
    ...underPolicies(device, policies),
    peers: devices.filter(({ resource }) => resource === device.resource).length,
  }));
  return withinLimits(withoutTwins(listings.map((listing) => besideFamilies(listing, listings))));
}

/** The policies that would set a device's terms. The first does. */
export function contendersFor(device: FoundDevice, policies: readonly PolicyOrder[]): PolicyOrder[] {
  const selecting = policies.filter(
    (policy) =>
      isSelected(policy.spec.devices, device.family, device) || device.claimants?.[0] === sourceOf(policy),
  );
  return [
    ...selecting.filter(({ spec }) => spec.exclude),
    ...selecting.filter(
      ({ spec }) => !spec.exclude && (device.family === HOST_DEVICES ? spec.hostDevices : setsTerms(spec)),
    ),
  ];
}

function setsTerms({ resource, replicas, api }: PolicyOrder['spec']): boolean {
  return (resource ?? replicas ?? api) !== undefined;
}

function underPolicies(device: FoundDevice, policies: readonly PolicyOrder[]): Omit<Listing, 'peers'> {
  const { family } = device;
  const [policy] = contendersFor(device, policies);
  const {
    exclude,
    api,
    resource = device.resource,
    replicas = device.sharing?.replicas,
  } = policy?.spec ?? {};
  return {
    device,
    family,
    place: placeOf(device, family),
    resource: api === 'DRA' ? DRA_DRIVER : resource,
    replicas: replicas ?? 1,
    policy: policy?.name,
    excluded: policy && exclude ? `${sourceOf(policy)} excludes it` : device.unwanted,
  };
}

/** Renaming can bring together two families that number their devices alike. */
function withoutTwins(listings: readonly Listing[]): Listing[] {
  return listings.map((listing) => {
    const { resource, device, excluded } = listing;
    if (excluded || resource === DRA_DRIVER) return listing;
    const first = listings.find(
      (other) => !other.excluded && other.resource === resource && other.device.id === device.id,
    );
    const reason = `${resource} already has a device with the ID ${device.id}`;
    return first === listing ? listing : { ...listing, excluded: reason, refusal: reason };
  });
}
