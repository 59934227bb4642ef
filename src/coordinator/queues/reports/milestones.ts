// What one change of a Workload amounts to. One write can hold several steps.
import { isOver } from '../../../admission/lifecycle/standing.ts';
import type { Workload } from '../../../api/kueue/kinds.ts';
import { conditionOf, type ConditionType, is, mayRun } from '../../../api/kueue/workload-state.ts';

export type Milestone = { clusterQueue: string | undefined } & Step;

type Step =
  | { kind: 'created' | 'waiting' | 'reserved' | 'admitted' | 'ready' | 'preempted' | 'finished' }
  /** Its owner has to stop. */
  | { kind: 'stopped' }
  /** An evicted Workload has given its quota back. */
  | { kind: 'released'; reason: string }
  | { kind: 'evicted'; reason: string; cause: string; first: boolean; readySince: number | undefined };

export function milestonesOf(before: Workload | undefined, after: Workload): Milestone[] {
  const was = before ?? {};
  const became = (type: ConditionType): boolean => is(after, type) && !is(was, type);
  const clusterQueue = (after.status?.admission ?? was.status?.admission)?.clusterQueue;
  const steps: Step[] = [];

  if (!before) steps.push({ kind: 'created' });
  if (became('QuotaReserved')) steps.push({ kind: 'reserved' });
  if (became('Admitted')) steps.push({ kind: 'admitted' });
  if (became('PodsReady') && is(after, 'Admitted') && conditionOf(after, 'PodsReady')?.reason !== 'Recovered')
    steps.push({ kind: 'ready' });
  if (became('Preempted')) steps.push({ kind: 'preempted' });
  if (clusterQueue) steps.push(...evictionsBetween(was, after));
  if (mayRun(was) && !mayRun(after) && !isOver(after)) steps.push({ kind: 'stopped' });
  if (became('Finished')) steps.push({ kind: 'finished' });

  const evicted = conditionOf(after, 'Evicted');
  if (is(was, 'QuotaReserved') && !is(after, 'QuotaReserved')) {
    if (evicted?.status === 'True') steps.push({ kind: 'released', reason: evicted.reason ?? '' });
  } else if (hasNewReasonToWait(was, after)) steps.push({ kind: 'waiting' });
  return steps.map((step) => ({ ...step, clusterQueue }));
}

/** When the condition took its status, if it is true. */
export function trueSince(workload: Workload, type: ConditionType): number | undefined {
  const { status, lastTransitionTime = '' } = conditionOf(workload, type) ?? {};
  return status === 'True' ? Date.parse(lastTransitionTime) || undefined : undefined;
}

export function queuedSince(workload: Workload): number | undefined {
  return (
    trueSince(workload, 'Requeued') ?? (Date.parse(workload.metadata?.creationTimestamp ?? '') || undefined)
  );
}

export function secondsSince(time: number | undefined): number {
  return Math.max(0, Date.now() - (time ?? Infinity)) / 1000;
}

/** The condition has neither the underlying cause nor the count. */
function evictionsBetween(before: Workload, after: Workload): Step[] {
  const earlier = before.status?.schedulingStats?.evictions ?? [];
  return (after.status?.schedulingStats?.evictions ?? []).flatMap(({ reason, underlyingCause, count }) => {
    const same = earlier.find((each) => each.reason === reason && each.underlyingCause === underlyingCause);
    if (count <= (same?.count ?? 0)) return [];
    const readySince = trueSince(before, 'PodsReady');
    return { kind: 'evicted', reason, cause: underlyingCause, first: !same, readySince };
  });
}

function hasNewReasonToWait(before: Workload, after: Workload): boolean {
  const { status, reason, message } = conditionOf(after, 'QuotaReserved') ?? {};
  return (
    status === 'False' && reason !== 'OnHold' && message !== conditionOf(before, 'QuotaReserved')?.message
  );
}
