// The queues and Jobs that every contender gets.
import { CLUSTER_QUEUES, LOCAL_QUEUES, RESOURCE_FLAVORS } from '../../../src/api/kueue/kinds.ts';
import { LABEL } from '../../../src/api/kueue/names.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import { JOBS, NAMESPACES } from '../../../src/kube/resources.ts';

export const CLIENTS = 16;
export const NAMESPACE = 'bench';
export const FLAVOR = 'plain';
/** Two queues: one with room for every Job, and one with room for a single one. */
export const [AMPLE, FULL] = ['ample', 'full'];

export async function createQueues(client: KubeClient): Promise<void> {
  await client.create(NAMESPACES, { metadata: { name: NAMESPACE } });
  await client.create(RESOURCE_FLAVORS, { metadata: { name: FLAVOR } });
  for (const [name, nominalQuota] of [
    [AMPLE, 1_000_000],
    [FULL, 1],
  ] as const) {
    const flavors = [{ name: FLAVOR, resources: [{ name: 'cpu', nominalQuota }] }];
    const spec = { namespaceSelector: {}, resourceGroups: [{ coveredResources: ['cpu'], flavors }] };
    await client.create(CLUSTER_QUEUES, { metadata: { name }, spec });
    await client.create(LOCAL_QUEUES, {
      metadata: { name, namespace: NAMESPACE },
      spec: { clusterQueue: name },
    });
  }
}

export async function createJob(client: KubeClient, queue: string, name: string): Promise<void> {
  const container = {
    name: 'main',
    image: 'localhost/busybox:1',
    command: ['true'],
    resources: { requests: { cpu: '1' } },
  };
  await client.create(JOBS, {
    metadata: { name, namespace: NAMESPACE, labels: { [LABEL.queueName]: queue } },
    spec: { suspend: true, template: { spec: { restartPolicy: 'Never', containers: [container] } } },
  });
}

export async function createJobs(client: KubeClient, queue: string, count: number): Promise<void> {
  let next = 0;
  const create = async (): Promise<void> => {
    while (next < count) await createJob(client, queue, `${queue}-${next++}`);
  };
  await Promise.all(Array.from({ length: CLIENTS }, create));
}
