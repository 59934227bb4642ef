import type { KindName } from '../../../api/crd.ts';
import {
  ADMISSION_CHECKS,
  CLUSTER_QUEUES,
  COHORTS,
  LOCAL_QUEUES,
  RESOURCE_FLAVORS,
  WORKLOADS,
} from '../../../api/kueue/kinds.ts';
import type { Reviewer } from '../reviewer.ts';
import {
  admissionCheckReviewer,
  clusterQueueReviewer,
  cohortReviewer,
  flavorReviewer,
  localQueueReviewer,
} from './queues.ts';
import { workloadReviewer } from './workload.ts';

export const KUEUE_REVIEWERS: readonly (readonly [KindName, Reviewer])[] = [
  [RESOURCE_FLAVORS, flavorReviewer],
  [CLUSTER_QUEUES, clusterQueueReviewer],
  [COHORTS, cohortReviewer],
  [LOCAL_QUEUES, localQueueReviewer],
  [ADMISSION_CHECKS, admissionCheckReviewer],
  [WORKLOADS, workloadReviewer],
];
