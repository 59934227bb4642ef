// A tenant can edit a ReplicaSet, or make one that names any Deployment, and its controller will make the pods.
// So what is believed is not the ReplicaSet, but a pod that is as its AppWrapper was admitted.
import { ALLOWANCES } from '../../../admission/allowances.ts';
import { type AppWrapper, WRAPPER_LABEL, WRAPPER_UID } from '../../../api/appwrapper.ts';
import { WORKLOADS } from '../../../api/kueue/kinds.ts';
import { ANNOTATION, LABEL } from '../../../api/kueue/names.ts';
import { componentName, componentsOf } from '../../../jobs/appwrapper/components.ts';
import { annotationPath, faultIf, labelPath } from '../../../jobs/job-faults.ts';
import { controllerOf, refersTo } from '../../../jobs/workload.ts';
import { nameOf } from '../../../kube/objects.ts';
import { DEPLOYMENTS, REPLICA_SETS } from '../../../kube/resources.ts';
import type { KubeObject, Pod } from '../../../kube/types.ts';
import type { Review } from '../reviewer.ts';

/** For a new pod under a queued job. Only a ReplicaSet's can have any. */
export async function replicaFaults(review: Review<Pod>, ancestor: KubeObject): Promise<string[]> {
  const { object: pod, namespace, config, client, signal } = review;
  const owner = controllerOf(pod);
  const isExternal = config.externalFrameworks.some(({ kind }) => kind === ancestor.kind);
  if (!owner || !refersTo(owner, REPLICA_SETS) || isExternal) return [];

  const wrapper = ancestor as AppWrapper;
  const title = `the ${ancestor.kind} ${nameOf(ancestor)}`;
  const deployment = controllerOf(
    await client.get(REPLICA_SETS, { name: owner.name, namespace }, { signal }),
  );
  const { labels, annotations, nodeSelector } =
    componentsOf(wrapper).find(
      ({ template }, index) =>
        template.kind === DEPLOYMENTS.kind && componentName(wrapper, template, index) === deployment?.name,
    )?.podSetInfos?.[0] ?? {};
  const name = annotations?.[ANNOTATION.workload];
  const workload = name ? await client.get(WORKLOADS, { name, namespace }, { signal }) : undefined;
  const podSet = workload?.spec?.podSets?.find((each) => each.name === labels?.[LABEL.podSet]);
  if (!workload || !podSet)
    return [`metadata.ownerReferences: ${title} is not admitted with this Deployment`];

  // Upstream's controller sets no UID.
  const uid = wrapper.status?.accepted ? { [WRAPPER_UID]: wrapper.metadata?.uid ?? '' } : undefined;
  const lacking = (has: Record<string, string> | undefined, wanted: Record<string, string> = {}): string[] =>
    Object.keys(wanted).filter((key) => has?.[key] !== wanted[key]);
  const paths = [
    ...lacking(pod.metadata?.labels, {
      [LABEL.podSet]: podSet.name,
      [WRAPPER_LABEL.name]: nameOf(wrapper),
    }).map(labelPath),
    ...lacking(pod.metadata?.annotations, { [ANNOTATION.workload]: nameOf(workload), ...uid }).map(
      annotationPath,
    ),
    ...lacking(pod.spec?.nodeSelector, nodeSelector).map((key) => `spec.nodeSelector[${key}]`),
  ];
  const excess = ALLOWANCES.within(workload, podSet)(pod);
  return [
    ...paths.map((path) => `${path}: must be as ${title} set it`),
    ...faultIf(excess, 'spec', `asks for more than ${title} was admitted with: ${excess}`),
  ];
}

/** For a change of a started pod. */
export function hidingFaults({ metadata: now }: Pod, { metadata: old }: Pod): string[] {
  const message = 'cannot change, since it is what an AppWrapper counts its pods by';
  const [label, uid] = [old?.labels?.[WRAPPER_LABEL.name], old?.annotations?.[WRAPPER_UID]];
  return [
    ...faultIf(label && label !== now?.labels?.[WRAPPER_LABEL.name], labelPath(WRAPPER_LABEL.name), message),
    ...faultIf(uid && uid !== now?.annotations?.[WRAPPER_UID], annotationPath(WRAPPER_UID), message),
  ];
}
