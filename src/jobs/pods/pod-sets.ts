// The Workload that waiting pods ask for. It is drawn from the pods, so defaults and injected containers count.
import { LABEL, MAIN_POD_SET } from '../../api/kueue/names.ts';
import { shapeOf } from '../../api/kueue/pod-shape.ts';
import type { PodSet } from '../../api/kueue/workload.ts';
import { nameOf } from '../../kube/objects.ts';
import type { Pod } from '../../kube/types.ts';
import { queueOf } from '../keys.ts';
import { isSameInEffect } from '../pod-sets.ts';
import { topologyRequestOf } from '../topology-annotations.ts';
import { STATEFUL_SET_INDEX, totalOf, wantsFastAdmission } from './marks.ts';
import { type Party, podsIn } from './members.ts';
import { type Allowances, roleOf, specOf } from './roles.ts';

const MAX_ROLES = 18;

/** Undefined while pods are still to come. Throws if they cannot make one Workload. */
export function podSetsOf({ kind, members, replicas, allowances }: Party): PodSet[] | undefined {
  const waiting = podsIn(members, 'waiting');
  const [first] = waiting;
  if (!first) return undefined;
  if (kind === 'pod') return [podSetLike(first, MAIN_POD_SET, 1)];
  if (kind === 'statefulset') {
    return replicas
      ? [podSetLike(largestOf(waiting, allowances), MAIN_POD_SET, replicas, STATEFUL_SET_INDEX)]
      : undefined;
  }

  const total = agreedTotal(first, waiting);
  if (wantsFastAdmission(first)) return [podSetLike(first, roleOf(first), total)];
  if (waiting.length < total) return undefined;
  const roles = new Map<string, Pod[]>();
  for (const pod of waiting.slice(0, total)) {
    const role = roleOf(pod);
    if (!roles.get(role)?.push(pod)) roles.set(role, [pod]);
  }
  if (roles.size > MAX_ROLES)
    throw new Error(`its pods have ${roles.size} roles, and ${MAX_ROLES} is the most`);
  return [...roles]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([role, pods]) => podSetLike(covering(role, pods, allowances), role, pods.length));
}

export function arePodSetsAlike(stored: readonly PodSet[], wanted: readonly PodSet[]): boolean {
  const outline = ({ name, count, template }: PodSet): unknown => [name, count, shapeOf(specOf(template))];
  return isSameInEffect(stored.map(outline), wanted.map(outline));
}

function podSetLike(
  pod: Pod,
  name: string,
  count: number,
  podIndexLabel: string = LABEL.podGroupPodIndex,
): PodSet {
  const topologyRequest = topologyRequestOf(pod.metadata, { podIndexLabel });
  return { name, count, template: { spec: pod.spec }, topologyRequest };
}

function agreedTotal(first: Pod, pods: readonly Pod[]): number {
  const total = totalOf(first);
  if (!total) throw new Error(`pod ${nameOf(first)} gives no total count`);
  for (const pod of pods) {
    const what = (totalOf(pod) !== total && 'total counts') || (queueOf(pod) !== queueOf(first) && 'queues');
    if (what) throw new Error(`pods ${nameOf(first)} and ${nameOf(pod)} have different ${what}`);
  }
  return total;
}

function largestOf(pods: readonly Pod[], allowances: Allowances): Pod {
  return pods.reduce((most, pod) => (allowances.like(most)(pod) ? pod : most));
}

/** A role's name proves nothing, so it is charged as the pod that asks for at least as much as any other. */
function covering(role: string, pods: readonly Pod[], allowances: Allowances): Pod {
  const largest = largestOf(pods, allowances);
  const other = pods.find(allowances.like(largest));
  if (!other) return largest;
  throw new Error(
    `pods ${nameOf(other)} and ${nameOf(largest)} share the role ${role} but not their requests`,
  );
}
