import type { KindName } from '../api/crd.ts';
import {
  CLUSTER_QUEUES,
  COHORTS,
  LOCAL_QUEUES,
  RESOURCE_FLAVORS,
  TOPOLOGIES,
  WORKLOADS,
} from '../api/kueue/kinds.ts';
import { JOBS } from '../kube/resources.ts';
import type { PolicyRule } from '../kube/types.ts';
import { aggregateTo, allow, READ, type UserRole } from './module.ts';

const [USER, ADMIN] = ['rbac.kueue.x-k8s.io/batch-user', 'rbac.kueue.x-k8s.io/batch-admin'];
const EDIT = [...READ, 'create', 'update', 'patch', 'delete'];

const OF_TENANTS = [LOCAL_QUEUES, WORKLOADS];
const OF_THE_CLUSTER = [CLUSTER_QUEUES, COHORTS, RESOURCE_FLAVORS, TOPOLOGIES];
const OTHER_JOBS: PolicyRule[] = [
  { apiGroups: ['jobset.x-k8s.io'], resources: ['jobsets'], verbs: EDIT },
  { apiGroups: ['ray.io'], resources: ['rayjobs', 'rayclusters', 'rayservices'], verbs: EDIT },
];

const readStatus = (kind: KindName): PolicyRule => allow(['get'], kind, { subresource: 'status' });

/** They grant no more than Kueue's own, so where that runs they give nobody anything new. */
export const QUEUE_ROLES: readonly UserRole[] = [
  {
    name: 'view',
    labels: [aggregateTo('view'), USER, ADMIN],
    rules: OF_TENANTS.flatMap((kind) => [allow(READ, kind), readStatus(kind)]),
  },
  { name: 'quotas', labels: [aggregateTo('admin')], rules: OF_THE_CLUSTER.map((kind) => allow(READ, kind)) },
  { name: 'jobs', labels: [USER, ADMIN], rules: [allow(EDIT, JOBS), readStatus(JOBS), ...OTHER_JOBS] },
  {
    name: 'manage',
    labels: [ADMIN],
    rules: [
      ...[...OF_TENANTS, ...OF_THE_CLUSTER].map((kind) => allow(EDIT, kind)),
      readStatus(CLUSTER_QUEUES),
    ],
  },
];
