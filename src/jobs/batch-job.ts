import type { PodTemplate } from '../api/kueue/fields.ts';
import { ANNOTATION, MAIN_POD_SET } from '../api/kueue/names.ts';
import { JOBS } from '../kube/resources.ts';
import type { Job } from '../kube/types.ts';
import { annotationPath, faultIf, managedByFaults } from './job-faults.ts';
import { positiveInteger } from './keys.ts';
import type { JobKind } from './kind.ts';
import { finishedBy, type Ending } from './endings.ts';
import {
  additionsIn,
  isMarked,
  restoreTemplates,
  startTemplates,
  withAdditions,
  without,
} from './templates.ts';

export const COMPLETION_INDEX = 'batch.kubernetes.io/job-completion-index';

/** On a Job whose parallelism was lowered to what was admitted. */
const FULL_PARALLELISM = 'berth.dev/full-parallelism';
/** The API server adds these to a Job's template, and insists on them. Kueue's Workloads have only the last. */
const UNCOPIED_LABELS = ['controller-uid', 'batch.kubernetes.io/controller-uid', 'job-name'];
const IDENTITY_LABELS = [...UNCOPIED_LABELS, 'batch.kubernetes.io/job-name'];
const ENDINGS: readonly Ending[] = [
  ['Complete', 'Succeeded'],
  ['Failed', 'Failed'],
];

export const batchJob: JobKind<Job> = {
  resource: JOBS,
  framework: 'batch/job',
  suspendPaths: ['spec.suspend'],

  roles(job) {
    const template = templateOf(job);
    const labels = without(template.metadata?.labels, UNCOPIED_LABELS);
    return [
      {
        name: MAIN_POD_SET,
        count: podsAtOnce(job.spec),
        minCount: minimumOf(job),
        template: withAdditions(template, { ...additionsIn(template), labels }),
        path: 'spec.template',
        indexing: { podIndexLabel: COMPLETION_INDEX },
      },
    ];
  },

  start(job, changes) {
    startTemplates(templatesOf(job), changes);
    const admitted = changes.get(MAIN_POD_SET)?.count ?? Infinity;
    if (!minimumOf(job) || admitted >= podsAtOnce(job.spec) - reclaimableOf(job)) return;
    annotationsOf(job)[FULL_PARALLELISM] = String(job.spec?.parallelism);
    resize(job, admitted);
  },

  isStarted: (job) =>
    isMarked(templateOf(job)) || job.metadata?.annotations?.[FULL_PARALLELISM] !== undefined,

  restore(job, originals) {
    const template = templateOf(job);
    const identity = Object.entries(template.metadata?.labels ?? {}).filter(([key]) =>
      IDENTITY_LABELS.includes(key),
    );
    restoreTemplates(templatesOf(job), originals);
    const labels = {
      ...without(template.metadata?.labels, IDENTITY_LABELS),
      ...Object.fromEntries(identity),
    };
    Object.assign(template, withAdditions(template, { ...additionsIn(template), labels }));

    // Kueue records no parallelism when it lowers it.
    const [original] = originals;
    const lowered = original?.minCount !== undefined && podsAtOnce(job.spec) < original.count;
    const full = fullParallelismOf(job) ?? (lowered ? original.count : undefined);
    if (full !== undefined) resize(job, full);
    delete job.metadata?.annotations?.[FULL_PARALLELISM];
    delete job.metadata?.annotations?.[ANNOTATION.stopping];
  },

  thaw: ({ status }) => (status?.startTime ? { startTime: null } : undefined),

  progress(job) {
    const {
      active = 0,
      terminating = 0,
      ready = 0,
      succeeded = 0,
      uncountedTerminatedPods,
    } = job.status ?? {};
    const done = succeeded + (uncountedTerminatedPods?.succeeded?.length ?? 0);
    return {
      active: active + terminating > 0,
      podsReady: ready + done >= podsAtOnce(job.spec),
      finished: finishedBy(job, ENDINGS),
      reclaimable: new Map([[MAIN_POD_SET, reclaimableOf(job)]]),
    };
  },

  faults: (job, old) => [
    ...managedByFaults(job.spec?.managedBy, old?.spec),
    ...(old && !old.spec?.suspend ? runningFaults(job, old) : []),
    ...(old && batchJob.isStarted(old) ? [] : minimumFaults(job)),
    ...completionFaults(job),
  ],

  keep(job, old) {
    const full = fullParallelismOf(old);
    delete job.metadata?.annotations?.[FULL_PARALLELISM];
    if (full === undefined) return;
    annotationsOf(job)[FULL_PARALLELISM] = String(full);
    if (job.spec?.parallelism === full) resize(job, old.spec?.parallelism ?? full);
  },
};

