import { abridged } from '../api/abridged.ts';
import { WORKLOADS } from '../api/kueue/kinds.ts';
import { GATE, LABEL } from '../api/kueue/names.ts';
import { is, mayRun } from '../api/kueue/workload-state.ts';
import type { KubeClient } from '../kube/client.ts';
import { listAll } from '../kube/listing.ts';
import { qualifiedName } from '../kube/objects.ts';
import { JOBS, PODS } from '../kube/resources.ts';

const MAX_NAMED = 20;

/** Says what will wait until somebody starts it. Starting it all at once could swamp the cluster, so Berth does not. */
export async function stillWaiting(client: KubeClient): Promise<string[]> {
  const [jobs, pods] = [new Set<string>(), new Set<string>()];
  for await (const workload of listAll(client, WORKLOADS)) {
    if (mayRun(workload) || is(workload, 'Finished')) continue;
    const { namespace, ownerReferences = [] } = workload.metadata ?? {};
    for (const { apiVersion, kind, name } of ownerReferences) {
      // Pods, and a StatefulSet's, are held by gates.
      if (!['v1', 'apps/v1'].includes(apiVersion)) jobs.add(`${kind} ${namespace}/${name}`);
    }
  }
  for await (const job of listAll(client, JOBS, { labelSelector: LABEL.queueName })) {
    if (job.spec?.suspend) jobs.add(`Job ${qualifiedName(job)}`);
  }
  const gates: string[] = Object.values(GATE);
  for await (const pod of listAll(client, PODS, { fieldSelector: 'spec.nodeName=' })) {
    if (pod.spec?.schedulingGates?.some(({ name }) => gates.includes(name))) pods.add(qualifiedName(pod));
  }
  const line = (what: string, names: Set<string>): string[] =>
    names.size > 0 ? [`${what}: ${abridged([...names], MAX_NAMED, String).join(', ')}.`] : [];
  return [...line('Still suspended', jobs), ...line('Pods still behind a scheduling gate', pods)];
}
