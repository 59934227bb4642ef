// The time that an admitted Workload has for its pods to be ready, and to run.
import { timeText } from '../../api/conditions.ts';
import type { QueueConfig } from '../../api/kueue/config.ts';
import { deactivateFor } from './activation.ts';
import type { Draft } from './draft.ts';
import { evict, OUT_OF_TIME } from './eviction.ts';

type Readiness = NonNullable<QueueConfig['waitForPodsReady']>;

// Stored times are cut to the second, and no deadline may come early.
const CUT_MS = 999;

export function notePodsReady(draft: Draft, ready: boolean): void {
  const { status, reason } = draft.condition('PodsReady') ?? {};
  const admitted = draft.is('Admitted');
  const recovering = reason === 'WaitForRecovery';
  // A message that Kueue stored is not worth a write.
  const note = (holds: boolean, why: string, message: string): void => {
    if (why !== reason || holds !== (status === 'True'))
      draft.set('PodsReady', holds, { reason: why, message });
  };
  if (admitted && ready) {
    note(
      true,
      recovering || reason === 'Recovered' ? 'Recovered' : 'Started',
      'All pods are ready or have succeeded',
    );
  } else if (admitted && (recovering || status === 'True')) {
    note(false, 'WaitForRecovery', 'A pod is no longer ready');
  } else note(false, 'WaitForStart', 'Not all pods are ready or succeeded');
}

export function enforceReadiness(draft: Draft, readiness: Readiness): void {
  if (draft.is('PodsReady')) return;
  const recovering = draft.condition('PodsReady')?.reason === 'WaitForRecovery';
  const allowedMs = recovering ? readiness.recoveryTimeoutMs : readiness.timeoutMs;
  if (allowedMs === undefined) return;
  if (!draft.hasPassed(draft.since(recovering ? 'PodsReady' : 'Admitted') + CUT_MS + allowedMs)) return;

  const count = (draft.status.requeueState?.count ?? 0) + 1;
  if (count > (readiness.backoffLimitCount ?? Infinity)) {
    const message = 'exceeding the maximum number of re-queuing retries';
    return deactivateFor(draft, { reason: 'RequeuingLimitExceeded', message });
  }
  const backoffMs = Math.min(readiness.backoffBaseMs * 2 ** Math.min(count - 1, 32), readiness.backoffMaxMs);
  draft.put('requeueState', { count, requeueAt: timeText(draft.now + CUT_MS + backoffMs) });
  evict(draft, {
    reason: 'PodsReadyTimeout',
    message: `Exceeded the PodsReady timeout of ${allowedMs / 1000} s`,
    underlyingCause: recovering ? 'WaitForRecovery' : 'WaitForStart',
  });
}

export function enforceExecutionLimit(draft: Draft): void {
  const limit = draft.workload.spec?.maximumExecutionTimeSeconds;
  if (limit === undefined) return;
  const leftMs = (limit - (draft.status.accumulatedPastExecutionTimeSeconds ?? 0)) * 1000;
  if (draft.hasPassed(draft.since('Admitted') + CUT_MS + leftMs)) {
    deactivateFor(draft, { reason: OUT_OF_TIME, message: 'exceeding the maximum execution time' });
  }
}
