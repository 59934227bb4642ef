import type { Kind, Stored } from '../kinds.ts';
import { KUEUE_GROUP } from './names.ts';
import type {
  admissionCheck,
  clusterQueue,
  cohort,
  localQueue,
  resourceFlavor,
  topology,
  workloadPriorityClass,
} from './queues.ts';
import type { workload } from './workload.ts';

export type AdmissionCheck = Stored<typeof admissionCheck>;
export type ClusterQueue = Stored<typeof clusterQueue>;
export type Cohort = Stored<typeof cohort>;
export type LocalQueue = Stored<typeof localQueue>;
export type ResourceFlavor = Stored<typeof resourceFlavor>;
export type Topology = Stored<typeof topology>;
export type Workload = Stored<typeof workload>;
export type WorkloadPriorityClass = Stored<typeof workloadPriorityClass>;

function kueue<T>(kind: string, plural = `${kind.toLowerCase()}s`): Kind<T> {
  return { group: KUEUE_GROUP, version: 'v1beta2', plural, kind };
}

export const ADMISSION_CHECKS = kueue<AdmissionCheck>('AdmissionCheck');
export const CLUSTER_QUEUES = kueue<ClusterQueue>('ClusterQueue');
export const COHORTS = kueue<Cohort>('Cohort');
export const LOCAL_QUEUES = kueue<LocalQueue>('LocalQueue');
export const RESOURCE_FLAVORS = kueue<ResourceFlavor>('ResourceFlavor');
export const TOPOLOGIES = kueue<Topology>('Topology', 'topologies');
export const WORKLOADS = kueue<Workload>('Workload');
export const WORKLOAD_PRIORITY_CLASSES = kueue<WorkloadPriorityClass>(
  'WorkloadPriorityClass',
  'workloadpriorityclasses',
);