export function podsAtOnce({
  parallelism = 1,
  completions = Infinity,
}: { parallelism?: number; completions?: number } = {}): number {
  return Math.min(parallelism, completions);
}

function templateOf({ spec }: Job): PodTemplate {
  return spec?.template ?? {};
}

function templatesOf(job: Job): Map<string, PodTemplate> {
  return new Map([[MAIN_POD_SET, templateOf(job)]]);
}

function annotationsOf(job: Job): Record<string, string> {
  return ((job.metadata ??= {}).annotations ??= {});
}

function minimumOf({ metadata }: Job): number | undefined {
  return positiveInteger(metadata?.annotations?.[ANNOTATION.jobMinParallelism]);
}

function fullParallelismOf({ metadata }: Job): number | undefined {
  return positiveInteger(metadata?.annotations?.[FULL_PARALLELISM]);
}

function completionsFollow({ metadata }: Job): boolean {
  return /^(1|t|true)$/i.test(
    metadata?.annotations?.[ANNOTATION.jobCompletionsEqualParallelism]?.trim() ?? '',
  );
}

function resize(job: Job, parallelism: number): void {
  Object.assign(job.spec ?? {}, { parallelism }, completionsFollow(job) && { completions: parallelism });
}

/** Counted from the Workload's pod set, which a partial admission does not shrink. */
function reclaimableOf(job: Job): number {
  const { parallelism = 1, completions = parallelism, completionMode } = job.spec ?? {};
  const { succeeded = 0, completedIndexes, failedIndexes } = job.status ?? {};
  const ended =
    completionMode === 'Indexed'
      ? countIndexes(completedIndexes, completions) + countIndexes(failedIndexes, completions)
      : succeeded;
  // The last pod's quota goes back when the Job finishes, which saves a write.
  const needed = Math.max(1, completions - ended);
  if (ended === 0 || needed >= podsAtOnce(job.spec)) return 0;
  const full = fullParallelismOf(job) ?? parallelism;
  return (completionsFollow(job) ? full : podsAtOnce({ ...job.spec, parallelism: full })) - needed;
}

/** Of a list such as `1,3-5`. It may still hold indexes that the Job has been shrunk by. */
function countIndexes(list: string | undefined, below: number): number {
  const ranges = list ? list.split(',').map((range) => range.split('-').map(Number)) : [];
  return ranges.reduce(
    (sum, [first = 0, last = first]) => sum + Math.max(0, Math.min(last + 1, below) - first),
    0,
  );
}

function minimumFaults(job: Job): string[] {
  const count = podsAtOnce(job.spec);
  return faultIf(
    job.metadata?.annotations?.[ANNOTATION.jobMinParallelism] !== undefined &&
      (minimumOf(job) ?? count) >= count,
    annotationPath(ANNOTATION.jobMinParallelism),
    `must be a whole number above 0 and below the ${count} pods that the Job runs at once`,
  );
}

function completionFaults(job: Job): string[] {
  const key = ANNOTATION.jobCompletionsEqualParallelism;
  const path = annotationPath(key);
  if (!completionsFollow(job)) {
    const text = job.metadata?.annotations?.[key]?.trim() ?? 'false';
    return faultIf(!/^(0|f|false)$/i.test(text), path, 'must be "true" or "false"');
  }
  const { parallelism = 1, completions = 1, completionMode } = job.spec ?? {};
  return [
    ...faultIf(completionMode !== 'Indexed', path, 'needs the completionMode Indexed'),
    ...faultIf(parallelism !== completions, 'spec.completions', `must equal parallelism, as ${key} is set`),
  ];
}

function runningFaults(job: Job, old: Job): string[] {
  const fixed = (read: (job: Job) => unknown, path: string): string[] =>
    faultIf(read(job) !== read(old), path, 'cannot change while a Job that allows partial admission runs');
  if (!minimumOf(old)) return [];
  return [
    ...fixed(({ spec }) => spec?.parallelism, 'spec.parallelism'),
    ...fixed(minimumOf, annotationPath(ANNOTATION.jobMinParallelism)),
    ...fixed(completionsFollow, annotationPath(ANNOTATION.jobCompletionsEqualParallelism)),
  ];
}
