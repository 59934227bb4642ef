// The nodes have no kubelet, but the real scheduler binds pods to them.
import assert from 'node:assert/strict';
import { TOPOLOGIES } from '../../../src/api/kueue/kinds.ts';
import { ANNOTATION } from '../../../src/api/kueue/names.ts';
import { expand } from '../../../src/api/kueue/topology-assignment.ts';
import { JOBS, NODES, PODS, STATEFUL_SETS } from '../../../src/kube/resources.ts';
import { admin, given, merge, remove, targetOf } from '../../support/cluster.ts';
import { afterTest, cleanUp } from '../../support/kube-client.ts';
import { soon } from '../../support/pods.ts';
import {
  givenFlavor,
  givenQueue,
  jobIn,
  podSpec,
  queued,
  unique,
  untilAdmitted,
  untilCondition,
  untilWaiting,
  workloadOf,
} from '../../support/queues.ts';

const [GPU, RACK, HOST] = ['example.com/gpu', 'example.com/rack', 'kubernetes.io/hostname'];
const INDEX = 'batch.kubernetes.io/job-completion-index';

/** Each node is `rack/name`, with its GPUs. A taint keeps the pods of other tests away. */
async function givenRacks(nodes) {
  const pool = unique('pool');
  const taints = [{ key: pool, effect: 'NoSchedule' }];
  const made = Object.entries(nodes).map(async ([path, gpus]) => {
    const [rack, name] = path.split('/');
    const allocatable = { [GPU]: String(gpus), pods: '20' };
    const conditions = [{ type: 'Ready', status: 'True', lastHeartbeatTime: new Date().toISOString() }];
    await given(NODES, {
      metadata: { name, labels: { pool, [RACK]: rack, [HOST]: name } },
      status: { allocatable, capacity: allocatable, conditions },
    });
    await merge(NODES, { name }, { spec: { taints } });
  });
  const levels = [RACK, HOST].map((nodeLabel) => ({ nodeLabel }));
  await Promise.all([...made, given(TOPOLOGIES, { metadata: { name: pool }, spec: { levels } })]);
  const flavor = await givenFlavor({ topologyName: pool, nodeLabels: { pool }, tolerations: taints });
  const queue = await givenQueue({ [GPU]: 100 }, { flavor });
  afterTest(async () => {
    for (const pod of await podsIn(queue)) await remove(PODS, targetOf(pod));
  });
  return queue;
}

async function givenJob(queue, name, count, gpus, annotations = {}) {
  const job = jobIn(
    queue,
    name,
    { [GPU]: gpus },
    { parallelism: count, completions: count, completionMode: 'Indexed' },
  );
  job.spec.template.metadata = { annotations };
  const created = await admin.create(JOBS, job);
  afterTest(() => admin.delete(JOBS, targetOf(created), { propagationPolicy: 'Background' }));
  return created;
}

const podsIn = async ({ namespace }, labelSelector) =>
  (await admin.list(PODS, { namespace, labelSelector })).items;

const untilBound = (queue, job, nodes) =>
  soon(async () => {
    const pods = await podsIn(queue, `job-name=${job.metadata.name}`);
    const alive = pods.filter(({ status }) => status.phase !== 'Failed');
    const byRank = alive.toSorted((a, b) => a.metadata.labels[INDEX] - b.metadata.labels[INDEX]);
    assert.deepEqual(
      byRank.map(({ spec }) => spec.nodeName),
      nodes,
    );
    return byRank;
  });

const assignedTo = ({ status }) =>
  expand(status.admission.podSetAssignments[0].topologyAssignment).domains.map(
    ({ values, count }) => `${values}:${count}`,
  );

describe('topology-aware admission', function () {
  this.timeout(90_000);
  afterEach(cleanUp);

  it('puts pods in one rack by rank, replaces a lost node there, and moves the job once it cannot', async () => {
    const queue = await givenRacks({ 'r1/t-a': 2, 'r1/t-b': 2, 'r1/t-c': 2, 'r2/t-d': 8 });
    const job = await givenJob(queue, 'gang', 4, 1, { [ANNOTATION.requiredTopology]: RACK });
    assert.deepEqual(assignedTo(await untilAdmitted(job)), ['t-a:2', 't-b:2']);
    await untilBound(queue, job, ['t-a', 't-a', 't-b', 't-b']);

    await remove(NODES, { name: 't-a' });
    await soon(async () => assert.deepEqual(assignedTo(await workloadOf(job)), ['t-c:2', 't-b:2']));
    await remove(NODES, { name: 't-b' });
    await untilCondition(job, 'Requeued', { reason: 'NodeFailures' });
    await untilBound(queue, job, ['t-d', 't-d', 't-d', 't-d']);
  });

  it('fails a pod that was sent to a node which is then cordoned, and places its successor', async () => {
    const queue = await givenRacks({ 'r1/t-g': 1, 'r1/t-h': 2 });
    const pod = { ...podSpec({ [GPU]: 1 }), restartPolicy: 'Always', schedulerName: 'absent' };
    const template = { metadata: { labels: { app: 'db' } }, spec: pod };
    await given(STATEFUL_SETS, {
      metadata: queued(queue, 'db'),
      spec: { selector: { matchLabels: { app: 'db' } }, template },
    });
    const untilSentTo = (host) =>
      soon(async () => assert.equal((await podsIn(queue))[0]?.spec.nodeSelector?.[HOST], host));
    await untilSentTo('t-g');
    await merge(NODES, { name: 't-g' }, { spec: { unschedulable: true } });
    await untilSentTo('t-h');
  });

  it('keeps a pod that fits on no one node waiting, without blocking others, until a stranger makes room', async () => {
    const queue = await givenRacks({ 'r1/t-e': 8, 'r1/t-f': 4 });
    const stranger = await admin.create(PODS, {
      metadata: { name: 'stranger', namespace: queue.namespace },
      spec: { ...podSpec({ [GPU]: 4 }), nodeName: 't-e' },
    });
    const probe = await givenJob(queue, 'probe', 1, 9);
    await untilWaiting(probe, /no room for 1 pod/);
    const large = await givenJob(queue, 'large', 1, 8);
    await untilWaiting(large, /no room for 1 pod/);

    await remove(PODS, targetOf(stranger));
    await untilBound(queue, large, ['t-e']);
    await untilBound(queue, await givenJob(queue, 'small', 1, 1), ['t-f']);
  });
});
