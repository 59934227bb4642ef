import type { AdmissionCore } from '../../../admission/core.ts';
import { demandOf, type Surroundings } from '../../../admission/demands.ts';
import { type Liveness, type Verdict } from '../../../admission/lifecycle/facts.ts';
import { reservationOf } from '../../../admission/lifecycle/reservations.ts';
import {
  isCharged,
  isLeaving,
  isOver,
  queuedAt,
  whyNotQueued,
} from '../../../admission/lifecycle/standing.ts';
import type { Demand } from '../../../admission/model.ts';
import type { Workload } from '../../../api/kueue/kinds.ts';
import { is } from '../../../api/kueue/workload-state.ts';

export interface Entry extends Verdict {
  workload: Workload;
  standing: 'out' | 'in-line' | 'holding';
  demand: Demand;
  objection?: string;
  /** What the demand was worked out from. Empty once that is no longer all that it depends on. */
  basis: string;
}

const OVER_QUOTA = {
  reason: 'OverQuota',
  message: 'Another writer admitted it with quota that was already taken',
};

/**
 * Keeps the core in step with the stored Workloads, and holds each decision until a stored status shows it.
 * So quota that is promised is charged at once, however long its write takes and whatever comes of it.
 */
export class Ledger {
  readonly #core: AdmissionCore;
  readonly #around: Surroundings;
  readonly #entries = new Map<string, Entry>();

  constructor(core: AdmissionCore, around: Surroundings) {
    this.#core = core;
    this.#around = around;
  }

  get(uid = ''): Entry | undefined {
    return this.#entries.get(uid);
  }

  /** Has the demands of those that wait worked out again when they are next tracked, and returns them. */
  outdate(concerned: (entry: Entry) => boolean): Workload[] {
    const entries = [...this.#entries.values()].filter(
      (each) => each.standing !== 'holding' && concerned(each),
    );
    for (const entry of entries) entry.basis = '';
    return entries.map(({ workload }) => workload);
  }

  track(workload: Workload, liveness: Liveness, now: number): void {
    const charged = isCharged(workload, liveness, now);
    if (!charged && isOver(workload)) return this.forget(workload);
    const entry = this.#entryFor(workload);
    if (charged) return this.#hold(entry, isLeaving(workload, liveness, now));
    if (entry.reservation) return;

    entry.eviction = undefined;
    if (entry.objection) entry.waiting = { reason: 'Inadmissible', message: entry.objection };
    if (entry.objection || whyNotQueued(workload, liveness)) {
      entry.standing = 'out';
      this.#core.removeWorkload(entry.demand.uid);
    } else {
      if (entry.standing !== 'in-line') entry.waiting = undefined;
      entry.standing = 'in-line';
      this.#core.setWorkload(entry.demand);
    }
  }

  forget({ metadata }: Workload): void {
    if (metadata?.uid && this.#entries.delete(metadata.uid)) this.#core.removeWorkload(metadata.uid);
  }

  #entryFor(workload: Workload): Entry {
    const { uid = '', generation } = workload.metadata ?? {};
    const known = this.#entries.get(uid);
    const basis = JSON.stringify([
      generation,
      workload.status?.reclaimablePods,
      queuedAt(workload, this.#around.config),
    ]);
    // A write that is under way was planned from an older spec, and so will be refused.
    if (known && known.workload.metadata?.generation !== generation) known.reservation = undefined;
    if (known?.basis === basis || known?.reservation) return Object.assign(known, { workload });

    const { demand, objection } = demandOf(workload, this.#around);
    const entry: Entry = { standing: 'out', ...known, workload, demand, objection, basis };
    this.#entries.set(uid, entry);
    return entry;
  }

  #hold(entry: Entry, leaving: boolean): void {
    const { workload, demand } = entry;
    // A leader that has lost the Lease may still land a write that it sent before.
    const foreign = entry.standing === 'in-line' && !entry.reservation;
    entry.standing = 'holding';
    entry.reservation = entry.waiting = undefined;
    if (is(workload, 'Evicted')) entry.eviction = undefined;

    const charge = (): void =>
      this.#core.setWorkload(demand, {
        reservation: reservationOf(workload),
        admitted: is(workload, 'Admitted'),
        podsReady: is(workload, 'PodsReady'),
        leaving: leaving || entry.eviction !== undefined,
      });
    charge();
    if (!foreign || !this.#core.exceedsLimits(demand.uid)) return;
    entry.eviction = OVER_QUOTA;
    charge();
  }
}
