import { DRA_DRIVER } from '../../api/berth/names.ts';
import type { Chore } from '../../hardware/devices/device.ts';
import { type Listing, replicaId } from '../../hardware/listings/listing.ts';
import { draName } from '../dra/names.ts';
import type { Subject } from '../kubelet/lookout.ts';
import { describeObstacle, locate, obstacleToChore, roomIn, type Tenancy } from './guard.ts';
import { type Holding, type Offer, overlap } from './offer.ts';

export type FamilyChore = Chore & { family: string };

export interface Situation {
  listings: readonly Listing[];
  holdings: readonly Holding[];
  chores: readonly FamilyChore[];
  /** Names another plugin that serves this hardware. */
  rivalFor: (subject: Subject) => string | undefined;
  /** Why what has been given out through each API may be more than the holdings show. */
  doubts: { devicePlugin?: string; dra?: string };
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
export function planOffers(situation: Situation): Plan {
  const { listings, holdings, chores, rivalFor, doubts } = situation;
  const served = new Map(
    listings.filter(({ excluded }) => !excluded).map((listing) => [listing, offersOf(listing)]),
  );
  const tenancies = locate(holdings, [...served.values()].flat(), listings);
  const obstacles = new Set<Holding>();

  const offers = [...served].flatMap(([listing, wanted]) => {
    const stopped = whyStopped(listing, situation);
    const { replicas, obstacle } = stopped ? { replicas: 0 } : roomIn(listing, tenancies);
    if (obstacle) obstacles.add(obstacle.holding);
    const withheld = stopped ?? (obstacle && describeObstacle(obstacle));
    return wanted.map((offer) => (offer.replica < replicas ? offer : { ...offer, withheld }));
  });

  const plannedChores = chores.map((chore) => {
    const obstacle = obstacleToChore(chore, tenancies)?.holding;
    if (obstacle) obstacles.add(obstacle);
    const held = obstacle && `a pod holds ${obstacle.id}`;
    return { chore, waiting: held ?? doubts.devicePlugin ?? doubts.dra ?? rivalFor(subjectOfChore(chore)) };
  });
  return { listings, offers, tenancies, obstacles: [...obstacles], chores: plannedChores };
}

export function subjectOfChore({ domain, ids }: Chore): Subject {
  return { resource: `${domain}/`, ids };
}

export function subjectOfListing({ device: { resource, id } }: Listing): Subject {
  return { resource, ids: [id] };
}

function whyStopped(listing: Listing, { chores, rivalFor, doubts }: Situation): string | undefined {
  const chore = chores.find(({ place }) => overlap(place, listing.place));
  if (chore) return `${chore.source} is waiting to ${chore.purpose}`;
  // Under the device-plugin API each resource has a watch of its own for rivals.
  return listing.resource === DRA_DRIVER
    ? (doubts.devicePlugin ?? rivalFor(subjectOfListing(listing)))
    : doubts.dra;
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
