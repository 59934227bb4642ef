import type { Demand } from '../model.ts';
import type { Reason } from '../reasons.ts';
import { compareEntries, type Entry } from './entry.ts';
import type { Queue } from './forest.ts';
import { getOrAdd } from './maps.ts';
import { Ordered } from './ordered.ts';
import type { Account, Usage } from './quota.ts';

/**
 * Workloads that ask for the same. Only the first is ever tried: if it cannot start, neither can the others, who
 * have no better right to preempt. A StrictFIFO line is all one shape, whatever its workloads ask for.
 */
export class Shape {
  readonly line: Line;
  readonly key: string;
  readonly members = new Ordered(compareEntries);
  head: Entry;
  /** What it waits for. Undefined while it is awake. */
  parked: { needs: Usage; watches: readonly Account[]; rivals: readonly Queue[] } | undefined;
  reason: Reason | undefined;
  /** Members to be given the reason when it is next parked. */
  untold: Set<Entry> | undefined;

  constructor(line: Line, key: string, head: Entry) {
    this.line = line;
    this.key = key;
    this.head = head;
  }
}

const compareShapes = (a: Shape, b: Shape): number => compareEntries(a.head, b.head);

/** The pending workloads of a ClusterQueue or, where its LocalQueues take turns, of one of those. */
export class Line {
  readonly queue: Queue;
  readonly localQueue: string;
  readonly shapes = new Map<string, Shape>();
  readonly #awake = new Ordered(compareShapes);
  /** Parked shapes in line order, each with the amount that it needs of the account. */
  readonly #needing = new Map<Account, Ordered<Shape>>();
  /** The accounts that may have come within somebody's reach. */
  readonly #hopeful = new Set<Account>();

  constructor(queue: Queue, localQueue: string) {
    this.queue = queue;
    this.localQueue = localQueue;
  }

  /** The first shape that is awake, or whose need is now within its reach. The rest cost nothing. */
  next(reachOf: (account: Account, demand: Demand) => bigint): Shape | undefined {
    let first = this.#awake.first;
    for (const account of this.#hopeful) {
      const found = this.#firstWithinReach(account, reachOf);
      if (!found) this.#hopeful.delete(account);
      else if (!first || compareShapes(found, first) < 0) first = found;
    }
    return first;
  }

  /** Says whether anybody waits for it. */
  hope(root: Account): boolean {
    const account = this.queue.counterpart(root);
    if (!this.#needing.get(account)?.first) return false;
    this.#hopeful.add(account);
    return true;
  }

  list(shape: Shape): void {
    if (!shape.parked) return this.#awake.add(shape);
    for (const [account, amount] of shape.parked.needs) {
      getOrAdd(this.#needing, account, () => new Ordered(compareShapes)).add(shape, amount);
    }
  }

  /** A shape's head and what it waits for may change only while it is not listed. */
  unlist(shape: Shape): void {
    if (!shape.parked) return this.#awake.delete(shape);
    for (const account of shape.parked.needs.keys()) this.#needing.get(account)?.delete(shape);
  }

  /** Reach only falls along the line, so each shape that fails rules out all behind it that need more. */
  #firstWithinReach(
    account: Account,
    reachOf: (account: Account, demand: Demand) => bigint,
  ): Shape | undefined {
    const shapes = this.#needing.get(account);
    for (let shape = shapes?.first; shape;) {
      const reach = reachOf(account, shape.head.demand);
      if ((shape.parked?.needs.get(account) ?? 0n) <= reach) return shape;
      shape = shapes?.firstWithin(reach);
    }
    return undefined;
  }
}

export function shapeKeyOf({ podSets }: Demand): string {
  let key = '';
  for (const { name, count, minCount, quota, requests, ...choice } of podSets) {
    key += `\n${name} ${count} ${minCount}`;
    for (const [resource, amount] of quota) key += ` ${resource}=${amount}`;
    if (requests !== quota) for (const [resource, amount] of requests) key += ` ${resource}:${amount}`;
    key += JSON.stringify(choice);
  }
  return key;
}
