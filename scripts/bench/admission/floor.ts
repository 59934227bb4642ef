// The least that any queue must do for a Job: create its Workload, admit that, and unsuspend the Job.
import { writeFileSync } from 'node:fs';
import { pino } from 'pino';
import { timeText } from '../../../src/api/conditions.ts';
import { WORKLOADS } from '../../../src/api/kueue/kinds.ts';
import { WatchCache } from '../../../src/kube/cache.ts';
import { KubeClient } from '../../../src/kube/client.ts';
import { withoutManagedFields } from '../../../src/kube/collection.ts';
import { requireKubeConfig } from '../../../src/kube/config.ts';
import { ownedBy } from '../../../src/kube/objects.ts';
import { WorkQueue } from '../../../src/kube/queue.ts';
import { JOBS } from '../../../src/kube/resources.ts';
import type { Job } from '../../../src/kube/types.ts';
import { AMPLE, CLIENTS, FLAVOR, NAMESPACE } from './load.ts';

const [kubeconfig, readyFile = ''] = process.argv.slice(2);
const client = new KubeClient(requireKubeConfig(kubeconfig));
const { signal } = new AbortController();
const jobs = new WatchCache(client, JOBS, { namespace: NAMESPACE, log: pino() });
const queue = new WorkQueue(signal);

async function admit(job: Job): Promise<void> {
  const target = { name: job.metadata?.name ?? '', namespace: NAMESPACE };
  const workload = await client.create(WORKLOADS, {
    metadata: { ...target, ownerReferences: [ownedBy(job)] },
    spec: { queueName: AMPLE, podSets: [{ name: 'main', count: 1, template: job.spec?.template ?? {} }] },
  });
  const lastTransitionTime = timeText(Date.now());
  const status = {
    conditions: ['QuotaReserved', 'Admitted'].map((type) => ({
      type,
      status: 'True',
      reason: type,
      message: '',
      lastTransitionTime,
    })),
    admission: {
      clusterQueue: AMPLE,
      podSetAssignments: [{ name: 'main', count: 1, flavors: { cpu: FLAVOR }, resourceUsage: { cpu: '1' } }],
    },
  };
  await client.replace(WORKLOADS, { ...withoutManagedFields(workload), status }, { subresource: 'status' });
  await client.patch(JOBS, target, { type: 'merge', body: { spec: { suspend: false } } });
}

async function work(): Promise<void> {
  for (let name; (name = await queue.take()) !== undefined; queue.succeeded(name)) {
    await admit(jobs.get(name) ?? {});
  }
}

jobs.onChange(({ before, after }) => !before && queue.add(after?.metadata?.name ?? ''));
void jobs.whenSynced.then(() => writeFileSync(readyFile, ''));
await Promise.all([jobs.run(signal), ...Array.from({ length: CLIENTS }, work)]);
