import { isSameJson } from '../../api/json.ts';
import type { Condition } from '../../api/common.ts';
import { timeText } from '../../api/conditions.ts';
import type { Workload } from '../../api/kueue/kinds.ts';
import type { WorkloadStatus } from '../../api/kueue/workload.ts';
import { conditionOf, type ConditionType, is } from '../../api/kueue/workload-state.ts';

export interface Cause {
  reason: string;
  message: string;
}

const MAX_MESSAGE_LENGTH = 4096;

/** A Workload whose status is being worked out. An edit that changes nothing leaves the very same object. */
export class Draft {
  workload: Workload;
  readonly now: number;
  /** The earliest deadline that has yet to pass. */
  wakeAt = Infinity;

  constructor(workload: Workload, now: number) {
    this.workload = workload;
    this.now = now;
  }

  get status(): WorkloadStatus {
    return this.workload.status ?? {};
  }

  is(type: ConditionType): boolean {
    return is(this.workload, type);
  }

  condition(type: ConditionType): Condition | undefined {
    return conditionOf(this.workload, type);
  }

  /** When the condition took its present status. */
  since(type: ConditionType): number {
    return Date.parse(this.condition(type)?.lastTransitionTime ?? '') || this.now;
  }

  /** If it has not, the Workload is looked at again then. */
  hasPassed(deadline: number): boolean {
    if (deadline > this.now) this.wakeAt = Math.min(this.wakeAt, deadline);
    return deadline <= this.now;
  }

  put<Field extends keyof WorkloadStatus>(field: Field, value: WorkloadStatus[Field]): void {
    if (isSameJson(this.status[field], value)) return;
    this.workload = { ...this.workload, status: { ...this.status, [field]: value } };
  }

  set(type: ConditionType, holds: boolean, cause: Cause): void {
    const before = this.condition(type);
    const status = holds ? 'True' : 'False';
    const [reason, message] = [cause.reason, cause.message.slice(0, MAX_MESSAGE_LENGTH)];
    if (before?.status === status && before.reason === reason && before.message === message) return;
    const lastTransitionTime = before?.status === status ? before.lastTransitionTime : timeText(this.now);
    const observedGeneration = this.workload.metadata?.generation;
    const after = { type, status, reason, message, observedGeneration, lastTransitionTime };
    const { conditions = [] } = this.status;
    this.put(
      'conditions',
      before ? conditions.with(conditions.indexOf(before), after) : [...conditions, after],
    );
  }

  unset(type: ConditionType): void {
    this.put(
      'conditions',
      this.status.conditions?.filter((each) => each.type !== type),
    );
  }
}
