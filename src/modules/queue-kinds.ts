import type { KindDefinition } from '../api/crd.ts';
import {
  ADMISSION_CHECKS,
  CLUSTER_QUEUES,
  COHORTS,
  LOCAL_QUEUES,
  RESOURCE_FLAVORS,
  TOPOLOGIES,
  WORKLOAD_PRIORITY_CLASSES,
  WORKLOADS,
} from '../api/kueue/kinds.ts';
import {
  admissionCheck,
  clusterQueue,
  cohort,
  localQueue,
  resourceFlavor,
  topology,
  workloadPriorityClass,
} from '../api/kueue/queues.ts';
import { workload } from '../api/kueue/workload.ts';

export const QUEUE_KINDS: readonly KindDefinition[] = [
  { name: RESOURCE_FLAVORS, scope: 'Cluster', schema: resourceFlavor, shortNames: ['rf'] },
  { name: CLUSTER_QUEUES, scope: 'Cluster', schema: clusterQueue, shortNames: ['cq'] },
  { name: LOCAL_QUEUES, scope: 'Namespaced', schema: localQueue, shortNames: ['lq'] },
  { name: COHORTS, scope: 'Cluster', schema: cohort, shortNames: ['co'] },
  { name: WORKLOADS, scope: 'Namespaced', schema: workload, shortNames: ['kwl'] },
  { name: WORKLOAD_PRIORITY_CLASSES, scope: 'Cluster', schema: workloadPriorityClass, shortNames: ['wpc'] },
  { name: ADMISSION_CHECKS, scope: 'Cluster', schema: admissionCheck, shortNames: ['ac'] },
  { name: TOPOLOGIES, scope: 'Cluster', schema: topology, shortNames: ['topo'] },
];
