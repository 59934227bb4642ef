// Whom to preempt next. The generators look at the planned book anew after each victim is taken out of it.
import type { PreemptionStrategy } from '../../api/kueue/config.ts';
import { compareText, type Entry } from '../entry.ts';
import type { Queue } from '../forest.ts';
import type { Stake } from '../ledger.ts';
import type { PreemptionReason } from '../model.ts';
import { type Account, charge, fitsWithin, type QuotaNode, type Usage } from '../quota.ts';
import { compareShares, shareOf } from '../shares.ts';
import type { World } from '../world.ts';
import { outranksAtHome, outranksInCohort, outranksToBorrow } from './rights.ts';

export interface Victim {
  stake: Stake;
  reason: PreemptionReason;
}

export interface Contest {
  world: World;
  entry: Entry;
  queue: Queue;
  usage: Usage;
  /** The accounts that it is short of, and those of flavors where it needs nodes. */
  contested: readonly Account[];
  /** Out of the planned book already. */
  taken: ReadonlySet<Stake>;
}

/** One ClusterQueue's candidates. */
class Source {
  readonly queue: Queue;
  /** The children of the lowest common cohort, on the preemptor's side and on this one. */
  readonly ours: QuotaNode;
  readonly theirs: QuotaNode;
  readonly #contest: Contest;
  readonly #accounts: readonly Account[];
  #stakes: readonly Stake[] | undefined;
  #index = 0;

  constructor(contest: Contest, queue: Queue) {
    this.#contest = contest;
    this.queue = queue;
    [this.ours, this.theirs] = fork(contest.queue, queue);
    this.#accounts = contest.contested.map(({ flavor, resource }) => queue.account(flavor, resource));
  }

  get isHome(): boolean {
    return this.queue === this.#contest.queue;
  }

