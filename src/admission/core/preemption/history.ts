import type { PreemptionReason } from '../../model.ts';
import type { Entry } from '../entry.ts';
import { getOrAdd } from '../maps.ts';

/** Whether the preemptor took what is its own, rather than more to borrow. */
export const isByRight = (reason: PreemptionReason): boolean =>
  reason === 'InClusterQueue' || reason === 'InCohortReclamation';

/**
 * Who has preempted whom. Shares and borrowing can rank workloads in a circle, so the policies alone do not
 * make preemption end. Here no preemption may close a circle, except that one by right may undo a borrower's.
 * Every endless run of preemptions would repeat a circle, so there is none.
 */
export class History {
  /** For each victim, its preemptors and whether they acted by right. */
  readonly #preemptors = new Map<Entry, Map<Entry, boolean>>();
  readonly #victims = new Map<Entry, Set<Entry>>();

  wasPreempted(entry: Entry): boolean {
    return this.#preemptors.has(entry);
  }

  record(preemptor: Entry, victim: Entry, reason: PreemptionReason): void {
    const preemptors = getOrAdd(this.#preemptors, victim, () => new Map());
    preemptors.set(preemptor, preemptors.get(preemptor) === true || isByRight(reason));
    getOrAdd(this.#victims, preemptor, () => new Set()).add(victim);
  }

  /** A test of whom this workload must spare. */
  sparedBy(entry: Entry): (victim: Entry, reason: PreemptionReason) => boolean {
    if (!this.wasPreempted(entry)) return () => false;
    const [byRight, all] = [this.#above(entry, true), this.#above(entry, false)];
    return (victim, reason) => (isByRight(reason) ? byRight : all).has(victim);
  }

  /** Says whether anybody had to spare it. */
  forget(entry: Entry): boolean {
    for (const preemptor of this.#preemptors.get(entry)?.keys() ?? [])
      unlink(this.#victims, preemptor, entry);
    for (const victim of this.#victims.get(entry) ?? []) unlink(this.#preemptors, victim, entry);
    this.#preemptors.delete(entry);
    return this.#victims.delete(entry);
  }

  #above(entry: Entry, onlyByRight: boolean): Set<Entry> {
    const found = new Set([entry]);
    for (const victim of found) {
      for (const [preemptor, byRight] of this.#preemptors.get(victim) ?? []) {
        if (byRight || !onlyByRight) found.add(preemptor);
      }
    }
    return found;
  }
}

function unlink(links: Map<Entry, Map<Entry, boolean> | Set<Entry>>, from: Entry, to: Entry): void {
  const others = links.get(from);
  if (others?.delete(to) && others.size === 0) links.delete(from);
}
