// Jobs of each suspendable kind, and Workloads for them, with no cluster.
import { LABEL } from '../../src/api/kueue/names.ts';
import { batchJob } from '../../src/jobs/batch-job.ts';
import { jobSet } from '../../src/jobs/jobset.ts';
import { setSuspended } from '../../src/jobs/kind.ts';
import { podSetOf } from '../../src/jobs/pod-sets.ts';
import { rayCluster, rayJob, rayService } from '../../src/jobs/ray.ts';
import { startChangesOf } from '../../src/jobs/templates.ts';
import { workloadFor } from '../../src/jobs/workload.ts';

export const template = (spec = {}) => ({
  spec: {
    restartPolicy: 'Never',
    containers: [{ name: 'main', image: 'localhost/busybox:1', resources: { limits: { cpu: '1' } } }],
    ...spec,
  },
});

const cluster = () => ({
  headGroupSpec: { rayStartParams: {}, template: template() },
  workerGroupSpecs: [
    {
      groupName: 'Workers',
      replicas: 2,
      minReplicas: 0,
      maxReplicas: 9,
      numOfHosts: 2,
      rayStartParams: {},
      template: template(),
    },
  ],
});

export const SPECS = new Map([
  [
    batchJob,
    () => ({ parallelism: 4, completions: 6, template: template({ nodeSelector: { disk: 'ssd' } }) }),
  ],
  [
    jobSet,
    () => ({
      replicatedJobs: [
        { name: 'workers', replicas: 2, template: { spec: { parallelism: 3, template: template() } } },
      ],
    }),
  ],
  [rayJob, () => ({ shutdownAfterJobFinishes: true, rayClusterSpec: cluster() })],
  [rayCluster, cluster],
  [rayService, () => ({ rayClusterConfig: cluster() })],
]);

export function edited(object, edit) {
  const copy = structuredClone(object);
  edit(copy);
  return copy;
}

export function waiting(kind, { labels, annotations, ...spec } = {}) {
  const metadata = {
    name: 'train',
    namespace: 'team',
    uid: 'uid-1',
    generation: 1,
    labels: { [LABEL.queueName]: 'queue', ...labels },
  };
  const job = {
    metadata: { ...metadata, ...(annotations && { annotations }) },
    spec: { ...SPECS.get(kind)(), ...spec },
  };
  setSuspended(kind, job, true);
  return job;
}

export const FLAVOR = {
  spec: { nodeLabels: { pool: 'spot' }, tolerations: [{ key: 'spot', operator: 'Exists' }] },
};

export const pending = (kind, job) =>
  workloadFor(kind.resource, job, kind.roles(job).map(podSetOf), { priority: 0 }, []);

export const withConditions = (workload, ...types) =>
  edited(workload, ({ status }) =>
    status.conditions.push(...types.map((type) => ({ type, status: 'True' }))),
  );

export function admitted(kind, job, assignment = {}) {
  const workload = pending(kind, job);
  const podSetAssignments = workload.spec.podSets.map(({ name, count }) => ({
    name,
    count,
    flavors: { cpu: 'spot' },
    ...assignment,
  }));
  const status = { conditions: [], admission: { clusterQueue: 'shared', podSetAssignments } };
  return withConditions({ ...workload, status }, 'QuotaReserved', 'Admitted');
}

export const running = (kind, job, workload = admitted(kind, job)) =>
  edited(job, (copy) => {
    kind.start(
      copy,
      startChangesOf(workload, () => FLAVOR),
    );
    setSuspended(kind, copy, false);
  });

/** As the API server would store it. */
export const stored = (object) => JSON.parse(JSON.stringify(object));
