// Leaving the queue after an eviction or a deactivation, and coming back.
import type { ClusterQueue, LocalQueue } from '../../api/kueue/kinds.ts';
import type { Cause, Draft } from './draft.ts';
import { DEACTIVATED, evict, OUT_OF_TIME } from './eviction.ts';
import type { Facts } from './facts.ts';

/** The cause is stored first, since `spec.active` and the status cannot be written together. */
export function deactivateFor(draft: Draft, cause: Cause): void {
  draft.set('DeactivationTarget', true, cause);
}

export function keepOut(draft: Draft): void {
  const target = draft.condition('DeactivationTarget');
  const evictedForIt = draft.is('Evicted') && draft.condition('Evicted')?.reason?.startsWith(DEACTIVATED);
  // `Evicted` stays true for one that was reactivated and still waits, and then tells of the last time.
  const wasBack = draft.is('Requeued') && !draft.is('QuotaReserved');
  const message = `The workload is deactivated${target ? ` due to ${target.message}` : ''}`;
  if (target || !evictedForIt || wasBack)
    evict(draft, { reason: DEACTIVATED, message, underlyingCause: target?.reason });
  draft.unset('DeactivationTarget');
  draft.put('requeueState', undefined);
  if (draft.is('QuotaReserved')) return;
  const { reason = DEACTIVATED, message: why = message } = draft.condition('Evicted') ?? {};
  draft.set('Requeued', false, { reason, message: why });
}

export function requeueIfDue(draft: Draft, { localQueue, clusterQueue }: Facts): void {
  const { requeueAt, count } = draft.status.requeueState ?? {};
  if (requeueAt && !draft.hasPassed(Date.parse(requeueAt))) return;
  if (requeueAt) draft.put('requeueState', count === undefined ? undefined : { count });

  const { status, reason = '' } = draft.condition('Requeued') ?? {};
  if (status !== 'False') return;
  const requeue = (why: string, message: string): void =>
    draft.set('Requeued', true, { reason: why, message });
  // Whoever reactivates it means it to have its time again.
  if (reason.endsWith(OUT_OF_TIME)) draft.put('accumulatedPastExecutionTimeSeconds', undefined);
  if (reason.startsWith(DEACTIVATED)) requeue('Reactivated', 'The workload was reactivated');
  else if (reason === 'LocalQueueStopped') {
    if (isOpen(localQueue)) requeue('LocalQueueRestarted', 'The LocalQueue was restarted');
  } else if (reason === 'ClusterQueueStopped') {
    if (isOpen(clusterQueue)) requeue('ClusterQueueRestarted', 'The ClusterQueue was restarted');
  } else requeue('BackoffFinished', 'The workload has waited out its backoff');
}

export function isOpen(queue: LocalQueue | ClusterQueue | undefined): boolean {
  return (
    queue !== undefined && !queue.metadata?.deletionTimestamp && (queue.spec?.stopPolicy ?? 'None') === 'None'
  );
}
