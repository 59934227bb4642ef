import { timeText } from '../../api/conditions.ts';
import type { ClusterQueue } from '../../api/kueue/kinds.ts';
import type { CheckState } from '../../api/kueue/workload.ts';
import { deactivateFor } from './activation.ts';
import type { Draft } from './draft.ts';
import { evict } from './eviction.ts';

/** Keeps a state for each check that applies. Before it has flavors, those are the checks on every flavor. */
export function listChecks(draft: Draft, { spec }: ClusterQueue): void {
  const { admission, admissionChecks: states = [] } = draft.status;
  const assigned = admission?.podSetAssignments?.flatMap(({ flavors = {} }) => Object.values(flavors));
  const offered = spec?.resourceGroups?.flatMap(({ flavors }) => flavors.map(({ name }) => name)) ?? [];
  const applies = (only: string[]): boolean =>
    only.length === 0 ||
    (assigned?.some((flavor) => only.includes(flavor)) ?? offered.every((flavor) => only.includes(flavor)));
  const wanted = (spec?.admissionChecksStrategy?.admissionChecks ?? [])
    .filter(({ onFlavors = [] }) => applies(onFlavors))
    .map(({ name }) => name);

  const kept = states.filter(({ name }) => wanted.includes(name));
  const added = [...new Set(wanted)]
    .filter((name) => !kept.some((check) => check.name === name))
    .map((name): CheckState => ({
      name,
      state: 'Pending',
      message: '',
      lastTransitionTime: timeText(draft.now),
    }));
  if (kept.length < states.length || added.length > 0) draft.put('admissionChecks', [...kept, ...added]);
}

export function actOnFailedChecks(draft: Draft): void {
  const { admissionChecks = [], requeueState } = draft.status;
  const rejected = admissionChecks.filter(({ state }) => state === 'Rejected');
  if (rejected.length > 0)
    return deactivateFor(draft, { reason: 'AdmissionCheck', message: listed(rejected) });

  const retried = admissionChecks.filter(({ state }) => state === 'Retry');
  if (retried.length === 0) return;
  const requeueAt = Math.max(
    ...retried.map((check) => Date.parse(check.lastTransitionTime) + (check.requeueAfterSeconds ?? 0) * 1000),
  );
  if (requeueAt > draft.now) draft.put('requeueState', { ...requeueState, requeueAt: timeText(requeueAt) });
  evict(draft, { reason: 'AdmissionCheck', message: `Evicted due to ${listed(retried)}` });
}

export function admitIfChecked(draft: Draft): void {
  const open = draft.status.admissionChecks?.filter(({ state }) => state !== 'Ready') ?? [];
  if (open.length === 0) {
    return draft.set('Admitted', true, { reason: 'Admitted', message: 'The workload is admitted' });
  }
  const message = `Waiting for AdmissionCheck ${open.map(({ name }) => name).join(', ')}`;
  draft.set('Admitted', false, { reason: 'UnsatisfiedAdmissionChecks', message });
}

function listed(checks: readonly CheckState[]): string {
  const each = checks.map(({ name, message }) => (message ? `"${name}" (${message})` : `"${name}"`));
  return `AdmissionCheck in ${checks[0]?.state} state: ${each.join('; ')}`;
}
