import { setImmediate as nextTurn } from 'node:timers/promises';
import type { AdmissionCore } from '../../../admission/core.ts';
import { type Party, preemptionBy } from '../../../admission/lifecycle/preempted.ts';
import type { Decision } from '../../../admission/model.ts';
import { conditionReasonOf, describeReason, type Reason } from '../../../admission/reasons.ts';
import { messageOf } from '../../../kube/errors.ts';
import { qualifiedName, subjectOf } from '../../../kube/objects.ts';
import type { Enqueue } from '../../runner.ts';
import type { QueueContext } from '../context.ts';
import { chargedUntil, workloadOf } from '../started-pods.ts';
import { Ledger } from './ledger.ts';
import { livenessOf } from './liveness.ts';
import { followQueueObjects } from './queue-objects.ts';
import { watchSurroundings } from './surroundings.ts';
import { WorkloadWriter } from './writer.ts';

export type CycleObserver = (seconds: number, admitted: boolean) => void;

/** Workloads considered before the event loop gets a turn. */
const CYCLE_BUDGET = 200;
const RECONSIDER_AFTER_MS = 100;
const EVERYWHERE = '*';

/** Feeds the core, runs its cycles, and hands what it decides to the writer. No cycle waits for a write. */
export class Admitter {
  readonly #context: QueueContext;
  readonly #core: AdmissionCore;
  readonly #observe: CycleObserver;
  readonly #ledger: Ledger;
  readonly #writer: WorkloadWriter;
  readonly #cycle: Enqueue;
  /** Whether the core knows all that holds quota. Until then, it decides nothing. */
  #loaded = false;

  constructor(context: QueueContext, core: AdmissionCore, observe: CycleObserver) {
    const { runner, workloads, startedPods, owners } = context;
    this.#context = context;
    this.#core = core;
    this.#observe = observe;
    this.#cycle = runner.control('admission', () => this.#runCycle());
    const reconsider = runner.control('demands', (namespace) => this.#reconsider(namespace));
    const around = watchSurroundings(context, (namespace = EVERYWHERE) => {
      if (this.#loaded) reconsider(namespace, RECONSIDER_AFTER_MS);
    });
    this.#ledger = new Ledger(core, around);
    this.#writer = new WorkloadWriter({
      context,
      ledger: this.#ledger,
      track: (key) => this.#track(key),
      reconsider,
    });

    followQueueObjects(context, core, {
      wake: () => this.wake(),
      review: (workload) => this.#loaded && this.#writer.review(qualifiedName(workload)),
    });
    workloads.onChange((change) => {
      if (change.after) return this.#follow(qualifiedName(change.after));
      this.#ledger.forget(subjectOf(change));
      this.wake();
    });
    startedPods.onChange(({ before, after }) => {
      const [was, is] = [before, after].map((pod) => (pod ? chargedUntil(pod) : 0));
      if (was !== is) this.#follow(workloadOf(subjectOf({ before, after })));
    });
    owners.changed = (key) => this.#follow(key);
    this.#cycle('load');
  }

  wake(): void {
    if (this.#loaded && this.#core.hasWork) this.#cycle('cycle');
  }

  #follow(key: string): void {
    if (!this.#loaded) return;
    this.#track(key);
    this.#writer.review(key);
  }

  #track(key: string): void {
    const workload = this.#context.workloads.get(key);
    if (!workload) return;
    try {
      this.#ledger.track(workload, livenessOf(workload, this.#context), Date.now());
    } catch (error) {
      this.#context.runner.warn(workload, 'InvalidWorkload', `It cannot be read: ${messageOf(error)}`);
    }
    this.wake();
  }

  #reconsider(namespace: string): void {
    const waiting = this.#ledger.outdate(({ demand }) => [EVERYWHERE, demand.namespace].includes(namespace));
    for (const workload of waiting) this.#follow(qualifiedName(workload));
  }

  async #runCycle(): Promise<void> {
    // The events that have already arrived get in first, so that one cycle sees them all.
    await nextTurn();
    if (!this.#loaded) {
      this.#loaded = true;
      for (const workload of this.#context.workloads.list()) this.#follow(qualifiedName(workload));
    }
    if (!this.#core.hasWork) return;
    const startedAt = performance.now();
    const decisions = this.#core.cycle(Date.now(), CYCLE_BUDGET);
    const admitted = decisions.some(({ kind }) => kind === 'reserve');
    this.#observe((performance.now() - startedAt) / 1000, admitted);
    for (const decision of decisions) this.#carryOut(decision);
    this.wake();
  }

  #carryOut(decision: Decision<Reason>): void {
    const entry = this.#ledger.get(decision.uid);
    if (!entry) return;
    const key = qualifiedName(entry.workload);
    if (decision.kind === 'wait') {
      entry.waiting = {
        reason: conditionReasonOf(decision.reason),
        message: describeReason(decision.reason),
      };
      return this.#writer.explain(key);
    }
    if (decision.kind === 'reserve') entry.reservation = decision.reservation;
    else
      entry.eviction = preemptionBy(
        this.#partyTo(decision.preemptor),
        this.#partyTo(decision.uid),
        decision.reason,
      );
    this.#writer.review(key);
  }

  #partyTo(uid: string): Party {
    const { workload = {}, demand, reservation } = this.#ledger.get(uid) ?? {};
    const { spec } = this.#context.localQueues.get(demand?.localQueue ?? '') ?? {};
    const { clusterQueue = '' } = workload.status?.admission ?? reservation ?? spec ?? {};
    return { workload, path: [...this.#core.ancestorsOf(clusterQueue).toReversed(), clusterQueue] };
  }
}
