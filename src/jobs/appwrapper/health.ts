// How a deployed AppWrapper is doing.
import { abridged } from '../../api/abridged.ts';
import type { ComponentStatus } from '../../api/appwrapper.ts';
import { conditionIn, type Draft, holds } from './draft.ts';
import { podCount } from './pod-sets.ts';
import type { Problem, SeenPod, Sighting } from './sighting.ts';

export const OVER_ADMISSION = 'ExceedsAdmission';
const MAX_NODES_NAMED = 5;

export interface Trouble extends Problem {
  /** `move` is a reset that uses no retry. */
  remedy: 'reset' | 'move' | 'fail';
}

const isLive = ({ phase }: SeenPod): boolean => phase !== 'Succeeded' && phase !== 'Failed';
const describe = ({ kind, name }: ComponentStatus): string => `${kind} ${name}`;
const podsOf = (components: readonly ComponentStatus[]): number =>
  podCount(components.flatMap(({ podSets }) => podSets));

/** A tenant can edit a component, and no quota would follow that. */
export function overgrowth({ components, status }: Draft, seen: Sighting): Trouble | undefined {
  if (!seen.queued || !status.accepted) return undefined;
  const trouble = (message: string): Trouble => ({ reason: OVER_ADMISSION, message, remedy: 'reset' });
  const changed = components.find(({ footprint, podSets }, index) => {
    const object = seen.components[index];
    if (!footprint || !object || object.gone) return false;
    return object.footprint !== footprint || (object.pods ?? 0) > podCount(podSets);
  });
  if (changed) return trouble(`${describe(changed)} was changed to ask for other than it was admitted with`);
  const live = seen.pods.filter((pod) => isLive(pod) && !pod.deleting).length;
  const admitted = podsOf(components);
  return live > admitted ? trouble(`It has ${live} pods, and was admitted with ${admitted}`) : undefined;
}

/** Pods alone cannot tell: a Job with more completions to go has none for a moment, and may outlive failed ones. */
export function hasSucceeded({ components }: Draft, { pods }: Sighting): boolean {
  const working = components.filter(({ podSets }) => podSets.length > 0);
  return working.every((component) => holds(component, 'Succeeded')) && !pods.some(isLive);
}

/** Keeps the conditions Unhealthy and PodsReady, and returns what will not mend itself. */
export function examine(draft: Draft, seen: Sighting): Trouble | undefined {
  const working = (index: number): boolean => !holds(draft.components[index], 'Succeeded');
  const missing = draft.components.find((_, index) => {
    const object = seen.components[index];
    return working(index) && (!object || object.deleting || object.gone);
  });
  if (missing)
    return { reason: 'MissingComponent', message: `${describe(missing)} was deleted`, remedy: 'fail' };

  const failed = seen.pods.filter(({ phase }) => phase === 'Failed');
  const remedy = failed.some(({ exitCodes }) => exitCodes.some(draft.tolerance.isTerminal))
    ? 'fail'
    : 'reset';
  const broken = draft.components.find((_, index) => seen.components[index]?.outcome === 'Failed');
  if (broken) return { reason: 'FailedComponent', message: `${describe(broken)} has failed`, remedy };

  const nodes = new Set(seen.pods.flatMap((pod) => (isLive(pod) && !pod.deleting && pod.mustLeave) || []));
  if (nodes.size > 0 && remedy !== 'fail') {
    const message = `It uses GPUs that have to be left, on ${abridged([...nodes].sort(), MAX_NODES_NAMED, String).join(', ')}`;
    return { reason: 'AutopilotNoExecute', message, remedy: 'move' };
  }

  if (failed.length > 0) {
    const problem = { reason: 'FoundFailedPods', message: 'Some of its pods have failed' };
    draft.set('Unhealthy', true, problem.reason, problem.message);
    return draft.hasLasted('Unhealthy', draft.tolerance.failureMs) ? { ...problem, remedy } : undefined;
  }
  draft.clear('Unhealthy', 'FoundNoFailedPods');
  return lateness(draft, seen);
}

function lateness(draft: Draft, { pods }: Sighting): Trouble | undefined {
  const count = (phase: string): number => pods.filter((pod) => pod.phase === phase && !pod.deleting).length;
  const done = podsOf(draft.components.filter((component) => holds(component, 'Succeeded')));
  const [pending, running, succeeded] = [
    count('Pending'),
    count('Running'),
    Math.max(count('Succeeded'), done),
  ];
  const expected = podsOf(draft.components);
  if (running + succeeded >= expected) {
    draft.set(
      'PodsReady',
      true,
      'SufficientPodsReady',
      `At least ${expected} pods are running or have succeeded`,
    );
    return undefined;
  }

  const reason = 'InsufficientPodsReady';
  const message = `Of ${expected} pods, ${pending} are pending, ${running} are running and ${succeeded} have succeeded`;
  draft.clear('PodsReady', reason, message);
  const { admissionMs, warmupMs, failureMs } = draft.tolerance;
  const allExist = pending + running + succeeded >= expected;
  if (!draft.hasLasted('ResourcesDeployed', allExist ? warmupMs : admissionMs)) return undefined;
  // A pod that is lost later on is one that its own controller may replace.
  const wasReady = conditionIn(draft.status, 'PodsReady')?.reason === reason;
  if (wasReady && !draft.hasLasted('PodsReady', failureMs)) return undefined;
  return { reason, message, remedy: 'reset' };
}
