import { DRA_DRIVER } from '../../api/berth/names.ts';
import type { Chore } from '../../hardware/devices/device.ts';
import { draName } from '../dra/names.ts';
import { describeObstacle, locate, obstacleTo, obstacleToChore, type Tenancy } from './guard.ts';
import { type Holding, type Listing, type Offer, overlap, replicaId } from './offer.ts';

export type FamilyChore = Chore & { family: string };

export interface Situation {
  listings: readonly Listing[];
  holdings: readonly Holding[];
  chores: readonly FamilyChore[];
  /** Names another plugin that serves a device. */
  rivalFor(listing: Listing): string | undefined;
}

export interface Plan {
  listings: readonly Listing[];
  offers: readonly Offer[];
  tenancies: readonly Tenancy[];
  /** The holdings that something is waiting for. */
  obstacles: readonly Holding[];
  chores: readonly { chore: FamilyChore; waiting?: string }[];
}

/** What can be offered, and what can be done to the hardware, without any device being out twice. */
export function planOffers({ listings, holdings, chores, rivalFor }: Situation): Plan {
  const wanted = listings.filter(({ excluded }) => !excluded).flatMap(offersOf);
  const tenancies = locate(holdings, wanted, listings);
  const obstacles = new Set<Holding>();
  const waitFor = (tenancy: Tenancy | undefined): string | undefined => {
    if (tenancy) obstacles.add(tenancy.holding);
    return tenancy && describeObstacle(tenancy);
  };

  const offers = wanted.map((offer): Offer => {
    const { listing } = offer;
    const chore = chores.find(({ place }) => overlap(place, listing.place));
    if (chore) return { ...offer, withheld: `${chore.source} is waiting to ${chore.purpose}` };
    // A resource has a watch of its own for rivals.
    const rival = listing.resource === DRA_DRIVER ? rivalFor(listing) : undefined;
    return { ...offer, withheld: rival ?? waitFor(obstacleTo(offer, tenancies)) };
  });

  const plannedChores = chores.map((chore) => {
    const obstacle = obstacleToChore(chore, tenancies);
    if (obstacle) obstacles.add(obstacle.holding);
    const [rival] = listings.flatMap(
      (listing) => (listing.family === chore.family && rivalFor(listing)) || [],
    );
    return { chore, waiting: obstacle ? `a pod holds ${obstacle.holding.id}` : rival };
  });
  return { listings, offers, tenancies, obstacles: [...obstacles], chores: plannedChores };
}

function offersOf(listing: Listing): Offer[] {
  const { device, family, resource, replicas } = listing;
  return Array.from({ length: replicas }, (_, replica) => ({
    listing,
    replica,
    id:
      resource === DRA_DRIVER
        ? draName(device, family, replicas > 1 ? replica : undefined)
        : replicaId(listing, replica),
  }));
}
