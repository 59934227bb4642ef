import { groupOf } from '../../../jobs/pods/marks.ts';
import { planFor } from '../../../jobs/pods/plan.ts';
import { parseQualifiedName, qualifiedName, subjectOf } from '../../../kube/objects.ts';
import type { QueueContext } from '../context.ts';
import type { PodClaims } from './claims.ts';
import { markHalfQueuedPods } from './half-queued.ts';
import { PodKeeper } from './keeper.ts';
import { Parties, partiesOfSet, partyOf, workloadKeyOf } from './parties.ts';
import { PodWrites } from './pod-writes.ts';

const WORKERS = 16;
/** Each look at a group takes in all its pods, so their events are gathered. */
const GATHER_MS = 50;
// A timer of over 24 days would fire at once.
const MAX_SLEEP_MS = 86_400_000;

/** It runs whatever `frameworks` lists, since pods that were queued before still need their gates and finalizers lifted. */
export function keepPods(context: QueueContext, claims: PodClaims): void {
  const { runner, workloads, owners } = context;
  const parties = new Parties(context);
  const writes = new PodWrites(runner.client, parties);
  const keeper = new PodKeeper(context, parties, writes, claims);
  const withoutWorkload = new Set<string>();
  markHalfQueuedPods(context, parties.sets);

  owners.add((workload) => {
    const party = parties.ownerOf(workload);
    return party && planFor(party).progress;
  }, runner.signal);

  const reconcile = async (key: string): Promise<void> => {
    const party = parties.get(key);
    if (party?.members.length && !party.workload) withoutWorkload.add(key);
    else withoutWorkload.delete(key);
    if (!party) return;
    // Here and not for each event, since a group's progress takes a look at all of its pods.
    if (party.workload) owners.changed(party.workloadKey);
    const dueAt = await keeper.reconcile(party);
    if (dueAt < Infinity) enqueue(key, Math.min(dueAt - Date.now(), MAX_SLEEP_MS));
  };
  const enqueue = runner.control('pods', reconcile, WORKERS);
  const inspect = runner.control('pod-finalizers', (key) =>
    writes.releaseIfStranded(parseQualifiedName(key)),
  );

  parties.pods.onChange(({ before, after }) => {
    for (const pod of [before, after]) if (pod) enqueue(partyOf(pod), groupOf(pod) ? GATHER_MS : 0);
    if (!before || after) return;
    // A plain pod that is gone has no party to reconcile.
    if (!groupOf(before)) owners.changed(workloadKeyOf(before));
    if (writes.mayBeStranded(before)) inspect(qualifiedName(before));
  });
  claims.onChange = (key) => {
    const pod = parties.pods.get(key);
    if (pod) enqueue(partyOf(pod), groupOf(pod) ? GATHER_MS : 0);
  };
  parties.sets.onChange(({ before, after }) => {
    for (const set of [before, after]) if (set) partiesOfSet(set).forEach((key) => enqueue(key));
  });
  workloads.onChange((change) => parties.concernedBy(subjectOf(change)).forEach((key) => enqueue(key)));
  context.workloadPriorityClasses.onChange(() => withoutWorkload.forEach((key) => enqueue(key)));
}
