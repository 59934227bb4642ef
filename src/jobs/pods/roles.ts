// The pods of a group that are alike for scheduling share a role, which is one pod set of its Workload.
import type { PodTemplate } from '../../api/kueue/fields.ts';
import type { Workload } from '../../api/kueue/kinds.ts';
import { ANNOTATION } from '../../api/kueue/names.ts';
import { roleHashOf } from '../../api/kueue/pod-shape.ts';
import type { PodSet } from '../../api/kueue/workload.ts';

type PodSpec = NonNullable<PodTemplate['spec']>;

/** Says what a pod asks for beyond it, in words, and nothing if the pod is within it. */
export type Allowance = (pod: PodTemplate) => string | undefined;

/** How much a pod asks for is the admission layer's to say. */
export interface Allowances {
  /** As much as this pod asks for. */
  like(pod: PodTemplate): Allowance;
  /** What one pod of the set is charged, or what `own` asks for where that is more. */
  within(workload: Workload, podSet: PodSet, own?: PodTemplate): Allowance;
}

export function specOf({ spec }: PodTemplate): PodSpec {
  return spec ?? { containers: [] };
}

/** Only a name, which the pod's author may have chosen. An `Allowance` tells whether the pod is fit for it. */
export function roleOf(pod: PodTemplate): string {
  return pod.metadata?.annotations?.[ANNOTATION.roleHash] ?? roleHashOf(specOf(pod));
}
