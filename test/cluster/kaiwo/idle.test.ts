import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { GPU_WORKLOADS } from '../../../src/api/kaiwo/gpu-workload.ts';
import { LOCAL_QUEUES } from '../../../src/api/kueue/kinds.ts';
import { isNotFound, unlessNotFound } from '../../../src/kube/errors.ts';
import { ownedBy } from '../../../src/kube/objects.ts';
import {
  DEPLOYMENTS,
  JOBS,
  NAMESPACES,
  NODES,
  PODS,
  VOLUME_CLAIMS,
  VOLUMES,
} from '../../../src/kube/resources.ts';
import { admin, given, merge, NAMESPACE, targetOf, useSettings } from '../../support/cluster.ts';
import {
  conditionIn,
  givenKaiwoConfig,
  givenKaiwoJob,
  givenKaiwoService,
  untilPhase,
} from '../../support/kaiwo.ts';
import { afterTest, cleanUp, runCache } from '../../support/kube-client.ts';
import { soon } from '../../support/pods.ts';
import { givenNamespace, givenQueue, jobIn, podSpec, unique, untilAdmitted } from '../../support/queues.ts';

const GPU = 'amd.com/gpu';
const ONE = { [GPU]: '1' };
const terms = (keys) =>
  Object.fromEntries(
    Object.entries(keys).map(([key, value]) => [`kaiwo.silogen.ai/gpu-preemption.${key}`, value]),
  );
const optIn = (name, keys) => merge(NAMESPACES, { name }, { metadata: { annotations: terms(keys) } });

/** A node on which every pod runs at once, and whose agent, on loopback, finds all their GPUs idle. */
async function givenIdleNode() {
  const name = unique('node');
  const allocatable = { cpu: '64', memory: '1Ti', pods: '100', [GPU]: '32' };
  const conditions = [{ type: 'Ready', status: 'True', lastHeartbeatTime: new Date().toISOString() }];
  const { cache } = runCache(admin, PODS, { fieldSelector: `spec.nodeName=${name}` });
  afterTest(() =>
    Promise.all(
      cache
        .list()
        .map((pod) => admin.delete(PODS, targetOf(pod), { gracePeriodSeconds: 0 }).catch(unlessNotFound)),
    ),
  );
  cache.onChange(({ after }) => {
    if (after?.status.phase !== 'Pending') return undefined;
    const address = after.metadata.namespace === NAMESPACE && {
      podIP: '127.0.0.1',
      podIPs: [{ ip: '127.0.0.1' }],
    };
    const status = { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }], ...address };
    return merge(PODS, { ...targetOf(after), subresource: 'status' }, { status });
  });
  await given(NODES, {
    metadata: { name, labels: { 'kubernetes.io/os': 'linux' } },
    status: { allocatable, capacity: allocatable, conditions },
  });
  await merge(NODES, { name }, { spec: { taints: null } });

  const agent = createServer((_, response) => {
    const samples = cache.list().flatMap(({ metadata }) => {
      const device = `resource="${GPU}",id="${metadata.uid}"`;
      return [
        `holder{${device},holder_namespace="${metadata.namespace}",holder_pod="${metadata.name}"} 1`,
        `utilization_ratio{${device}} 0`,
        `reading_age_seconds{${device}} 0`,
      ];
    });
    response.end(['holders_current 1', ...samples].map((line) => `berth_device_${line}\n`).join(''));
  }).listen(9440, '127.0.0.1');
  afterTest(() => once(agent.close(), 'close'));
  await once(agent, 'listening');
}

const recordOf = ({ kind, metadata: { name, namespace, uid } }) => ({
  name: `${kind.toLowerCase()}-${name}-${uid.slice(0, 8)}`,
  namespace,
});
const untilRecord = (owner, phase, reason?) =>
  soon(async () => {
    const record = await admin.get(GPU_WORKLOADS, recordOf(owner));
    const found = [record.status?.phase, conditionIn(record, 'Preemptable')?.reason];
    assert.deepEqual(found, [phase, reason], JSON.stringify(record));
    return record;
  });
const assertStays = async (resource, object) =>
  assert.equal((await admin.get(resource, targetOf(object))).metadata.deletionTimestamp, undefined);
const assertGone = (resource, target) => assert.rejects(admin.get(resource, target), isNotFound);

async function always() {
  const namespace = await givenNamespace();
  await optIn(namespace, { policy: 'Always', 'grace-period': '0s' });
  const pod = (name, metadata = {}) =>
    given(PODS, { metadata: { name, namespace, ...metadata }, spec: podSpec(ONE) });
  const deployment = (name, limits, annotations = {}) =>
    given(DEPLOYMENTS, {
      metadata: { name, namespace, annotations },
      spec: {
        selector: { matchLabels: { name } },
        template: { metadata: { labels: { name } }, spec: { ...podSpec(limits), restartPolicy: 'Always' } },
      },
    });
  const [idle, web, out, mistyped, stateful] = await Promise.all([
    deployment('idle', ONE, terms({ ttl: '1s' })),
    deployment('web', {}),
    pod('out', { annotations: terms({ enabled: 'false' }) }),
    pod('mistyped', { annotations: terms({ 'grace-period': '2d' }) }),
    pod('stateful', { annotations: terms({ 'grace-period': '1s' }) }),
  ]);
  await Promise.all([
    given(GPU_WORKLOADS, {
      metadata: { name: 'by-hand', namespace },
      spec: { workloadRef: ownedBy(out), gpuResources: {}, preemptionPolicy: 'Always' },
    }).then((record) =>
      merge(
        GPU_WORKLOADS,
        { ...targetOf(record), subresource: 'status' },
        { status: { phase: 'Preempting' } },
      ),
    ),
    pod('stray', { ownerReferences: [{ ...ownedBy(web), controller: true }] }),
    given(VOLUME_CLAIMS, {
      metadata: { name: 'scratch', namespace, ownerReferences: [ownedBy(stateful)] },
      spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
    }),
  ]);
  await Promise.all([
    untilRecord(idle, 'Preempted').then(() => soon(() => assertGone(GPU_WORKLOADS, recordOf(idle)))),
    untilRecord(web, 'Idle', 'UnexpectedPods'),
    untilRecord(mistyped, 'Idle', 'InvalidSettings'),
    untilRecord(stateful, 'Idle', 'WouldDeleteVolume'),
  ]);
  await assertGone(DEPLOYMENTS, targetOf(idle));
  await assertGone(GPU_WORKLOADS, recordOf(out));
  await merge(DEPLOYMENTS, targetOf(web), { metadata: { annotations: terms({ 'grace-period': '48h' }) } });
  await soon(async () =>
    assert.match((await admin.get(GPU_WORKLOADS, recordOf(web))).spec.gracePeriod, /^48h/),
  );
  await Promise.all([
    assertStays(DEPLOYMENTS, web),
    ...[out, mistyped, stateful].map((each) => assertStays(PODS, each)),
  ]);
}

