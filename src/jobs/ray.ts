import type { Condition } from '../api/common.ts';
import type { KindName } from '../api/crd.ts';
import type { PodTemplate } from '../api/kueue/fields.ts';
import { hasCondition, isReady } from '../kube/objects.ts';
import type { KubeObject } from '../kube/types.ts';
import { faultIf, managedByFaults } from './job-faults.ts';
import type { JobKind, Role } from './kind.ts';
import { isSameInEffect } from './pod-sets.ts';
import {
  clusterFaults,
  clusterRoles,
  type ClusterSpec,
  type Container,
  groupsOf,
} from './ray-cluster-spec.ts';
import { isMarked, restoreTemplates, startTemplates } from './templates.ts';

export interface RayCluster extends KubeObject {
  spec?: ClusterSpec;
  status?: { state?: string; conditions?: Condition[] };
}

export interface RayService extends KubeObject {
  spec?: { rayClusterConfig?: ClusterSpec; managedBy?: string };
  status?: { conditions?: Condition[] };
}

export interface RayJob extends KubeObject {
  spec?: {
    rayClusterSpec?: ClusterSpec;
    clusterSelector?: Record<string, string>;
    shutdownAfterJobFinishes?: boolean;
    submissionMode?: string;
    submitterPodTemplate?: PodTemplate;
    managedBy?: string;
  };
  status?: {
    jobDeploymentStatus?: string;
    jobStatus?: string;
    message?: string;
    rayClusterStatus?: { state?: string };
  };
}

const SUBMITTER = 'submitter';
const SUBMITTER_CONTAINER: Container = {
  name: 'ray-job-submitter',
  resources: { requests: { cpu: '500m', memory: '200Mi' }, limits: { cpu: '1', memory: '1Gi' } },
};
const ENDED = ['Complete', 'Failed'];
const WITHOUT_PODS = ['', 'Suspended', 'ValidationFailed', ...ENDED];

function ray(kind: string): { resource: KindName; framework: string } {
  const name = kind.toLowerCase();
  return {
    resource: { group: 'ray.io', version: 'v1', plural: `${name}s`, kind },
    framework: `ray.io/${name}`,
  };
}

function editing<T extends KubeObject>(
  groups: (job: T) => Role[],
): Pick<JobKind<T>, 'start' | 'isStarted' | 'restore'> {
  const templatesOf = (job: T): Map<string, PodTemplate> =>
    new Map(groups(job).map(({ name, template }) => [name, template]));
  return {
    start: (job, changes) => startTemplates(templatesOf(job), changes),
    isStarted: (job) => groups(job).some(({ template }) => isMarked(template)),
    restore: (job, originals) => restoreTemplates(templatesOf(job), originals),
  };
}

export const rayCluster: JobKind<RayCluster> = {
  ...ray('RayCluster'),
  ...editing<RayCluster>(({ spec = {} }) => groupsOf(spec, 'spec')),
  suspendPaths: ['spec.suspend'],
  roles: (job) => clusterRoles(job, job.spec ?? {}, 'spec'),
  progress(job) {
    const podsReady = job.status?.state === 'ready';
    return { active: podsReady || hasCondition(job, 'RayClusterSuspending'), podsReady };
  },
  faults: ({ spec = {} }, old) => [
    ...managedByFaults(spec.managedBy, old?.spec),
    ...clusterFaults(spec, 'spec'),
  ],
};

const SERVICE_CLUSTER = 'spec.rayClusterConfig';

export const rayService: JobKind<RayService> = {
  ...ray('RayService'),
  ...editing<RayService>(({ spec }) => groupsOf(spec?.rayClusterConfig ?? {}, SERVICE_CLUSTER)),
  // KubeRay 1.6 has only the first. From 1.7 it no longer passes that on to a cluster that exists, and has the second.
  suspendPaths: [`${SERVICE_CLUSTER}.suspend`, 'spec.suspend'],
  roles: (job) => clusterRoles(job, job.spec?.rayClusterConfig ?? {}, SERVICE_CLUSTER),
  progress: (job) => ({ active: isReady(job) || hasCondition(job, 'Suspending'), podsReady: isReady(job) }),
  faults({ spec }, old) {
    const [cluster = {}, before] = [spec?.rayClusterConfig, old?.spec?.rayClusterConfig];
    return [
      ...managedByFaults(spec?.managedBy, old?.spec),
      ...clusterFaults(cluster, SERVICE_CLUSTER),
      ...faultIf(
        before &&
          !cluster.suspend &&
          !isSameInEffect({ ...cluster, suspend: false }, { ...before, suspend: false }),
        SERVICE_CLUSTER,
        'can change only together with suspend: true, since KubeRay would run a second cluster beside the first',
      ),
    ];
  },
};

