import type { Liveness } from '../../../admission/lifecycle/facts.ts';
import type { Workload } from '../../../api/kueue/kinds.ts';
import { mayRun } from '../../../api/kueue/workload-state.ts';
import { qualifiedName } from '../../../kube/objects.ts';
import type { QueueContext } from '../context.ts';
import { chargedUntil } from '../started-pods.ts';

export function livenessOf(workload: Workload, { owners, startedPods, config }: QueueContext): Liveness {
  const podsUntil = startedPods
    .byIndex('workload', qualifiedName(workload))
    .reduce((latest, pod) => Math.max(latest, chargedUntil(pod)), 0);
  const isExternal = (): boolean =>
    (workload.metadata?.ownerReferences ?? []).every(({ apiVersion, kind }) =>
      config.externalFrameworks.some((each) => each.kind === kind && apiVersion.startsWith(`${each.group}/`)),
    );
  const progress = owners.progressOf(workload);
  if (!progress) return { owner: isExternal() ? 'external' : 'unknown', podsUntil };
  // An owner waits for ever on the pods of a dead node.
  const onlyOverdue = podsUntil > 0 && podsUntil <= Date.now() && !mayRun(workload);
  return { owner: onlyOverdue ? { ...progress, active: false } : progress, podsUntil };
}
