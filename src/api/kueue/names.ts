// The keys that Kueue's users write, and those that their tools read.
export const KUEUE_GROUP = 'kueue.x-k8s.io';

const key = (name: string): string => `${KUEUE_GROUP}/${name}`;

export const DEFAULT_LOCAL_QUEUE = 'default';
export const MAIN_POD_SET = 'main';

export const LABEL = {
  queueName: key('queue-name'),
  priorityClass: key('priority-class'),
  maxExecTimeSeconds: key('max-exec-time-seconds'),
  prebuiltWorkloadName: key('prebuilt-workload-name'),
  podGroupName: key('pod-group-name'),
  jobUid: key('job-uid'),
  managed: key('managed'),
  podSet: key('podset'),
  localQueueName: key('local-queue-name'),
  clusterQueueName: key('cluster-queue-name'),
  podGroupPodIndex: key('pod-group-pod-index'),
} as const;

export const ANNOTATION = {
  workload: key('workload'),
  admissionGatedBy: key('admission-gated-by'),
  elasticJob: key('elastic-job'),
  jobMinParallelism: key('job-min-parallelism'),
  jobCompletionsEqualParallelism: key('job-completions-equal-parallelism'),
  stopping: key('stopping'),
  jobOwnerGvk: key('job-owner-gvk'),
  jobOwnerName: key('job-owner-name'),
  podGroupTotalCount: key('pod-group-total-count'),
  podGroupFastAdmission: key('pod-group-fast-admission'),
  podGroupServing: key('pod-group-serving'),
  podGroupPodIndexLabel: key('pod-group-pod-index-label'),
  retriableInGroup: key('retriable-in-group'),
  roleHash: key('role-hash'),
  podSuspendingParent: key('pod-suspending-parent'),
  isGroupWorkload: key('is-group-workload'),
  requiredTopology: key('podset-required-topology'),
  preferredTopology: key('podset-preferred-topology'),
  unconstrainedTopology: key('podset-unconstrained-topology'),
  sliceRequiredTopology: key('podset-slice-required-topology'),
  sliceRequiredTopologyConstraints: key('podset-slice-required-topology-constraints'),
  sliceSize: key('podset-slice-size'),
  podSetGroupName: key('podset-group-name'),
} as const;

export const FINALIZER = { inUse: key('resource-in-use'), managedPod: key('managed') } as const;

export const GATE = { admission: key('admission'), topology: key('topology') } as const;
