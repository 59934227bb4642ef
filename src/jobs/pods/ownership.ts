// Which Workload a pod belongs to. A name is never enough, since a tenant chooses it.
import type { Workload } from '../../api/kueue/kinds.ts';
import { ANNOTATION } from '../../api/kueue/names.ts';
import { workloadNameFor } from '../../api/kueue/workload-name.ts';
import { PODS, STATEFUL_SETS } from '../../kube/resources.ts';
import type { KubeObject, Pod } from '../../kube/types.ts';
import { prebuiltNameOf } from '../keys.ts';
import { controllerOf, type OwnerReference, refersTo } from '../workload.ts';
import { groupOf } from './marks.ts';

export function workloadNameOf(pod: Pod): string {
  return groupOf(pod) ?? prebuiltNameOf(pod) ?? workloadNameFor(PODS, pod.metadata);
}

/** Kueue once left the UID out of the name, and such Workloads are still about. */
export function workloadNamesOf({ metadata }: KubeObject): [current: string, older: string] {
  return [workloadNameFor(STATEFUL_SETS, metadata), workloadNameFor(STATEFUL_SETS, { name: metadata?.name })];
}

/** The plain pod that controls it. */
export function podBehind(workload: Workload): { name: string; uid: string } | undefined {
  const controller = controllerOf(workload);
  return controller && refersTo(controller, PODS) ? controller : undefined;
}

export function isStatefulSets({ metadata }: Workload): boolean {
  return metadata?.ownerReferences?.some((owner) => refersTo(owner, STATEFUL_SETS)) ?? false;
}

/** Whether a pod group or a StatefulSet has it already. */
export function isGroups(workload: Workload): boolean {
  if (controllerOf(workload)) return false;
  return isStatefulSets(workload) || ownersIn(workload).some((owner) => refersTo(owner, PODS));
}

export function isForGroup(workload: Workload, pods: readonly Pod[]): boolean {
  if (ownersIn(workload).length > 0) return isGroups(workload);
  return isMadeForGroup(workload) || pods.some(prebuiltNameOf);
}

export function isForPod(workload: Workload, pod: Pod): boolean {
  if (ownersIn(workload).length > 0) return podBehind(workload)?.uid === pod.metadata?.uid;
  return !isMadeForGroup(workload);
}

function isMadeForGroup({ metadata }: Workload): boolean {
  return metadata?.annotations?.[ANNOTATION.isGroupWorkload] === 'true';
}

function ownersIn({ metadata }: Workload): OwnerReference[] {
  return metadata?.ownerReferences ?? [];
}
