import type { Backlog } from './backlog.ts';
import { compareEntries, type Entry, type Hold } from './entry.ts';
import { assignFlavors, planFor } from './flavors.ts';
import type { Queue } from './forest.ts';
import { amountsHeldBy } from './ledger.ts';
import type { Shape } from './line.ts';
import { isSame } from './maps.ts';
import type { Decision } from './model.ts';
import type { News } from './news.ts';
import { Misfit, type Plan, reservationOf } from './plan.ts';
import type { Reason } from './reasons.ts';
import type { Register } from './register.ts';
import { Tournament } from './tournament.ts';
import type { World } from './world.ts';

/**
 * The cycle. Preemptors whose victims may have gone come first. Then each ClusterQueue that changed nominates its
 * first workload that can start, parking those that cannot, and the tournament's winner is carried out.
 */
export class Scheduler {
  readonly #world: World;
  readonly #backlog: Backlog;
  readonly #news: News;
  readonly #register: Register;
  readonly #tournament: Tournament;
  /** The ledger's version when each queue's head was planned. */
  readonly #plannedAt = new WeakMap<Queue, number>();
  #decisions: Decision<Reason>[] = [];
  #now = 0;

  constructor(world: World, backlog: Backlog, news: News, register: Register) {
    this.#world = world;
    this.#backlog = backlog;
    this.#news = news;
    this.#register = register;
    this.#tournament = new Tournament(world.fair);
  }

