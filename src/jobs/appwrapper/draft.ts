import type { AppWrapper, ComponentStatus, WrapperStatus } from '../../api/appwrapper.ts';
import type { Condition } from '../../api/common.ts';
import { withTransitionTimes } from '../../api/conditions.ts';
import { type Tolerance, toleranceOf } from './tolerance.ts';

type Type = 'QuotaReserved' | 'ResourcesDeployed' | 'PodsReady' | 'Unhealthy' | 'DeletingResources';
/** A component's `Succeeded` outlasts an object that is deleted on finishing. */
type ComponentType = 'ResourcesDeployed' | 'Succeeded';

interface Conditioned {
  conditions?: Condition[];
}

export function conditionIn(
  status: Conditioned | undefined,
  type: Type | ComponentType,
): Condition | undefined {
  return status?.conditions?.find((each) => each.type === type);
}

export function holds(status: Conditioned | undefined, type: Type | ComponentType): boolean {
  return conditionIn(status, type)?.status === 'True';
}

/** Whether its object may exist. */
export function mayExist(component: ComponentStatus): boolean {
  return (
    component.name !== '' && (conditionIn(component, 'ResourcesDeployed')?.status ?? 'False') !== 'False'
  );
}

/** The next status of an AppWrapper, while it is being worked out. */
export class Draft {
  readonly wrapper: AppWrapper;
  readonly status: WrapperStatus;
  readonly tolerance: Tolerance;
  /** The earliest deadline that has not passed. */
  wakeAt = Infinity;
  /** How the components that exist are to be deleted, if they are. */
  removal: 'graceful' | 'forceful' | undefined;
  readonly #now: number;

  constructor(wrapper: AppWrapper, now: number) {
    this.wrapper = wrapper;
    this.status = structuredClone(wrapper.status ?? {});
    this.tolerance = toleranceOf(wrapper).tolerance;
    this.#now = now;
  }

  get components(): ComponentStatus[] {
    return this.status.componentStatus ?? [];
  }

  holds(type: Type): boolean {
    return holds(this.status, type);
  }

  set(type: Type, value: boolean, reason: string, message = ''): void {
    this.#put(this.status, { type, status: value ? 'True' : 'False', reason, message });
  }

  /** Leaves one that does not hold as it is. */
  clear(type: Type, reason: string, message = ''): void {
    if (this.holds(type)) this.set(type, false, reason, message);
  }

  forget(type: Type): void {
    this.status.conditions = this.status.conditions?.filter((each) => each.type !== type);
  }

  mark(
    component: ComponentStatus,
    type: ComponentType,
    status: 'True' | 'False' | 'Unknown',
    reason: string,
  ): void {
    this.#put(component, { type, status, reason, message: '' });
  }

  /** Whether this long has passed since the condition changed. If not, the AppWrapper is looked at again then. */
  hasLasted(type: Type, ms: number): boolean {
    const deadline = Date.parse(conditionIn(this.status, type)?.lastTransitionTime ?? '') + ms;
    if (!(deadline > this.#now)) return true;
    this.wakeAt = Math.min(this.wakeAt, deadline);
    return false;
  }

  #put(holder: Conditioned, condition: Condition): void {
    const conditions = (holder.conditions ??= []);
    const index = conditions.findIndex(({ type }) => type === condition.type);
    const stamped = withTransitionTimes([condition], conditions, new Date(this.#now));
    conditions.splice(index < 0 ? conditions.length : index, 1, ...stamped);
  }
}
