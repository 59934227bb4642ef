// What to do with the pods of one Workload. A pod cannot be suspended, so to stop one is to delete it.
import type { Workload } from '../../api/kueue/kinds.ts';
import { conditionOf, is, mayRun } from '../../api/kueue/workload-state.ts';
import type { Pod } from '../../kube/types.ts';
import type { Progress } from '../progress.ts';
import { EVICTED, hasEnded, hasFinalizer, isDeleted, isUnretriable, wasEvicted } from './marks.ts';
import { isOut, type Member, ownersOf, type Party, podsIn } from './members.ts';
import { progressOf } from './progress.ts';
import { roleOf } from './roles.ts';
import { type Misfit, type Role, type Seating, seatingOf } from './seats.ts';

export interface Cause {
  reason: string;
  message: string;
}

export interface Plan {
  /** Absent with no Workload. */
  progress?: Progress;
  /** The pods that the Workload has a place for, and that must be among its owners. */
  joining: Pod[];
  start: { pod: Pod; podSet: string }[];
  stop?: { pods: Pod[]; cause: Cause };
  /** To be deleted, having never had a place. */
  surplus: Pod[];
  /** To lose the finalizer. */
  release: Pod[];
  /** They stay gated. */
  misfits: Misfit[];
}

const NOTHING = { joining: [], start: [], surplus: [], release: [], misfits: [] };

export function planFor(whole: Party): Plan {
  const { workload } = whole;
  const owners = ownersOf(workload);
  const isOwner = ({ pod }: Member): boolean => owners.has(pod.metadata?.uid);
  // What an earlier group of the same name left behind says nothing about this one.
  const isPast = (member: Member): boolean =>
    !isOwner(member) && member.state !== 'waiting' && member.state !== 'started' && !isHolding(member, whole);
  const party = { ...whole, members: whole.members.filter((member) => !isPast(member)) };

  const plan = workload ? planUnder(workload, party, isOwner) : planWithout(party);
  const past = whole.members.filter(isPast).map(({ pod }) => pod);
  return { ...plan, release: [...plan.release, ...past].filter(hasFinalizer) };
}

function isHolding({ state }: Member, { workload }: Party): boolean {
  return state === 'leaving' && workload !== undefined;
}

function planWithout({ members }: Party): Plan {
  return { ...NOTHING, stop: stopping(members.filter(isOut), 'NoMatchingWorkload', 'It has no Workload') };
}

function planUnder(workload: Workload, party: Party, isOwner: (member: Member) => boolean): Plan {
  const { kind, members } = party;
  const seating = seatingOf(party, workload);
  const progress = progressOf(party, workload, seating);
  const over = podsIn(members, 'leaving', 'done', 'lost');

  if (is(workload, 'Finished')) {
    // A StatefulSet's pods would wait for this Workload for ever, whereas their successors get a new one.
    const doomed = members.filter(
      (each) => isOut(each) || (kind === 'statefulset' && each.state === 'waiting'),
    );
    const release = [...over, ...podsIn(members.filter(isOwner), 'waiting')];
    return {
      ...NOTHING,
      progress,
      release,
      stop: stopping(doomed, 'NotAdmitted', 'Its Workload is finished'),
    };
  }
  if (workload.metadata?.deletionTimestamp) {
    const ends = (each: Member): boolean =>
      kind !== 'statefulset' && each.state === 'waiting' && isOwner(each);
    const doomed = members.filter((each) => isOut(each) || ends(each));
    // Were the Workload to go first, its waiting pods would just get another.
    const active = progress.active || doomed.length > 0;
    const stop = stopping(doomed, 'WorkloadDeleted', 'Its Workload was deleted');
    return { ...NOTHING, progress: { ...progress, active }, release: over, stop };
  }

  const { roles } = seating;
  const { surplus, misfits } = unseated(party, seating);
  const left = new Set([...surplus, ...misfits.map(({ pod }) => pod)]);
  const joining = podsIn(members, 'waiting', 'started').filter((pod) => !left.has(pod));
  const runs = mayRun(workload) && !progress.finished && !progress.onHold;
  return {
    progress,
    joining: kind === 'statefulset' ? [] : joining,
    start: runs
      ? roles.flatMap(({ seated, podSet }) => seated.map((pod) => ({ pod, podSet: podSet.name })))
      : [],
    stop: mayRun(workload)
      ? undefined
      : { pods: members.filter(isOut).map(({ pod }) => pod), cause: whyNot(workload) },
    surplus,
    release: [...surplus, ...releasable(party, seating, progress)],
    misfits,
  };
}

function stopping(members: readonly Member[], reason: string, message: string): Plan['stop'] {
  return { pods: members.map(({ pod }) => pod), cause: { reason, message } };
}

function whyNot(workload: Workload): Cause {
  const { status, reason, message = '' } = conditionOf(workload, 'Evicted') ?? {};
  return status === 'True'
    ? { reason: `${EVICTED}DueTo${reason}`, message }
    : { reason: 'NotAdmitted', message: 'Its Workload is not admitted' };
}

function unseated({ kind }: Party, { roles, strangers }: Seating): Pick<Plan, 'surplus' | 'misfits'> {
  const isFull = roles.every(({ missing }) => missing === 0);
  const waitingStrangers = podsIn(strangers, 'waiting');
  const extra = [
    ...roles.flatMap((role) => role.surplus),
    ...strangers.filter(({ state }) => state === 'started'),
  ];
  const misfits = roles.flatMap((role) => role.misfits);
  if (kind === 'statefulset') {
    // Its controller would replace a deleted pod at once.
    const message = 'Its StatefulSet was admitted with fewer replicas. Scale it to 0 first';
    const waiting = [...podsIn(extra, 'waiting'), ...waitingStrangers].map((pod) => ({ pod, message }));
    return { surplus: podsIn(extra, 'started'), misfits: [...misfits, ...waiting] };
  }
  const surplus = extra.map(({ pod }) => pod);
  if (isFull) return { surplus: [...surplus, ...waitingStrangers], misfits };
  const unknown = waitingStrangers.map((pod) => ({
    pod,
    message: `Its Workload has no pod set for its role ${roleOf(pod)}`,
  }));
  return { surplus, misfits: [...misfits, ...unknown] };
}

/** The finalizer keeps a pod until the Workload has its result, and keeps the Workload until the pod is replaced. */
function releasable({ kind, members }: Party, { roles, strangers }: Seating, { finished }: Progress): Pod[] {
  const pods = members.map(({ pod }) => pod);
  if (kind === 'statefulset') return podsIn(members, 'leaving', 'lost');
  if (kind === 'pod') return pods.filter((pod) => isDeleted(pod) && !hasEnded(pod));
  if (finished) return [];
  const isAbandoned = pods.every((pod) => isDeleted(pod) && !wasEvicted(pod));
  return isAbandoned
    ? pods
    : [...roles.flatMap(noLongerAwaited), ...podsIn(strangers, 'leaving', 'done', 'lost')];
}

function noLongerAwaited({ members, missing }: Role): Pod[] {
  const gone = podsIn(members, 'leaving', 'lost').filter((pod) => hasFinalizer(pod) && !isUnretriable(pod));
  const awaited = gone.filter((pod) => !isDeleted(pod) || wasEvicted(pod));
  const kept = new Set(awaited.toReversed().slice(0, missing));
  return gone.filter((pod) => !kept.has(pod));
}
