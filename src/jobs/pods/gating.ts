// What a pod is given when it is created. Each function edits its argument.
import { ANNOTATION, FINALIZER, GATE, LABEL, MAIN_POD_SET } from '../../api/kueue/names.ts';
import type { Deployment, Pod, StatefulSet } from '../../kube/types.ts';
import { withoutMarks } from '../templates.ts';
import { hasFinalizer, hasGate, parentOf, STATEFUL_SET_INDEX, STATEFUL_SET_PARENT } from './marks.ts';
import { roleOf, specOf } from './roles.ts';

const INHERITED: readonly string[] = [LABEL.queueName, LABEL.priorityClass];

export function gate(pod: Pod): void {
  const spec = (pod.spec = specOf(pod));
  const metadata = (pod.metadata = withoutMarks(pod).metadata ?? {});
  const labels = (metadata.labels ??= {});
  const annotations = (metadata.annotations ??= {});
  labels[LABEL.managed] = 'true';
  annotations[ANNOTATION.roleHash] = roleOf(pod);
  const indexLabel = annotations[ANNOTATION.podGroupPodIndexLabel];
  if (indexLabel !== undefined && Object.hasOwn(labels, indexLabel)) {
    labels[LABEL.podGroupPodIndex] = labels[indexLabel] ?? '';
  }
  // Whether it needs a topology is known only at admission, and no gate can be added later.
  for (const name of [GATE.admission, GATE.topology])
    if (!hasGate(pod, name)) (spec.schedulingGates ??= []).push({ name });
  // A parent replaces its pods at once, and their results do not matter.
  if (parentOf(pod) === undefined && !hasFinalizer(pod))
    (metadata.finalizers ??= []).push(FINALIZER.managedPod);
}

export function joinStatefulSet(pod: Pod, set: StatefulSet, workload: string): void {
  const metadata = (pod.metadata ??= {});
  metadata.labels = { ...metadata.labels, ...inheritedFrom(set) };
  metadata.annotations = {
    ...metadata.annotations,
    [ANNOTATION.podSuspendingParent]: STATEFUL_SET_PARENT,
    [LABEL.podGroupName]: workload,
    [LABEL.prebuiltWorkloadName]: workload,
    [ANNOTATION.podGroupTotalCount]: String(set.spec?.replicas || 1),
    [ANNOTATION.podGroupFastAdmission]: 'true',
    [ANNOTATION.podGroupServing]: 'true',
    [ANNOTATION.podGroupPodIndexLabel]: STATEFUL_SET_INDEX,
    [ANNOTATION.roleHash]: MAIN_POD_SET,
  };
}

/** Exactly what Kueue writes, since any other change of the template would replace the pods. */
export function markTemplate(owner: Deployment | StatefulSet, parent: string): void {
  const template = owner.spec?.template;
  if (!template) return;
  const metadata = (template.metadata ??= {});
  metadata.annotations = { ...metadata.annotations, [ANNOTATION.podSuspendingParent]: parent };
  if (parent === STATEFUL_SET_PARENT) return;
  metadata.labels = { ...metadata.labels, [LABEL.managed]: 'true', ...inheritedFrom(owner) };
}

function inheritedFrom({ metadata }: Deployment | StatefulSet): Record<string, string> {
  return Object.fromEntries(
    Object.entries(metadata?.labels ?? {}).filter(([key]) => INHERITED.includes(key)),
  );
}
