import { DRA_DRIVER } from '../../api/berth/names.ts';
import { type Listing, replicaId } from './listing.ts';

// A longer message makes the kubelet drop the plugin, and with it every device.
const MAX_LIST_BYTES = 4 * 2 ** 20;
/** All but the ID of an entry that is unhealthy and has a NUMA node, on the wire. */
const ENTRY_BYTES = 24;
// Sixteen slices. The scheduler goes through every device of a node for each claim.
const MAX_DRA_DEVICES = 2048;

/** Where replicas would make a resource's list too long, its devices are served unshared. */
export function withinLimits(listings: readonly Listing[]): Listing[] {
  const served = listings.filter(({ excluded }) => !excluded);
  const refusals = new Map<string, string | undefined>();
  for (const resource of new Set(served.map((listing) => listing.resource))) {
    refusals.set(
      resource,
      whyTooMany(
        resource,
        served.filter((listing) => listing.resource === resource),
      ),
    );
  }
  return listings.map((listing) => {
    const refusal = listing.replicas > 1 && !listing.excluded && refusals.get(listing.resource);
    return refusal
      ? { ...listing, replicas: 1, refusal: `${refusal}, so its devices are not shared` }
      : listing;
  });
}

function whyTooMany(resource: string, listings: readonly Listing[]): string | undefined {
  const count = listings.reduce((sum, { replicas }) => sum + replicas, 0);
  if (resource === DRA_DRIVER)
    return count > MAX_DRA_DEVICES
      ? `${count} replicas are more than the ${MAX_DRA_DEVICES} that a node offers through DRA`
      : undefined;

  const bytes = listings.reduce(
    (sum, listing) =>
      sum + listing.replicas * (ENTRY_BYTES + Buffer.byteLength(replicaId(listing, listing.replicas - 1))),
    0,
  );
  return bytes > MAX_LIST_BYTES
    ? `${count} replicas of ${resource} make a longer list than the kubelet's limit of 4 MiB`
    : undefined;
}
