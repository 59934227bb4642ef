import type { Condition } from '../api/common.ts';
import type { PodTemplate } from '../api/kueue/fields.ts';
import type { Job, KubeObject } from '../kube/types.ts';
import { COMPLETION_INDEX, podsAtOnce } from './batch-job.ts';
import { type Ending, finishedBy } from './endings.ts';
import { managedByFaults } from './job-faults.ts';
import type { JobKind } from './kind.ts';
import { isMarked, restoreTemplates, startTemplates } from './templates.ts';

interface ReplicatedJob {
  name: string;
  replicas?: number;
  template: Pick<Job, 'spec'>;
}

export interface JobSet extends KubeObject {
  spec?: {
    replicatedJobs?: ReplicatedJob[];
    managedBy?: string;
    failurePolicy?: { maxRestarts?: number; rules?: unknown[] };
  };
  status?: {
    conditions?: Condition[];
    replicatedJobsStatus?: { name: string; active: number; ready: number; succeeded: number }[];
  };
}

const ENDINGS: readonly Ending[] = [
  ['Completed', 'Succeeded'],
  ['Failed', 'Failed'],
];

export const jobSet: JobKind<JobSet> = {
  resource: { group: 'jobset.x-k8s.io', version: 'v1alpha2', plural: 'jobsets', kind: 'JobSet' },
  framework: 'jobset.x-k8s.io/jobset',
  suspendPaths: ['spec.suspend'],

  roles: (job) =>
    membersOf(job).map(({ name, replicas = 1, template: { spec } }, index) => ({
      name: name.toLowerCase(),
      count: replicas * podsAtOnce(spec),
      template: spec?.template ?? {},
      path: `spec.replicatedJobs[${index}].template.spec.template`,
      indexing: {
        podIndexLabel: COMPLETION_INDEX,
        subGroupIndexLabel: 'jobset.sigs.k8s.io/job-index',
        subGroupCount: replicas,
      },
    })),

  start: (job, changes) => startTemplates(templatesOf(job), changes),
  isStarted: (job) => [...templatesOf(job).values()].some(isMarked),
  restore: (job, originals) => restoreTemplates(templatesOf(job), originals),

  // JobSet's webhook fills this in, and may be called after Berth's.
  keep(job, old) {
    const before = templatesOf(old);
    for (const [name, { spec }] of templatesOf(job)) {
      if (spec && before.get(name)?.spec?.restartPolicy === 'OnFailure') spec.restartPolicy ??= 'OnFailure';
    }
  },

  progress(job) {
    const counted = membersOf(job).map(({ name, replicas = 1, template }) => {
      const status = job.status?.replicatedJobsStatus?.find((each) => each.name === name);
      const { active = 0, ready = 0, succeeded = 0 } = status ?? {};
      const spare = Math.min(succeeded, replicas) * podsAtOnce(template.spec);
      return { name: name.toLowerCase(), active, spare, up: ready + succeeded >= replicas };
    });
    return {
      active: counted.some(({ active }) => active > 0),
      podsReady: counted.every(({ up }) => up),
      finished: finishedBy(job, ENDINGS),
      // A restart runs the Jobs that have succeeded again, so their quota is still needed.
      reclaimable: new Map(mayRestart(job) ? [] : counted.map(({ name, spare }) => [name, spare])),
    };
  },

  faults: (job, old) => [
    ...managedByFaults(job.spec?.managedBy, old?.spec),
    ...(old && mayRestart(job) && !mayRestart(old) && jobSet.isStarted(old)
      ? ['spec.failurePolicy: cannot begin to allow restarts while the JobSet runs']
      : []),
  ],
};

function membersOf({ spec }: JobSet): ReplicatedJob[] {
  return spec?.replicatedJobs ?? [];
}

function templatesOf(job: JobSet): Map<string, PodTemplate> {
  return new Map(jobSet.roles(job).map(({ name, template }) => [name, template]));
}

function mayRestart({ spec }: JobSet): boolean {
  const { maxRestarts = 0, rules = [] } = spec?.failurePolicy ?? {};
  return maxRestarts > 0 || rules.length > 0;
}