const JOB_CLUSTER = 'spec.rayClusterSpec';
const jobTemplates = editing<RayJob>((job) => [
  ...groupsOf(job.spec?.rayClusterSpec ?? {}, JOB_CLUSTER),
  ...submitterOf(job),
]);

export const rayJob: JobKind<RayJob> = {
  ...ray('RayJob'),
  ...jobTemplates,
  suspendPaths: ['spec.suspend'],

  roles(job) {
    const { rayClusterSpec, submissionMode } = job.spec ?? {};
    if (!rayClusterSpec) return [];
    const sidecars = submissionMode === 'SidecarMode' ? [SUBMITTER_CONTAINER] : [];
    return [...clusterRoles(job, rayClusterSpec, JOB_CLUSTER, sidecars), ...submitterOf(job)];
  },

  start(job, changes) {
    // KubeRay's own template for the submitter has to be spelt out before anything can be added to it.
    if (job.spec && changes.has(SUBMITTER)) job.spec.submitterPodTemplate ??= submitterOf(job)[0]?.template;
    jobTemplates.start(job, changes);
  },

  restore(job, originals) {
    jobTemplates.restore(job, originals);
    // It was spelt out with the image that the head had then.
    const head = originals[0]?.template ?? headOf(job);
    if (isSameInEffect(job.spec?.submitterPodTemplate, defaultSubmitter(head)))
      delete job.spec?.submitterPodTemplate;
  },

  progress({ status = {} }) {
    const { jobDeploymentStatus: stage = '', jobStatus, message = '', rayClusterStatus } = status;
    const reason = jobStatus === 'SUCCEEDED' ? 'Succeeded' : 'Failed';
    return {
      active: !WITHOUT_PODS.includes(stage),
      podsReady: rayClusterStatus?.state === 'ready',
      finished: ENDED.includes(stage) ? { reason, message } : undefined,
      onHold: stage === 'ValidationFailed',
    };
  },

  faults({ spec = {} }, old) {
    const { rayClusterSpec, clusterSelector = {}, shutdownAfterJobFinishes, managedBy } = spec;
    const borrows = Object.keys(clusterSelector).length > 0;
    if (!rayClusterSpec) return faultIf(!borrows, JOB_CLUSTER, 'is needed unless clusterSelector is set');
    return [
      ...managedByFaults(managedBy, old?.spec),
      ...faultIf(borrows, 'spec.clusterSelector', 'cannot be set together with rayClusterSpec'),
      ...faultIf(
        !shutdownAfterJobFinishes,
        'spec.shutdownAfterJobFinishes',
        'must be true, or the cluster would outlast its quota',
      ),
      ...clusterFaults(rayClusterSpec, JOB_CLUSTER),
    ];
  },
};

function submitterOf(job: RayJob): Role[] {
  const { submissionMode = 'K8sJobMode', submitterPodTemplate: template = defaultSubmitter(headOf(job)) } =
    job.spec ?? {};
  return submissionMode === 'K8sJobMode'
    ? [{ name: SUBMITTER, count: 1, template, path: 'spec.submitterPodTemplate' }]
    : [];
}

function headOf({ spec }: RayJob): PodTemplate | undefined {
  return spec?.rayClusterSpec?.headGroupSpec?.template;
}

function defaultSubmitter(head: PodTemplate | undefined): PodTemplate {
  const image = head?.spec?.containers[0]?.image;
  return { spec: { containers: [{ ...SUBMITTER_CONTAINER, image }], restartPolicy: 'Never' } };
}
