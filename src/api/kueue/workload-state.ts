// What a Workload's spec and conditions say about where it stands.
import type { Condition } from '../common.ts';
import type { Workload } from './kinds.ts';

export type ConditionType =
  | 'QuotaReserved'
  | 'Admitted'
  | 'Evicted'
  | 'Preempted'
  | 'Requeued'
  | 'DeactivationTarget'
  | 'PodsReady'
  | 'Finished'
  | 'WaitingForReplacementPods';

export function conditionOf({ status }: Workload, type: ConditionType): Condition | undefined {
  return status?.conditions?.find((each) => each.type === type);
}

export function is(workload: Workload, type: ConditionType): boolean {
  return conditionOf(workload, type)?.status === 'True';
}

export function isActive({ spec }: Workload): boolean {
  return spec?.active !== false;
}

/** Whether its owner may have pods now. */
export function mayRun(workload: Workload): boolean {
  return (
    is(workload, 'Admitted') &&
    !is(workload, 'Evicted') &&
    !is(workload, 'Finished') &&
    !workload.metadata?.deletionTimestamp
  );
}

/** As `namespace/name`. */
export function localQueueOf({ metadata, spec }: Workload): string {
  return `${metadata?.namespace}/${spec?.queueName ?? ''}`;
}