  /** Its first candidate that has not been passed over. */
  get next(): Stake | undefined {
    if (!this.isHome && !this.#borrows()) return undefined;
    const { world, entry, queue, taken } = this.#contest;
    const outranks = this.isHome ? outranksAtHome : outranksInCohort;
    this.#stakes ??= inVictimOrder(world, this.queue);
    for (let stake; (stake = this.#stakes[this.#index]); this.#index++) {
      const { usage, entry: other } = stake;
      const contests = this.#accounts.some((account) => usage.has(account));
      if (contests && !taken.has(stake) && outranks(queue, entry.demand, other.demand)) return stake;
    }
    return undefined;
  }

  pass(): void {
    this.#index++;
  }

  /** Whether it, and every cohort above it short of the common one, is over its own quota. */
  #borrows(): boolean {
    for (const node of this.queue.path) {
      if (!this.#accounts.some(({ flavor, resource }) => node.account(flavor, resource).borrows))
        return false;
      if (node === this.theirs) break;
    }
    return true;
  }
}

/** The ways to look for victims, to be tried in order. */
export function searches(contest: Contest): { mayBorrow: boolean; candidates: Iterable<Victim> }[] {
  const { world, queue, usage, contested } = contest;
  if (world.fair) return [{ mayBorrow: true, candidates: byShare(contest, world.strategies) }];

  const others = sourcesOf(contest).filter((source) => !source.isHome && source.next);
  // The cohorts and queue in whose own quota it fits. What lies outside them is theirs to take back.
  const owned = queue.path.findIndex((node) => fitsWithin(usage, node));
  const owners = new Set(owned < 0 ? [] : queue.path.slice(owned));
  const mayNotBorrow = queue.spec.borrowsOver === undefined;
  const hasRoom = contested.every((account) => account.roomWithin(queue) > 0n);

  let order = [true, false];
  if (others.length === 0 || (mayNotBorrow && !hasRoom)) order = [true];
  else if (mayNotBorrow && !others.some(({ ours }) => owners.has(ours))) order = [false, true];
  return order.map((mayBorrow) => ({ mayBorrow, candidates: byPriority(contest, owners, mayBorrow) }));
}

function* byPriority(contest: Contest, owners: Set<QuotaNode>, mayBorrow: boolean): Iterable<Victim> {
  const { world, entry, queue } = contest;
  const spares = world.history.sparedBy(entry);
  const tierOf = (source: Source): number => (source.isHome ? 2 : Number(!owners.has(source.ours)));
  const reasonFor = (source: Source, { entry: { demand } }: Stake): PreemptionReason | undefined => {
    if (source.isHome) return 'InClusterQueue';
    if (owners.has(source.ours)) return 'InCohortReclamation';
    if (outranksToBorrow(queue, entry.demand, demand)) return 'InCohortReclaimWhileBorrowing';
    return mayBorrow ? undefined : 'InCohortReclamation';
  };
  const sources = sourcesOf(contest).filter(
    (each) => each.isHome || owners.has(each.ours) || !mayBorrow || queue.spec.borrowsOver !== undefined,
  );
  const compare = (a: Offer, b: Offer): number =>
    leavingFirst(a.stake, b.stake) || tierOf(a.source) - tierOf(b.source) || compareVictims(a.stake, b.stake);

  for (const { source, stake } of merged(sources, compare)) {
    const reason = reasonFor(source, stake);
    if (reason && !spares(stake.entry, reason)) yield { stake, reason };
  }
}

function* byShare(contest: Contest, strategies: readonly PreemptionStrategy[]): Iterable<Victim> {
  const { world, entry, queue, usage, contested } = contest;
  const spares = world.history.sparedBy(entry);
  const withinNominal = contested.every((account) => (usage.get(account) ?? 0n) <= account.roomWithin(queue));
  const reasonFor = (
    { source, stake }: Offer,
    strategy: PreemptionStrategy,
  ): PreemptionReason | undefined => {
    if (source.isHome) return 'InClusterQueue';
    if (withinNominal) return 'InCohortReclamation';
    return isFair(strategy, source, stake) ? 'InCohortFairSharing' : undefined;
  };
  const compare = (a: Offer, b: Offer): number => {
    const [one, other] = fork(a.source.queue, b.source.queue);
    return (
      compareShares(shareOf(other), shareOf(one)) ||
      leavingFirst(a.stake, b.stake) ||
      Number(a.source.isHome) - Number(b.source.isHome) ||
      compareVictims(a.stake, b.stake)
    );
  };

  for (const strategy of strategies) {
    const offers = merged(sourcesOf(contest), compare);
    for (;;) {
      // Shares are compared as they will be with the preemptor in.
      charge(queue, usage, 'planned', 1n);
      const { value: offer } = offers.next();
      const reason = offer && reasonFor(offer, strategy);
      charge(queue, usage, 'planned', -1n);
      if (!offer) break;
      if (reason && !spares(offer.stake.entry, reason)) yield { stake: offer.stake, reason };
    }
  }
}

function isFair(strategy: PreemptionStrategy, { ours, theirs }: Source, { queue, usage }: Stake): boolean {
  if (strategy === 'LessThanInitialShare') return compareShares(shareOf(ours), shareOf(theirs)) < 0;
  charge(queue, usage, 'planned', -1n);
  const fair = compareShares(shareOf(ours), shareOf(theirs)) <= 0;
  charge(queue, usage, 'planned', 1n);
  return fair;
}

interface Offer {
  source: Source;
  stake: Stake;
}

/** Each time, the best of what the sources have next. */
function* merged(sources: Source[], compare: (a: Offer, b: Offer) => number): Generator<Offer, undefined> {
  const live = new Set(sources);
  for (;;) {
    let best: Offer | undefined;
    for (const source of live) {
      const stake = source.next;
      if (!stake) live.delete(source);
      else if (!best || compare({ source, stake }, best) < 0) best = { source, stake };
    }
    if (!best) return undefined;
    best.source.pass();
    yield best;
  }
}

function sourcesOf(contest: Contest): Source[] {
  const { world, queue, contested } = contest;
  const queues = new Set(
    queue.reclaims ? contested.flatMap(({ root }) => [...world.ledger.borrowers.get(root)]) : [],
  );
  queues[queue.spec.withinQueue === 'Never' ? 'delete' : 'add'](queue);
  return [...queues].map((each) => new Source(contest, each));
}

/** The highest nodes above each of the two that are not above both. */
function fork(a: QuotaNode, b: QuotaNode): [QuotaNode, QuotaNode] {
  let depth = 1;
  while (depth < a.path.length && a.path.at(-depth) === b.path.at(-depth)) depth++;
  return [a.path.at(-depth) ?? a, b.path.at(-depth) ?? b];
}

function inVictimOrder({ ledger, localUsage }: World, queue: Queue): readonly Stake[] {
  const sorted = ledger.sortedStakes(queue, compareStakes);
  if (!localUsage.enabled || !queue.spec.byUsage) return sorted;
  const usageOf = ({ entry }: Stake): number => localUsage.of(entry.demand.localQueue);
  return sorted.toSorted((a, b) => leavingFirst(a, b) || usageOf(b) - usageOf(a));
}

function compareStakes(a: Stake, b: Stake): number {
  return leavingFirst(a, b) || compareVictims(a, b);
}

function leavingFirst(a: Stake, b: Stake): number {
  return Number(b.entry.leaving) - Number(a.entry.leaving);
}

/** The lowest priority first, and then the least work lost: a hold has not even started. */
function compareVictims({ entry: a }: Stake, { entry: b }: Stake): number {
  const startOf = ({ holding }: Entry): number => holding?.reservation.reservedAt ?? Number.MAX_SAFE_INTEGER;
  return (
    a.demand.priority - b.demand.priority ||
    startOf(b) - startOf(a) ||
    compareText(a.demand.uid, b.demand.uid)
  );
}
