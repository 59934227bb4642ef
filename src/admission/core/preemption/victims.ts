import type { Gauge, Placement, PodsToPlace } from '../../model.ts';
import type { Entry } from '../entry.ts';
import type { Queue } from '../forest.ts';
import type { Stake } from '../ledger.ts';
import { charge, fitsWithin, isSpare, type Usage } from '../quota.ts';
import type { World } from '../world.ts';
import { approachesByPriority } from './by-priority.ts';
import { approachesByShare } from './by-share.ts';
import type { Contest, Victim } from './candidates.ts';

/** What a workload asks of quota and nodes, once it has flavors. */
export interface Bid {
  entry: Entry;
  queue: Queue;
  usage: Usage;
  sets: readonly PodsToPlace[];
}

export interface Room {
  victims: readonly Victim[];
  placed: ReadonlyMap<string, Placement>;
}

export const NOTHING_PLACED: ReadonlyMap<string, Placement> = new Map();

/** The room that the preemptions under way will leave, if it is enough. */
export function roomToCome(world: World, bid: Bid): Room | undefined {
  const trial = new Trial(world, bid);
  return trial.fits() ? trial.room : undefined;
}

/** Victims with whom gone the workload has its quota and its nodes, and none of whom could stay. */
export function findVictims(world: World, bid: Bid, spared?: ReadonlySet<Queue>): Room | undefined {
  const room = search(world, bid, spared, []);
  if (!room?.victims.some(({ stake }) => !stake.entry.leaving)) return room;
  // It has the right to evict. But whoever is leaving anyway, in any queue, may make that needless.
  const leavers = [...world.ledger.leavers.get(bid.queue.root)];
  return leavers.length === 0 ? room : search(world, bid, spared, leavers);
}

function search(
  world: World,
  bid: Bid,
  spared: Contest['spared'],
  leavers: readonly Stake[],
): Room | undefined {
  const trial = new Trial(world, bid);
  try {
    const onNodes = bid.sets.flatMap(({ flavor, shortOf }) => shortOf ?? flavor.metadata?.name);
    const contested = [...bid.usage]
      .filter(([account, amount]) => amount > account.spare || onNodes.includes(account.flavor))
      .map(([account]) => account);
    trial.take(leavers.map((stake) => ({ stake, reason: 'InClusterQueue' })));
    const without = leavers.length > 0 && trial.mayFit() ? trial.minimal() : undefined;
    if (without) return without;

    const contest: Contest = { world, ...bid, contested, spared, taken: trial.taken };
    for (const { mayBorrow, victims } of (world.fair ? approachesByShare : approachesByPriority)(contest)) {
      trial.mayBorrow = mayBorrow;
      const room = trial.takeUntilFit(victims);
      if (room) return room;
      trial.restore(trial.victims.slice(leavers.length));
    }
    return undefined;
  } finally {
    trial.restore(trial.victims);
  }
}

/** Takes workloads out of the planned book for a moment, to see what would fit. */
class Trial {
  mayBorrow = true;
  readonly taken = new Map<Stake, Victim>();
  readonly #world: World;
  readonly #bid: Bid;
  #placed = NOTHING_PLACED;
  #gauge: Gauge | undefined;

  constructor(world: World, bid: Bid) {
    this.#world = world;
    this.#bid = bid;
  }

  get victims(): Victim[] {
    return [...this.taken.values()];
  }

  /** As of the last time that it fitted. */
  get room(): Room {
    return { victims: this.victims, placed: this.#placed };
  }

  take(victims: readonly Victim[]): void {
    for (const victim of victims) {
      this.#suppose(victim.stake, true);
      this.taken.set(victim.stake, victim);
    }
  }

  restore(victims: readonly Victim[]): void {
    for (const { stake } of victims) {
      this.#suppose(stake, false);
      this.taken.delete(stake);
    }
  }

  fits(): boolean {
    return this.#hasQuota() && this.#hasNodes();
  }

  mayFit(): boolean {
    const { sets } = this.#bid;
    if (this.#gauge?.mayFit() === false || !this.#hasQuota()) return false;
    if (sets.length > 0) this.#gauge ??= this.#world.placer.gauge?.(sets, this.#offNodes());
    return this.#gauge?.mayFit() ?? true;
  }

  /** Placing is dear, so it is tried after 1, 2, 4, ... victims more. */
  takeUntilFit(candidates: Iterable<Victim>): Room | undefined {
    let [untried, stride] = [0, 1];
    for (const victim of candidates) {
      this.take([victim]);
      if (!this.mayFit() || ++untried < stride) continue;
      const room = this.minimal();
      if (room) return room;
      [untried, stride] = [0, stride * 2];
    }
    return untried > 0 ? this.minimal() : undefined;
  }

  /**
   * Puts back as many as can stay, preferring those taken last, or none if the pods have no nodes even so. Unless
   * the gauge misleads, the placer is asked once, and hears only of those who have to go.
   */
  minimal(): Room | undefined {
    const { victims } = this;
    const latestFirst = victims.toReversed();
    const reprieved = latestFirst.filter((victim) => this.#putBack([victim], () => this.mayFit()));
    if (this.#hasNodes()) return this.room;

    this.take(reprieved);
    this.taken.clear();
    for (const victim of victims) this.taken.set(victim.stake, victim);
    if (reprieved.length === 0 || !this.#hasNodes()) return undefined;
    this.#reprieve(latestFirst);
    return this.room;
  }

  #reprieve(victims: readonly Victim[]): void {
    if (this.#putBack(victims, () => this.mayFit() && this.#hasNodes()) || victims.length < 2) return;
    const half = victims.length >> 1;
    this.#reprieve(victims.slice(0, half));
    this.#reprieve(victims.slice(half));
  }

  /** All of them or none. */
  #putBack(victims: readonly Victim[], stillFits: () => boolean): boolean {
    this.restore(victims);
    if (this.taken.size > 0 && stillFits()) return true;
    this.take(victims);
    return false;
  }

  #suppose({ queue, usage, entry }: Stake, isGone: boolean): void {
    const { uid } = entry.demand;
    charge(queue, usage, 'planned', isGone ? -1n : 1n);
    if (this.#gauge && !this.#world.ledger.absent.has(uid)) this.#gauge.suppose(uid, isGone);
  }

  #hasQuota(): boolean {
    const { usage, queue } = this.#bid;
    return isSpare(usage) && (this.mayBorrow || fitsWithin(usage, queue));
  }

  #hasNodes(): boolean {
    if (this.#bid.sets.length === 0) return true;
    const result = this.#world.placer.place(this.#bid.sets, this.#offNodes());
    if ('placed' in result) this.#placed = result.placed;
    return 'placed' in result;
  }

  #offNodes(): Set<string> {
    const { vacating, absent } = this.#world.ledger;
    const uids = new Set([...vacating, ...absent]);
    for (const { entry } of this.taken.keys()) uids.add(entry.demand.uid);
    return uids;
  }
}
