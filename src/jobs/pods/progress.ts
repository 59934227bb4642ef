import type { Condition } from '../../api/common.ts';
import type { Workload } from '../../api/kueue/kinds.ts';
import { conditionOf, is } from '../../api/kueue/workload-state.ts';
import { isReady } from '../../kube/objects.ts';
import type { Progress } from '../progress.ts';
import { hasEnded, isDeleted, isServing, isUnretriable, wantsFastAdmission } from './marks.ts';
import { isOut, type Party, podsIn } from './members.ts';
import type { Role, Seating } from './seats.ts';

const WAITING = 'WaitingForReplacementPods';

export function progressOf(party: Party, workload: Workload, { roles }: Seating): Progress {
  const { kind, members, replicas } = party;
  const ready = podsIn(members, 'started').filter(isReady).length;
  const needed = Math.min(replicas ?? Infinity, sum(roles, seatsIn));
  // It must not be admitted for a count that it no longer has.
  const isResized =
    replicas !== undefined && replicas !== sum(roles, seatsIn) && !is(workload, 'QuotaReserved');
  const lacksPods = kind === 'group' && isShort(party, roles);
  return {
    active: members.some((member) => isOut(member) || member.state === 'leaving'),
    podsReady: ready > 0 && ready >= needed,
    finished: endOf(party, roles),
    reclaimable: kind === 'group' ? new Map(roles.map(({ podSet, done }) => [podSet.name, done])) : undefined,
    onHold: replicas === 0 || isResized,
    conditions:
      lacksPods || conditionOf(workload, WAITING) ? [replacementCondition(workload, lacksPods)] : [],
  };
}

function endOf({ kind, members, replicas, conflict }: Party, roles: readonly Role[]): Progress['finished'] {
  if (conflict) return { reason: 'FailedToStart', message: conflict };
  if (kind === 'statefulset') {
    return replicas === undefined
      ? { reason: 'OwnerNotFound', message: 'Its StatefulSet is gone' }
      : undefined;
  }
  const [first] = members;
  if (!first) return { reason: 'OwnerNotFound', message: 'Its pods are gone' };
  if (kind === 'pod') {
    const { status } = first.pod;
    if (hasEnded(first.pod)) {
      return {
        reason: status?.phase === 'Succeeded' ? 'Succeeded' : 'Failed',
        message: status?.message ?? '',
      };
    }
    return isDeleted(first.pod) ? { reason: 'OwnerNotFound', message: 'Its pod was deleted' } : undefined;
  }

  if (isServing(first.pod)) return undefined;
  const done = sum(roles, (role) => role.done);
  const toGo = sum(roles, seatsIn);
  const message = `Pods succeeded: ${done}/${done + toGo}.`;
  if (toGo === 0) return { reason: 'Succeeded', message };
  const givenUp =
    members.some(({ pod }) => isUnretriable(pod)) &&
    podsIn(members, 'waiting', 'started', 'leaving').length === 0;
  return givenUp ? { reason: 'Failed', message } : undefined;
}

/** Under fast admission the pods come one after another, so a single one is enough. */
function isShort({ members }: Party, roles: readonly Role[]): boolean {
  return members.some(({ pod }) => wantsFastAdmission(pod))
    ? podsIn(members, 'waiting', 'started', 'done').length === 0
    : roles.some(({ missing }) => missing > 0);
}

function replacementCondition(workload: Workload, lacksPods: boolean): Condition {
  if (!lacksPods)
    return { type: WAITING, status: 'False', reason: 'PodsReady', message: 'No pod is missing' };
  const eviction = is(workload, 'Evicted') ? conditionOf(workload, 'Evicted') : undefined;
  const { reason, message } = eviction ?? { reason: 'PodsFailed', message: 'Some pods must be replaced' };
  return { type: WAITING, status: 'True', reason, message };
}

function seatsIn({ podSet, done }: Role): number {
  return podSet.count - done;
}

function sum(roles: readonly Role[], countOf: (role: Role) => number): number {
  return roles.reduce((total, role) => total + countOf(role), 0);
}
