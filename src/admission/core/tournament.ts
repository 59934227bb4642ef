import { compareDemands, compareText } from './entry.ts';
import type { Queue } from './forest.ts';
import { getOrAdd } from './maps.ts';
import { Ordered } from './ordered.ts';
import type { Plan } from './plan.ts';
import { charge, fitsWithin, type QuotaNode } from './quota.ts';
import { compareShares, NO_SHARE, type Share, shareOf } from './shares.ts';

/** The best plan under a node, as it competes with those under the node's siblings. */
interface Seat {
  plan: Plan;
  borrowing: number;
  share: Share;
}

/** Picks the next admission among the ClusterQueues' heads. A change in one queue replays only its way up. */
export class Tournament {
  readonly #fair: boolean;
  readonly #seats = new Map<QuotaNode, Seat>();
  readonly #rounds = new WeakMap<QuotaNode, Ordered<Seat>>();
  /** Among the trees, which share nodes even though they share no quota. */
  readonly #final = new Ordered(compareSeats);

  constructor(fair: boolean) {
    this.#fair = fair;
  }

  get winner(): Plan | undefined {
    return this.#final.first?.plan;
  }

  headOf(queue: Queue): Plan | undefined {
    return this.#seats.get(queue)?.plan;
  }

  enter(queue: Queue, head: Plan | undefined): void {
    let plan = head;
    for (const node of queue.path) {
      const former = this.#seats.get(node);
      // Only under fair sharing does a seat depend on more than its plan.
      if (!this.#fair && former?.plan === plan) return;
      const { parent } = node;
      const round = parent ? getOrAdd(this.#rounds, parent, () => new Ordered(compareSeats)) : this.#final;
      if (former) round.delete(former);
      if (plan) {
        const seat = this.#seat(node, plan);
        this.#seats.set(node, seat);
        round.add(seat);
      } else {
        this.#seats.delete(node);
      }
      plan = round.first?.plan;
    }
  }

  #seat(node: QuotaNode, plan: Plan): Seat {
    const { queue, usage, height } = plan;
    if (!this.#fair || !node.parent) return { plan, borrowing: height, share: NO_SHARE };
    const borrowing = Number(!fitsWithin(usage, node));
    charge(queue, usage, 'planned', 1n);
    const share = shareOf(node);
    charge(queue, usage, 'planned', -1n);
    return { plan, borrowing, share };
  }
}

function compareSeats(a: Seat, b: Seat): number {
  return (
    a.borrowing - b.borrowing ||
    (a.share === b.share ? 0 : compareShares(a.share, b.share)) ||
    compareDemands(a.plan.demand, b.plan.demand) ||
    compareText(a.plan.queue.name, b.plan.queue.name)
  );
}
