// The Workload of a pod, a group or a StatefulSet, and what may change in it later.
import type { Workload } from '../../api/kueue/kinds.ts';
import { ANNOTATION, FINALIZER } from '../../api/kueue/names.ts';
import type { PodSet } from '../../api/kueue/workload.ts';
import { is } from '../../api/kueue/workload-state.ts';
import { nameOf, ownedBy } from '../../kube/objects.ts';
import { PODS, STATEFUL_SETS } from '../../kube/resources.ts';
import type { KubeObject, Pod } from '../../kube/types.ts';
import { admissionGatesOf, executionLimitOf, queueOf } from '../keys.ts';
import { controlledBy, type OwnerReference, type Priority, workloadFor } from '../workload.ts';
import { ownersOf, type Party, podsIn } from './members.ts';
import { arePodSetsAlike } from './pod-sets.ts';

export interface Order {
  name: string;
  /** The StatefulSet, or else the oldest pod. Its labels speak for all. */
  leader: KubeObject;
  podSets: PodSet[];
  priority: Priority;
}

export function workloadOf(party: Party, order: Order, labelKeysToCopy: readonly string[]): Workload {
  const { name, leader, podSets, priority } = order;
  const isSet = party.kind === 'statefulset';
  const workload = workloadFor(isSet ? STATEFUL_SETS : PODS, leader, podSets, priority, labelKeysToCopy);
  if (party.kind === 'pod') return workload;
  const annotations = {
    ...workload.metadata?.annotations,
    [ANNOTATION.isGroupWorkload]: 'true',
    ...(isSet && {
      [ANNOTATION.jobOwnerGvk]: 'apps/v1, Kind=StatefulSet',
      [ANNOTATION.jobOwnerName]: nameOf(leader),
    }),
  };
  // Kueue, if it comes back, deletes the pods of a group whose Workload has a controller.
  const ownerReferences = isSet
    ? [ownedBy({ ...leader, apiVersion: 'apps/v1', kind: STATEFUL_SETS.kind })]
    : podsIn(party.members, 'waiting').map(referenceTo);
  return { ...workload, metadata: { ...workload.metadata, name, annotations, ownerReferences } };
}

/** The metadata by which these pods own the Workload, unless they do already. A prebuilt one may lack the finalizer. */
export function claimOn(workload: Workload, kind: Party['kind'], pods: readonly Pod[]): Workload['metadata'] {
  const known = ownersOf(workload);
  const added = pods
    .filter((pod) => !known.has(pod.metadata?.uid))
    .map((pod) => (kind === 'pod' ? controlledBy(PODS, pod) : referenceTo(pod)));
  if (added.length === 0) return undefined;
  const { ownerReferences = [], finalizers = [] } = workload.metadata ?? {};
  return {
    ownerReferences: [...ownerReferences, ...added],
    finalizers: [...new Set([...finalizers, FINALIZER.inUse])],
    annotations: kind === 'pod' ? undefined : { [ANNOTATION.isGroupWorkload]: 'true' },
  };
}

/** What has changed of the terms that are fixed while the Workload holds quota. A null removes a field. */
export function newTerms(
  workload: Workload,
  leader: KubeObject,
  podSets: PodSet[] | undefined,
): object | undefined {
  if (is(workload, 'QuotaReserved')) return undefined;
  const { queueName, maximumExecutionTimeSeconds, podSets: stored = [] } = workload.spec ?? {};
  const [queue, limit] = [queueOf(leader), executionLimitOf(leader)];
  const terms = {
    ...(podSets && !arePodSetsAlike(stored, podSets) && { podSets }),
    ...(queue !== undefined && queue !== queueName && { queueName: queue }),
    ...(limit !== maximumExecutionTimeSeconds && { maximumExecutionTimeSeconds: limit ?? null }),
  };
  return Object.keys(terms).length > 0 ? terms : undefined;
}

/** The Workload's admission gates that any of these still has, unless that is all of them. */
export function gatesLeft(workload: Workload, holders: readonly KubeObject[]): string[] | undefined {
  const gates = admissionGatesOf(workload);
  const left = gates.filter((gate) => holders.some((holder) => admissionGatesOf(holder).includes(gate)));
  return left.length < gates.length ? left : undefined;
}

function referenceTo({ metadata }: Pod): OwnerReference {
  return ownedBy({ apiVersion: 'v1', kind: PODS.kind, metadata });
}
