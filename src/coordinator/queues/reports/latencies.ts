// How quickly the controllers of jobs and pods do their part.
import { exponentialBuckets, Histogram, Registry } from 'prom-client';
import { ANNOTATION, GATE, LABEL } from '../../../api/kueue/names.ts';
import { nameOf } from '../../../kube/objects.ts';
import type { KubeObject, Pod } from '../../../kube/types.ts';
import type { QueueContext } from '../context.ts';
import { workloadOf } from '../started-pods.ts';
import { ROLE } from './labels.ts';
import { secondsSince, trueSince } from './milestones.ts';

export function timeStarts({ runner, owners, workloads, clusterQueues, startedPods }: QueueContext): void {
  const registry = new Registry();
  const creation = new Histogram({
    name: 'kueue_workload_creation_latency_seconds',
    help: 'From the creation of a job that was never edited until that of its Workload.',
    labelNames: ['job_kind', ...Object.keys(ROLE)],
    buckets: exponentialBuckets(0.01, 2, 11),
    registers: [registry],
  });
  const removal = new Histogram({
    name: 'kueue_pod_scheduling_gate_removal_seconds',
    help: "From a Workload's admission until a scheduling gate of its pod was lifted.",
    labelNames: ['name', 'cluster_queue', 'is_group', ...Object.keys(ROLE)],
    registers: [registry],
  });
  runner.metrics.include(() => registry.metrics(), runner.signal);

  owners.queued = (kind, job, workload) => {
    const seconds = (createdAt(workload) - createdAt(job)) / 1000;
    if ((job.metadata?.generation ?? 1) === 1 && seconds >= 0)
      creation.observe({ job_kind: kind, ...ROLE }, seconds);
  };
  startedPods.onChange(({ before, after }) => {
    const lifted = after ? liftedGates(before, after) : [];
    const workload = after && lifted.length > 0 ? workloads.get(workloadOf(after)) : undefined;
    const [since, queue] = [
      workload && trueSince(workload, 'Admitted'),
      workload?.status?.admission?.clusterQueue,
    ];
    if (!since || !queue) return;
    const isGroup = workload?.metadata?.annotations?.[ANNOTATION.isGroupWorkload] === 'true';
    for (const name of lifted) {
      removal.observe({ name, cluster_queue: queue, is_group: `${isGroup}`, ...ROLE }, secondsSince(since));
    }
  });
  clusterQueues.onChange(({ before, after }) => {
    if (!before || after) return;
    for (const name of Object.values(GATE)) {
      for (const isGroup of ['true', 'false']) {
        removal.remove({ name, cluster_queue: nameOf(before), is_group: isGroup, ...ROLE });
      }
    }
  });
}

/** A pod that is queued on its own joins the started pods in the write that lifts its admission gate. */
function liftedGates(before: Pod | undefined, after: Pod): string[] {
  const has = ({ spec }: Pod, gate: string): boolean =>
    spec?.schedulingGates?.some(({ name }) => name === gate) ?? false;
  const had = (gate: string): boolean =>
    before
      ? has(before, gate)
      : gate === GATE.admission && after.metadata?.labels?.[LABEL.managed] === 'true';
  return Object.values(GATE).filter((gate) => had(gate) && !has(after, gate));
}

function createdAt({ metadata }: KubeObject): number {
  return Date.parse(metadata?.creationTimestamp ?? '');
}
