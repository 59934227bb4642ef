import type { Chore } from '../../hardware/devices/device.ts';
import { HOST_DEVICES } from '../../hardware/devices/host-devices.ts';
import { placesBehind } from '../../hardware/listings/host-paths.ts';
import type { Listing } from '../../hardware/listings/listing.ts';
import { type Holding, keyOf, type Offer, overlap } from './offer.ts';
import { stemOf, suspectsOf } from './recognition.ts';

/** A holding, and what it is a holding of. */
export interface Tenancy {
  holding: Holding;
  places: readonly (string | null)[];
  /** Set if it is still offered under this name. */
  offer?: Offer;
}

export function locate(
  holdings: readonly Holding[],
  offers: readonly Offer[],
  listings: readonly Listing[],
): Tenancy[] {
  const heldIds = new Set(holdings.map(({ id }) => id));
  const byKey = new Map(
    offers
      .filter(({ id }) => heldIds.has(id))
      .map((offer) => [keyOf({ resource: offer.listing.resource, id: offer.id }), offer]),
  );
  return holdings.map((holding) => {
    const offer = byKey.get(keyOf(holding));
    if (offer && followsItsId(offer)) return { holding, places: [offer.listing.place], offer };
    const recorded = holding.terms?.place;
    const places =
      recorded === undefined
        ? suspectsOf(holding, listings).map(({ place }) => place)
        : [recorded, ...placesBehind(recorded, listings)];
    return { holding, places: offer ? [offer.listing.place, ...places] : places, offer };
  });
}

/** After a reboot, whoever holds `card0-0` has the card that is now the first. A policy's own ID can be edited to mean other nodes. */
export function followsItsId({ listing }: Offer): boolean {
  return listing.family !== HOST_DEVICES;
}

export function occupies({ places }: Tenancy, place: string | null): boolean {
  return places.some((held) => overlap(held, place));
}

/**
 * How many of a device's replicas can be on offer, and because of whom. The kubelet keeps one ID from going to two
 * containers, and knows nothing of other names for the same hardware. So an offer beside a holding is safe only as
 * one of the replicas that the holder was told to expect.
 */
export function roomIn(
  listing: Listing,
  tenancies: readonly Tenancy[],
): { replicas: number; obstacle?: Tenancy } {
  let room: ReturnType<typeof roomIn> = { replicas: listing.replicas };
  for (const tenancy of tenancies) {
    const { offer, holding } = tenancy;
    const replicas = offer?.listing === listing ? (holding.terms?.replicas ?? offer.replica + 1) : 0;
    if (replicas < room.replicas && occupies(tenancy, listing.place)) room = { replicas, obstacle: tenancy };
  }
  return room;
}

export function obstacleToChore({ place, ids }: Chore, tenancies: readonly Tenancy[]): Tenancy | undefined {
  return tenancies.find(
    (tenancy) =>
      occupies(tenancy, place) ||
      ids.includes(tenancy.holding.id) ||
      ids.includes(stemOf(tenancy.holding.id)),
  );
}

export function describeObstacle({ holding: { resource, id, terms }, offer }: Tenancy): string {
  if (!offer) return `it is still held as ${id} of ${resource}`;
  const replicas = terms?.replicas ?? 1;
  return `it is held by a pod that got it ${replicas > 1 ? `as one of ${replicas} replicas` : 'unshared'}`;
}
