import type { Chore } from '../../hardware/devices/device.ts';
import { type Holding, keyOf, type Listing, type Offer, overlap } from './offer.ts';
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
  if (holdings.length === 0) return [];
  const byKey = new Map(offers.map((offer) => [keyOf({ ...offer.listing, id: offer.id }), offer]));
  return holdings.map((holding) => {
    const offer = byKey.get(keyOf(holding));
    if (offer) return { holding, places: [offer.listing.place], offer };
    const recorded = holding.terms?.place;
    const places =
      recorded === undefined ? suspectsOf(holding, listings).map(({ place }) => place) : [recorded];
    return { holding, places };
  });
}

export function occupies({ places }: Tenancy, place: string | null): boolean {
  return places.some((held) => overlap(held, place));
}

/**
 * The kubelet keeps one ID from going to two containers, and no more: it knows nothing of other names for the same
 * hardware. So an offer beside a holding is safe only as one of the replicas that the holder was told to expect.
 */
export function obstacleTo({ listing, replica }: Offer, tenancies: readonly Tenancy[]): Tenancy | undefined {
  return tenancies.find((tenancy) => {
    const { offer, holding } = tenancy;
    const expected = offer?.listing === listing && replica < (holding.terms?.replicas ?? offer.replica + 1);
    return !expected && occupies(tenancy, listing.place);
  });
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
