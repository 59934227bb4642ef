import type { Workload } from '../../api/kueue/kinds.ts';
import type { Pod } from '../../kube/types.ts';
import { hasEnded, hasFinalizer, hasGate, isDeleted, isServing, wasEvicted } from './marks.ts';
import type { Allowances } from './roles.ts';

/**
 * - `waiting`: behind its gate.
 * - `started`: let through, whether or not it has a node yet.
 * - `leaving`: deleted, but still on its node.
 * - `done`: it has succeeded, and its quota is no longer needed.
 * - `lost`: it has failed, or was deleted or evicted, and another may take its place.
 */
export type State = 'waiting' | 'started' | 'leaving' | 'done' | 'lost';

export interface Member {
  pod: Pod;
  state: State;
  /** A write that lets it through is under way, or its outcome is not known. */
  starting: boolean;
}

/** The pods that share one Workload. */
export interface Party {
  kind: 'pod' | 'group' | 'statefulset';
  allowances: Allowances;
  /** Oldest first. */
  members: readonly Member[];
  /** Absent if there is none, or only another's of the same name. */
  workload?: Workload;
  /** What a StatefulSet asks for. Absent once it is gone. */
  replicas?: number;
  /** That of a StatefulSet's first pod. */
  firstOrdinal?: number;
  /** Why its pods cannot be given what the admission asks for. */
  conflict?: string;
}

export function stateOf(pod: Pod, stillCharged: boolean): State {
  if (hasEnded(pod)) {
    // A deleted pod with no finalizer is about to vanish, whatever it exited with.
    const lasts = !isDeleted(pod) || hasFinalizer(pod);
    // Many a program exits with 0 when it is told to stop.
    const isThrough = pod.status?.phase === 'Succeeded' && !wasEvicted(pod) && !isServing(pod);
    return isThrough && lasts ? 'done' : 'lost';
  }
  if (isDeleted(pod)) return stillCharged ? 'leaving' : 'lost';
  return hasGate(pod) ? 'waiting' : 'started';
}

export function podsIn(members: readonly Member[], ...states: State[]): Pod[] {
  return members.filter(({ state }) => states.includes(state)).map(({ pod }) => pod);
}

export function isOut({ state, starting }: Member): boolean {
  return starting || state === 'started';
}

export function byAge({ metadata: a = {} }: Pod, { metadata: b = {} }: Pod): number {
  const [left, right] = [`${a.creationTimestamp}${a.name}`, `${b.creationTimestamp}${b.name}`];
  return left < right ? -1 : Number(left > right);
}

export function ownersOf(workload: Workload | undefined): Set<string | undefined> {
  return new Set(workload?.metadata?.ownerReferences?.map(({ uid }) => uid));
}
