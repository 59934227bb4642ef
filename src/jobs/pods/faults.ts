// The rules for queued pods. Each fault starts with the path of its field.
import { dnsLabel, objectName } from '../../api/kueue/fields.ts';
import { ANNOTATION, GATE, KUEUE_GROUP, LABEL } from '../../api/kueue/names.ts';
import type { Pod } from '../../kube/types.ts';
import { annotationPath, faultIf, keyChangeFaults, keyFaults, labelPath } from '../job-faults.ts';
import { prebuiltNameOf } from '../keys.ts';
import { checkTopologyAnnotations } from '../topology-annotations.ts';
import { groupOf, hasGate, isUnretriable, totalOf } from './marks.ts';

/** Rules of their own say when these may change. Any other key of the group is fixed. */
const EDITABLE: readonly string[] = [
  LABEL.queueName,
  LABEL.priorityClass,
  LABEL.maxExecTimeSeconds,
  ANNOTATION.admissionGatedBy,
  ANNOTATION.retriableInGroup,
];

/** For a pod that is about to be gated. */
export function newPodFaults(pod: Pod): string[] {
  const { labels = {}, annotations = {} } = pod.metadata ?? {};
  const role = annotations[ANNOTATION.roleHash];
  return [
    ...keyFaults(pod),
    ...groupFaults(pod),
    ...checkTopologyAnnotations([{ path: 'metadata', metadata: pod.metadata }]),
    ...faultIf((labels[LABEL.managed] ?? 'true') !== 'true', labelPath(LABEL.managed), 'can only be "true"'),
    ...faultIf(
      role !== undefined && !dnsLabel.safeParse(role).success,
      annotationPath(ANNOTATION.roleHash),
      'must be the name of a pod set, which is a lower-case DNS label',
    ),
    ...faultIf(
      pod.spec?.nodeName,
      'spec.nodeName',
      'a pod that names its node cannot wait in a queue. Use a nodeSelector',
    ),
  ];
}

function groupFaults(pod: Pod): string[] {
  const { labels = {}, annotations = {} } = pod.metadata ?? {};
  const group = groupOf(pod);
  const namePath = (annotations[LABEL.podGroupName] ? annotationPath : labelPath)(LABEL.podGroupName);
  if (!group) {
    const message = `must be set together with ${ANNOTATION.podGroupTotalCount}`;
    return faultIf(ANNOTATION.podGroupTotalCount in annotations, namePath, message);
  }
  const total = totalOf(pod);
  const index = labels[LABEL.podGroupPodIndex];
  return [
    ...faultIf(
      !objectName.safeParse(group).success,
      namePath,
      'must be the name of a Workload, which is a lower-case DNS subdomain',
    ),
    ...faultIf(
      (prebuiltNameOf(pod) ?? group) !== group,
      namePath,
      `must equal ${LABEL.prebuiltWorkloadName}`,
    ),
    ...faultIf(
      !total,
      annotationPath(ANNOTATION.podGroupTotalCount),
      'a pod of a group must give the number of its pods, which is 1 or more',
    ),
    ...faultIf(
      index !== undefined && !/^\d+$/.test(index),
      labelPath(LABEL.podGroupPodIndex),
      'must be a whole number of 0 or more',
    ),
  ];
}

/** For a pod that is queued itself, or that a queued job has made. */
export function podChangeFaults(pod: Pod, old: Pod): string[] {
  const isQueuedItself = old.metadata?.labels?.[LABEL.managed] !== undefined;
  const fixed = (map: 'labels' | 'annotations'): string[] => {
    const [before, after] = [old.metadata?.[map] ?? {}, pod.metadata?.[map] ?? {}];
    return Object.keys({ ...before, ...after })
      .filter(
        (key) => key.startsWith(`${KUEUE_GROUP}/`) && !EDITABLE.includes(key) && before[key] !== after[key],
      )
      .map((key) => `metadata.${map}[${key}]: cannot change once the pod exists`);
  };
  return [
    ...Object.values(GATE).flatMap((gate) =>
      faultIf(
        hasGate(old, gate) && !hasGate(pod, gate),
        'spec.schedulingGates',
        `${gate} is removed by Berth, when the pod may start`,
      ),
    ),
    ...fixed('labels'),
    ...fixed('annotations'),
    ...(isQueuedItself ? [...keyFaults(pod), ...keyChangeFaults(pod, old, !hasGate(old))] : []),
    ...faultIf(
      groupOf(old) && isUnretriable(old) && !isUnretriable(pod),
      annotationPath(ANNOTATION.retriableInGroup),
      'cannot change once it is "false"',
    ),
  ];
}
