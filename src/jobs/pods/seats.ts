// Each pod that a Workload is charged for is a seat. No pod starts without one that is large enough.
import type { Workload } from '../../api/kueue/kinds.ts';
import type { PodSet } from '../../api/kueue/workload.ts';
import type { Pod } from '../../kube/types.ts';
import { STATEFUL_SET_INDEX } from './marks.ts';
import { type Member, type Party, podsIn } from './members.ts';
import { type Allowances, roleOf } from './roles.ts';

export interface Misfit {
  pod: Pod;
  message: string;
}

export interface Role {
  podSet: PodSet;
  members: Member[];
  /** How many of its pods have succeeded, including any that are gone by now. */
  done: number;
  /** How many more pods it could use. */
  missing: number;
  /** The waiting pods whose seat is free now. */
  seated: Pod[];
  surplus: Member[];
  misfits: Misfit[];
}

export interface Seating {
  roles: Role[];
  /** The Workload has no pod set for these, or was made before their StatefulSet had them. */
  strangers: Member[];
}

export function seatingOf(party: Party, workload: Workload): Seating {
  const { kind, members, allowances } = party;
  const podSets = workload.spec?.podSets ?? [];
  const byRole = new Map(podSets.map(({ name }): [string, Member[]] => [name, []]));
  const strangers: Member[] = [];
  for (const member of members) {
    const role = kind === 'group' ? roleOf(member.pod) : (podSets[0]?.name ?? '');
    const isAdded = kind === 'statefulset' && isBeyond(member, party, podSets[0]?.count);
    (isAdded ? strangers : (byRole.get(role) ?? strangers)).push(member);
  }
  return {
    roles: podSets.map((podSet) => seat(byRole.get(podSet.name) ?? [], podSet, workload, allowances)),
    strangers,
  };
}

/** It must not take the seat of a lower ordinal whose pod is being replaced, or that one would never come back. */
function isBeyond({ pod, state, starting }: Member, { firstOrdinal = 0 }: Party, count = 0): boolean {
  const ordinal = Number(pod.metadata?.labels?.[STATEFUL_SET_INDEX]);
  return state === 'waiting' && !starting && ordinal >= firstOrdinal + count;
}

function seat(members: Member[], podSet: PodSet, workload: Workload, allowances: Allowances): Role {
  const { name, count } = podSet;
  const { reclaimablePods, admission } = workload.status ?? {};
  const givenBack = reclaimablePods?.find((each) => each.name === name)?.count ?? 0;
  const done = Math.min(count, Math.max(givenBack, podsIn(members, 'done').length));
  const charged = admission?.podSetAssignments?.find((each) => each.name === name)?.count ?? count;
  const seats = Math.min(count - done, charged);

  const started = members.filter(({ state }) => state === 'started');
  const { fitting, misfits } = measure(members, podSet, workload, allowances);
  const candidates = [...started, ...fitting];
  // A pod that is leaving has lost its place, but its seat is free only once it is gone.
  const free = Math.max(0, seats - started.length - podsIn(members, 'leaving').length);
  return {
    podSet,
    members,
    done,
    missing: Math.max(0, seats - candidates.length),
    seated: fitting.slice(0, free).map(({ pod }) => pod),
    surplus: candidates.slice(seats),
    misfits,
  };
}

function measure(
  members: Member[],
  podSet: PodSet,
  workload: Workload,
  allowances: Allowances,
): { fitting: Member[]; misfits: Misfit[] } {
  const waiting = members.filter(({ state }) => state === 'waiting');
  const fitting: Member[] = [];
  const misfits: Misfit[] = [];
  if (waiting.length === 0) return { fitting, misfits };
  const excessOf = allowances.within(workload, podSet);
  for (const member of waiting.toSorted((a, b) => Number(b.starting) - Number(a.starting))) {
    const excess = excessOf(member.pod);
    const message = `It asks for more than pod set ${podSet.name} of its Workload: ${excess}`;
    if (excess) misfits.push({ pod: member.pod, message });
    else fitting.push(member);
  }
  return { fitting, misfits };
}