  get hasWork(): boolean {
    if (this.#backlog.untold.size > 0) return true;
    if (this.#register.blocked) return false;
    const isPending = this.#news.holdsToCheck.size + this.#backlog.unsettled.size > 0;
    return isPending || !this.#news.isEmpty || this.#tournament.winner !== undefined;
  }

  cycle(now: number, budget: number): Decision<Reason>[] {
    this.#now = now;
    this.#decisions = [];
    this.#admit(budget);
    this.#explain(budget);
    return this.#decisions;
  }

  drop(queue: Queue): void {
    this.#backlog.drop(queue);
    this.#tournament.enter(queue, undefined);
  }

  #admit(budget: number): void {
    const { unsettled } = this.#backlog;
    let left = budget;
    while (!this.#register.blocked) {
      this.#news.spreadUrgent();
      if (this.#news.holdsToCheck.size + unsettled.size > 0) {
        if (left <= 0) return;
        left -= this.#news.holdsToCheck.size > 0 ? this.#checkHolds(left) : this.#nominateAll(left);
        continue;
      }
      const plan = this.#tournament.winner;
      if (!plan) {
        this.#news.spreadRest();
        if (unsettled.size === 0) return;
      } else if (this.#plannedAt.get(plan.queue) === this.#world.ledger.version) {
        this.#carryOut(plan);
      } else {
        unsettled.add(plan.queue);
      }
    }
  }

  /** Gives the number of workloads that it tried. */
  #nominateAll(budget: number): number {
    let tried = 0;
    for (const queue of this.#backlog.unsettled) {
      let plan: Plan | undefined;
      for (let shape; !plan && (shape = this.#nextIn(queue)); tried++) {
        if (tried >= budget) return tried;
        plan = this.#planOrPark(shape);
      }
      this.#backlog.unsettled.delete(queue);
      this.#plannedAt.set(queue, this.#world.ledger.version);
      this.#tournament.enter(queue, plan);
    }
    return tried;
  }

  #nextIn(queue: Queue): Shape | undefined {
    const front = queue.spec.strict ? this.#backlog.front(queue) : undefined;
    if (front?.reason?.kind === 'BehindHead' && !this.#isBehind(front)) this.#backlog.wake(front);
    return this.#backlog.next(queue);
  }

  #planOrPark(shape: Shape): Plan | undefined {
    const { queue } = shape.line;
    const result: Plan | Misfit | Reason =
      queue.spec.strict && this.#isBehind(shape)
        ? { kind: 'BehindHead', clusterQueue: queue.name }
        : planFor(this.#world, queue, shape.head);
    if ('choices' in result) return result;
    this.#backlog.park(shape, result);
    return undefined;
  }

  /** In a StrictFIFO queue: behind another LocalQueue's head, or behind a preemptor that has yet to start. */
  #isBehind(shape: Shape): boolean {
    const { queue } = shape.line;
    const preemptors = [...this.#world.ledger.holds.get(queue)];
    return (
      shape !== this.#backlog.front(queue) || preemptors.some((each) => compareEntries(each, shape.head) < 0)
    );
  }

  #carryOut(plan: Plan): void {
    if (plan.immediate) return this.#reserve(plan);
    const { entry, victims } = plan;
    const { uid: preemptor } = entry.demand;
    let evicts = false;
    for (const { stake, reason } of victims) {
      const victim = stake.entry;
      if (!victim.leaving) this.#world.history.record(entry, victim, reason);
      if (victim.holding && !victim.leaving) {
        this.#decisions.push({ kind: 'preempt', uid: victim.demand.uid, preemptor, reason });
        evicts = true;
      }
      this.#register.change(victim, () => {
        victim.doomed = victim.holding !== undefined;
        victim.hold = undefined;
      });
    }
    const hold = {
      reservation: reservationOf(plan, this.#now),
      victims: victims.map(({ stake }) => stake.entry),
    };
    this.#register.change(entry, () => (entry.hold = hold));
    // One that only waits for others to finish is still just short of quota, and that saves a write.
    if (evicts || entry.told?.kind !== 'NoFit') this.#backlog.untold.add(entry);
    else this.#backlog.untold.delete(entry);
    // A hold that it took over frees quota at once.
    if (hold.victims.some(({ holding }) => !holding)) this.#news.holdsToCheck.add(entry);
  }

  #reserve(plan: Plan): void {
    const { entry } = plan;
    const reservation = reservationOf(plan, this.#now);
    this.#register.change(entry, () => {
      entry.holding = { reservation, admitted: false, podsReady: false, leaving: false };
      entry.told = undefined;
    });
    const { localUsage } = this.#world;
    if (localUsage.enabled && plan.queue.spec.byUsage)
      localUsage.admit(entry.demand.localQueue, amountsHeldBy(entry));
    this.#decisions.push({ kind: 'reserve', uid: entry.demand.uid, reservation });
  }

  /** Those whose own victims are gone go first, so that no other preemptor takes what was freed for them. */
  #checkHolds(budget: number): number {
    const { holdsToCheck } = this.#news;
    const waits = ({ hold }: Entry): number => Number(hold?.victims.some(({ doomed }) => doomed) ?? false);
    const entries = [...holdsToCheck]
      .sort((a, b) => waits(a) - waits(b) || compareEntries(a, b))
      .slice(0, budget);
    for (const entry of entries) {
      if (this.#register.blocked) break;
      holdsToCheck.delete(entry);
      if (entry.hold) this.#checkHold(entry, entry.hold);
    }
    return entries.length;
  }

  /** It starts if it can, on any flavors. It keeps its hold while that still works, and else goes back in line. */
  #checkHold(entry: Entry, { reservation, victims }: Hold): void {
    const { ledger } = this.#world;
    const queue = ledger.stakeOf(entry)?.queue;
    if (!queue) return;
    const members = entry.demand.podSets.map((podSet, index) => ({
      podSet,
      count: reservation.podSets[index]?.count ?? podSet.count,
    }));
    ledger.withdraw(entry);
    const same = assignFlavors(this.#world, queue, entry, members, { evict: false, like: reservation });
    const best = isImmediate(same)
      ? same
      : assignFlavors(this.#world, queue, entry, members, { evict: false });
    ledger.enter(entry);

    if (isImmediate(best)) return this.#reserve(best);
    const renewed = same instanceof Misfit ? undefined : reservationOf(same, reservation.reservedAt);
    if (isSame(renewed, reservation)) return;
    // Its nodes may be others now. That is no news for those who wait, or preemptors could wake each other forever.
    if (renewed) {
      ledger.withdraw(entry);
      entry.hold = { reservation: renewed, victims };
      ledger.enter(entry);
    } else {
      this.#register.change(entry, () => (entry.hold = undefined));
    }
  }

  #explain(budget: number): void {
    const { untold } = this.#backlog;
    let left = budget;
    for (const entry of untold) {
      if (left-- <= 0) return;
      untold.delete(entry);
      const reason = this.#reasonFor(entry);
      if (!reason || isSame(reason, entry.told)) continue;
      entry.told = reason;
      this.#decisions.push({ kind: 'wait', uid: entry.demand.uid, reason });
    }
  }

  #reasonFor(entry: Entry): Reason | undefined {
    if (entry.holding) return undefined;
    if (entry.hold) return { kind: 'Preempting' };
    const shape = this.#backlog.shapeOf(entry);
    if (!shape) return entry.barred;
    if (!shape.parked) {
      (shape.untold ??= new Set()).add(entry);
      return this.#register.blocked && entry.told?.kind !== 'NoFit' ? { kind: 'OthersNotReady' } : undefined;
    }
    const { queue } = shape.line;
    return queue.spec.strict && entry !== shape.head
      ? { kind: 'BehindHead', clusterQueue: queue.name }
      : shape.reason;
  }
}

function isImmediate(result: Plan | Misfit): result is Plan & { immediate: true } {
  return !(result instanceof Misfit) && result.immediate;
}
