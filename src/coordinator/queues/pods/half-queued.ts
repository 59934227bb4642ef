// Kueue gates a StatefulSet's pod when it is created, and labels it later. A switch can come in between.
import { LABEL } from '../../../api/kueue/names.ts';
import { joinStatefulSet } from '../../../jobs/pods/gating.ts';
import { hasGate, STATEFUL_SET_POD_NAME } from '../../../jobs/pods/marks.ts';
import { ownersOf } from '../../../jobs/pods/members.ts';
import { workloadNamesOf } from '../../../jobs/pods/ownership.ts';
import { controllerOf } from '../../../jobs/workload.ts';
import type { WatchCache } from '../../../kube/cache.ts';
import { unlessNotFound } from '../../../kube/errors.ts';
import { outlineOf, qualifiedName, unchangedSince } from '../../../kube/objects.ts';
import { PODS } from '../../../kube/resources.ts';
import type { Pod, StatefulSet } from '../../../kube/types.ts';
import type { QueueContext } from '../context.ts';

/** Gives such a pod the marks that bring it into its StatefulSet's party. */
export function markHalfQueuedPods({ runner, workloads }: QueueContext, sets: WatchCache<StatefulSet>): void {
  const pods = runner.collect(PODS, {
    labelSelector: `${STATEFUL_SET_POD_NAME},!${LABEL.managed}`,
    fieldSelector: 'spec.nodeName=',
    trim: (pod): Pod => (hasGate(pod) ? { metadata: pod.metadata } : outlineOf(pod)),
  });
  const enqueue = runner.control('half-queued-pods', async (key) => {
    const pod = pods.get(key);
    const owner = pod && controllerOf(pod);
    const { namespace, labels = {} } = pod?.metadata ?? {};
    const set = owner && sets.get(owner.name, namespace);
    if (!pod || !set?.spec || set.metadata?.uid !== owner?.uid || LABEL.managed in labels) return;

    const [current, older] = workloadNamesOf(set);
    const marks: Pod = { metadata: { ...unchangedSince(pod), labels: { [LABEL.managed]: 'true' } } };
    joinStatefulSet(
      marks,
      set,
      ownersOf(workloads.get(`${namespace}/${older}`)).has(owner?.uid) ? older : current,
    );
    await pods.patch(pod, { type: 'merge', body: marks }).catch(unlessNotFound);
  });
  pods.onChange(({ after }) => after && enqueue(qualifiedName(after)));
}
