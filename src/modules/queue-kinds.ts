import type * as z from 'zod';
import type { Column, KindDefinition } from '../api/crd.ts';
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
import * as old from '../api/kueue/v1beta1.ts';
import { workload } from '../api/kueue/workload.ts';

function v1beta1(schema: z.ZodObject, columns?: readonly Column[]): KindDefinition['olderVersions'] {
  return { v1beta1: { schema, columns, deprecation: 'kueue.x-k8s.io/v1beta1 is deprecated: use v1beta2' } };
}

const PENDING: Column = { name: 'Pending Workloads', type: 'integer', jsonPath: '.status.pendingWorkloads' };
const ADMITTED: Column = {
  name: 'Admitted Workloads',
  type: 'integer',
  jsonPath: '.status.admittedWorkloads',
};

const clusterQueueColumns = (cohortField: string): Column[] => [
  { name: 'Cohort', type: 'string', jsonPath: `.spec.${cohortField}` },
  { name: 'Strategy', type: 'string', jsonPath: '.spec.queueingStrategy', priority: 1 },
  PENDING,
  { ...ADMITTED, priority: 1 },
];

const conditionColumn = (type: string): Column => ({
  name: type,
  type: 'string',
  jsonPath: `.status.conditions[?(@.type=='${type}')].status`,
});

export const QUEUE_KINDS: readonly KindDefinition[] = [
  {
    name: RESOURCE_FLAVORS,
    scope: 'Cluster',
    schema: resourceFlavor,
    olderVersions: v1beta1(resourceFlavor),
    shortNames: ['flavor', 'flavors', 'rf'],
  },
  {
    name: CLUSTER_QUEUES,
    scope: 'Cluster',
    schema: clusterQueue,
    olderVersions: v1beta1(old.clusterQueue, clusterQueueColumns('cohort')),
    converted: true,
    shortNames: ['cq'],
    columns: clusterQueueColumns('cohortName'),
  },
  {
    name: LOCAL_QUEUES,
    scope: 'Namespaced',
    schema: localQueue,
    olderVersions: v1beta1(old.localQueue),
    converted: true,
    shortNames: ['queue', 'queues', 'lq'],
    columns: [{ name: 'ClusterQueue', type: 'string', jsonPath: '.spec.clusterQueue' }, PENDING, ADMITTED],
  },
  {
    name: COHORTS,
    scope: 'Cluster',
    schema: cohort,
    olderVersions: v1beta1(old.cohort),
    converted: true,
    shortNames: ['co'],
  },
  {
    name: WORKLOADS,
    scope: 'Namespaced',
    schema: workload,
    olderVersions: v1beta1(old.workload),
    converted: true,
    shortNames: ['kwl', 'kueueworkload', 'kueueworkloads'],
    columns: [
      { name: 'Queue', type: 'string', jsonPath: '.spec.queueName' },
      { name: 'Reserved in', type: 'string', jsonPath: '.status.admission.clusterQueue' },
      conditionColumn('Admitted'),
      conditionColumn('Finished'),
      { name: 'Age', type: 'date', jsonPath: '.metadata.creationTimestamp' },
    ],
    selectableFields: ['.status.admission.clusterQueue'],
  },
  {
    name: WORKLOAD_PRIORITY_CLASSES,
    scope: 'Cluster',
    schema: workloadPriorityClass,
    olderVersions: v1beta1(workloadPriorityClass),
    shortNames: ['wpc'],
    columns: [{ name: 'Value', type: 'integer', jsonPath: '.value' }],
  },
  {
    name: ADMISSION_CHECKS,
    scope: 'Cluster',
    schema: admissionCheck,
    olderVersions: v1beta1(old.admissionCheck),
    converted: true,
    shortNames: ['ac'],
  },
  {
    name: TOPOLOGIES,
    scope: 'Cluster',
    schema: topology,
    olderVersions: v1beta1(topology),
    shortNames: ['topo'],
  },
];