const QUOTA = { cpu: '8', memory: '64Gi', ...ONE };

/** A Job for one GPU, with a volume that only the nodes of this operating system can reach. */
async function jobWithVolume(queue, name, os) {
  const { namespace } = queue;
  const [accessModes, size] = [['ReadWriteOnce'], { storage: '1Gi' }];
  const matchExpressions = [{ key: 'kubernetes.io/os', operator: 'In', values: [os] }];
  const { metadata } = await given(VOLUME_CLAIMS, {
    metadata: { name, namespace },
    spec: { accessModes, resources: { requests: size } },
  });
  await given(VOLUMES, {
    metadata: { name: unique('volume') },
    spec: {
      // Any other waiting claim could take a volume that named none.
      claimRef: { name, namespace, uid: metadata.uid },
      accessModes,
      capacity: size,
      local: { path: '/data' },
      nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions }] } },
    },
  });
  await soon(async () =>
    assert.equal((await admin.get(VOLUME_CLAIMS, { name, namespace })).status.phase, 'Bound'),
  );
  const job = jobIn(queue, name, ONE);
  job.spec.template.spec.volumes = [{ name, persistentVolumeClaim: { claimName: name } }];
  return job;
}

async function onPressure() {
  const [full, other, elsewhere] = await Promise.all([
    givenQueue(QUOTA),
    givenQueue(QUOTA),
    givenNamespace(),
  ]);
  await Promise.all([full, other].map(({ namespace }) => optIn(namespace, { 'grace-period': '0s' })));
  const bystander = await given(JOBS, jobIn(other, 'bystander', ONE));
  const holder = await givenKaiwoJob(full, 'holder', { gpus: 1 });
  const door = { namespace: elsewhere, name: 'queue' };
  const [stranded, { metadata, spec }] = await Promise.all([
    jobWithVolume(other, 'stranded', 'windows'),
    jobWithVolume(door, 'waiter', 'linux'),
    untilAdmitted(bystander),
    untilPhase(holder, 'RUNNING'),
  ]);
  // It waits for longer, so it would be served first if the bystander's end could help it.
  await untilRecord(await given(JOBS, stranded), 'PendingGpu');
  // Nothing else in its namespace has opted in, and it has no pod by which to be found.
  await given(LOCAL_QUEUES, { metadata: door, spec: { clusterQueue: full.clusterQueue } });
  const waiter = await given(JOBS, {
    metadata: { ...metadata, annotations: terms({ enabled: 'true' }) },
    spec,
  });

  await untilAdmitted(waiter);
  const ended = await untilPhase(holder, 'TERMINATED');
  assert.equal(conditionIn(ended, 'WorkloadTerminatedEarly').reason, 'GpuUtilizationLow');
  assert.equal((await untilRecord(holder, 'Preempted')).status.preemptedFor, recordOf(waiter).name);
  await untilRecord(bystander, 'Idle');
  await assertStays(JOBS, bystander);
}

async function idleService() {
  const queue = await givenQueue(QUOTA);
  await optIn(queue.namespace, { policy: 'Always', 'grace-period': '0s' });
  const ended = await untilPhase(await givenKaiwoService(queue, 'unvisited', { gpus: 1 }), 'TERMINATED');
  assert.equal(conditionIn(ended, 'WorkloadTerminatedEarly').reason, 'GpuUtilizationLow');
  await untilRecord(ended, 'Preempted');
}

async function olderMonitor() {
  const queue = await givenQueue(QUOTA);
  await givenKaiwoConfig({
    resourceMonitoring: {
      terminateUnderutilized: true,
      terminateUnderutilizedAfter: '0s',
      targetNamespaces: [queue.namespace],
    },
  });
  const ended = await untilPhase(await givenKaiwoJob(queue, 'unused', { gpus: 1 }), 'TERMINATED');
  assert.equal(conditionIn(ended, 'ResourceUnderutilization').reason, 'GpuUtilizationLow');
  await assertGone(GPU_WORKLOADS, recordOf(ended));
}

describe('holders of idle GPUs', function () {
  this.timeout(60_000);
  afterEach(cleanUp);

  it('are ended on the terms that they gave, where that helps and loses no volume', async () => {
    await useSettings({ kaiwo: { idlePollSeconds: 1 } });
    await givenIdleNode();
    await Promise.all([always(), onPressure(), idleService(), olderMonitor()]);
  });
});
