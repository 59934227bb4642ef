// A host path must not be a second way to an accelerator.
import { HOST_DEVICES } from '../devices/host-devices.ts';
import type { Listing } from './listing.ts';

/** Refuses a host device that has a node of one that is served, and otherwise makes it a part of those it has nodes of. */
export function besideFamilies(listing: Listing, all: readonly Listing[]): Listing {
  const { family, excluded, place, device } = listing;
  if (family !== HOST_DEVICES || excluded) return listing;
  const served = ownersOf(place, all).find(({ owner }) => !owner.excluded)?.owner;
  if (!served) return { ...listing, place: [place, ...placesBehind(place, all)].join(' ') };
  const reason = `${device.id} has a node of ${served.device.id}, which is served as ${served.resource}`;
  return { ...listing, excluded: reason, refusal: reason };
}

/** The hardware that the device nodes in a place lead to. */
export function placesBehind(place: string | null, listings: readonly Listing[]): string[] {
  return ownersOf(place, listings).flatMap(
    ({ owner, path }) => owner.place?.split(' ').map((each) => each + path) ?? [],
  );
}

function ownersOf(place: string | null, listings: readonly Listing[]): { owner: Listing; path: string }[] {
  const paths = place?.split(' ').filter((part) => part.startsWith('/dev/')) ?? [];
  return paths.flatMap((path) =>
    listings
      .filter(
        ({ family, device }) =>
          family !== HOST_DEVICES && (device.claimGrant ?? device.grant).nodes.includes(decodeURI(path)),
      )
      .map((owner) => ({ owner, path })),
  );
}
