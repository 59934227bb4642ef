// The nodes have no kubelet. Pods stay Pending unless a step binds them and writes their status.
import assert from 'node:assert/strict';
import { APP_WRAPPERS } from '../../../src/api/appwrapper.ts';
import { TRAINING_LABEL } from '../../../src/api/kubeflow/names.ts';
import { CLUSTER_QUEUES, TOPOLOGIES, WORKLOAD_PRIORITY_CLASSES } from '../../../src/api/kueue/kinds.ts';
import { ANNOTATION, LABEL } from '../../../src/api/kueue/names.ts';
import { hasGate } from '../../../src/jobs/pods/marks.ts';
import { ADMITTED_PODS } from '../../../src/jobs/templates.ts';
import { NODES, PODS, PRIORITY_CLASSES, ROLE_BINDINGS } from '../../../src/kube/resources.ts';
import { wrapping } from '../../support/appwrappers.ts';
import { admin, given, merge, NAMESPACE, remove, targetOf } from '../../support/cluster.ts';
import { concurrently } from '../../support/concurrently.ts';
import { afterTest, clientFor } from '../../support/kube-client.ts';
import { kubectl } from '../../support/lab.ts';
import { labEntries } from '../../support/lab-client.ts';
import { soon } from '../../support/pods.ts';
import {
  givenFlavor,
  givenQueue,
  podSpec,
  queued,
  unique,
  untilAdmitted,
  untilCondition,
  untilWaiting,
  workloadOf,
} from '../../support/queues.ts';
import {
  givenJob,
  partsOf,
  readJob,
  reportPod,
  resourceOf,
  trainingJob,
  untilParts,
  untilReplaced,
  untilState,
} from '../../support/training.ts';
import { asAdmin } from '../install/access.ts';

const [GPU, RACK, HOST] = ['example.com/gpu', 'example.com/rack', 'kubernetes.io/hostname'];
const PREEMPTING = { preemption: { withinClusterQueue: 'LowerPriority' } };
const ELASTIC = { elasticPolicy: { minReplicas: 1, maxReplicas: 6 }, runPolicy: { backoffLimit: 0 } };

const onGpus = (replicas, pod) => ({ replicas, container: { resources: { limits: { [GPU]: 1 } } }, pod });
const torch = (queue, workers, spec, name = 'train') =>
  trainingJob('PyTorchJob', queued(queue, name), { Worker: workers }, spec);
const workersOf = (job) => job.spec.pytorchReplicaSpecs.Worker;
const uids = (pods) => Object.values(pods).map(({ metadata }) => metadata.uid);
const scale = (job, replicas) =>
  merge(resourceOf(job), { ...targetOf(job), subresource: 'scale' }, { spec: { replicas } });
const endNow = (pod) => admin.delete(PODS, targetOf(pod), { gracePeriodSeconds: 0 });

async function actingAs(name) {
  const entries = await labEntries();
  return clientFor(entries.cluster, { ...entries.admin, as: name });
}

/** Returns them, by name. */
const untilPods = (job, { started, gated = 0 }) =>
  soon(async () => {
    const pods = await partsOf(job);
    const held = Object.values(pods).filter((pod) => hasGate(pod)).length;
    assert.deepEqual({ started: Object.keys(pods).length - held, gated: held }, { started, gated });
    return pods;
  });

const untilUsed = ({ clusterQueue: name }, gpus) =>
  soon(async () => {
    const { status } = await admin.get(CLUSTER_QUEUES, { name });
    assert.equal(status.flavorsUsage[0].resources[0].total, String(gpus));
  });

async function run(pod) {
  const { name, namespace } = pod.metadata;
  const binding = { metadata: { name }, target: { name: 'nowhere' } };
  await asAdmin('POST', `/api/v1/namespaces/${namespace}/pods/${name}/binding`, binding);
  await reportPod(pod, 'Running');
}

async function givenUrgent(queue, gpus) {
  const { metadata } = await given(WORKLOAD_PRIORITY_CLASSES, {
    metadata: { name: unique('urgent') },
    value: 9,
  });
  const labels = { [LABEL.priorityClass]: metadata.name };
  return given(PODS, { metadata: queued(queue, unique('urgent'), labels), spec: podSpec({ [GPU]: gpus }) });
}

async function everyKind() {
  const queue = await givenQueue({ [GPU]: 100 });
  const kinds = {
    PyTorchJob: [{ Worker: 2, Master: 1 }, 'master=1,worker=2'],
    TFJob: [{ Evaluator: 1, Worker: 2, PS: 1, Chief: 1 }, 'chief=1,ps=1,worker=2,evaluator=1'],
    MPIJob: [{ Worker: 2, Launcher: 1 }, 'launcher=1,worker=2'],
    XGBoostJob: [{ Worker: 1, Master: 1 }, 'master=1,worker=1'],
    PaddleJob: [{ Worker: 2 }, 'worker=2'],
    MXJob: [{ Worker: 1, Server: 1, Scheduler: 1 }, 'scheduler=1,server=1,worker=1'],
    JAXJob: [{ Worker: 2 }, 'worker=2'],
  };
  const check = async ([kind, [counts, podSets]]) => {
    const replicas = Object.entries(counts).map(([type, count]) => [type, onGpus(count)]);
    const job = await givenJob(
      trainingJob(kind, queued(queue, kind.toLowerCase()), Object.fromEntries(replicas)),
    );
    assert.equal(job.spec.runPolicy.suspend, true);
    const workload = await untilAdmitted(job);
    assert.equal(String(workload.spec.podSets.map(({ name, count }) => `${name}=${count}`)), podSets);
    await soon(async () => {
      const workers = Object.values(await partsOf(job)).filter(
        ({ metadata }) => metadata.labels[LABEL.podSet] === 'worker',
      );
      assert.equal(workers.length, counts.Worker);
      assert.equal(workers[0].metadata.annotations[ANNOTATION.workload], workload.metadata.name);
    });
  };
  await Promise.all(Object.entries(kinds).map(check));
  await untilUsed(queue, 20);
}

async function fixedGang() {
  const flavor = await givenFlavor({ nodeLabels: { pool: 'a' } });
  const queue = await givenQueue({ [GPU]: 2 }, { flavor, ...PREEMPTING });
  const manifest = torch(queue, onGpus(2), { runPolicy: { backoffLimit: 0 } });
  const job = await givenJob(manifest);
  const first = await untilPods(job, { started: 2 });
  assert.deepEqual(first['train-worker-0'].spec.nodeSelector, { pool: 'a' });
  await Promise.all(Object.values(first).map(run));
  await untilCondition(job, 'PodsReady');

  const urgent = await givenUrgent(queue, 1);
  await untilAdmitted(urgent);
  assert.deepEqual(await partsOf(job), {});
  assert.deepEqual(workersOf(await untilState(job, 'Suspended')), workersOf(manifest));
  await untilUsed(queue, 1);
  await remove(PODS, targetOf(urgent));
  const second = await untilPods(job, { started: 2 });

  const extra = withIndex(second['train-worker-1'], 2);
  await assert.rejects(admin.create(PODS, extra), /admitted with fewer replicas/);
  extra.metadata.annotations[ANNOTATION.podSuspendingParent] = 'deployment';
  await assert.rejects(admin.create(PODS, extra), /admitted with fewer replicas/);

  await scale(job, 3);
  await untilWaiting(job);
  await untilParts(job, 0);
  await untilUsed(queue, 0);
  const events = await podEvents(second['train-worker-0']);
  assert.deepEqual(
    events.filter((event) => event.startsWith('ADDED train-worker-2')),
    [],
  );
  assert.ok(events.includes('DELETED train-worker-0'), String(events));

  const { metadata } = await workloadOf(job);
  await scale(job, 1);
  const last = await untilPods(job, { started: 1 });
  assert.equal((await workloadOf(job)).metadata.uid, metadata.uid);
  await reportPod(last['train-worker-0'], 'Succeeded', { exitCode: 0 });
  await untilCondition(job, 'Finished', { reason: 'Succeeded' });
  await untilUsed(queue, 0);
}

/** All that has happened to its namespace's pods since this version of one. */
async function podEvents({ metadata: { namespace, resourceVersion } }) {
  const path = `/api/v1/namespaces/${namespace}/pods?watch=1&timeoutSeconds=1&resourceVersion=${resourceVersion}`;
  const lines = (await kubectl('get', `--raw=${path}`)).trim().split('\n');
  return lines.map((line) => JSON.parse(line)).map(({ type, object }) => `${type} ${object.metadata.name}`);
}

async function elasticGang() {
  const queue = await givenQueue({ [GPU]: 3 }, PREEMPTING);
  const blocker = await givenUrgent(queue, 1);
  await untilAdmitted(blocker);
  const manifest = torch(queue, onGpus(2, { terminationGracePeriodSeconds: 30 }), ELASTIC);
  const job = await givenJob(manifest);
  const gang = await untilPods(job, { started: 2 });
  await Promise.all(Object.values(gang).map(run));

  await scale(job, 3);
  const grown = (await untilPods(job, { started: 2, gated: 1 }))['train-worker-2'];
  await untilWaiting(grown);
  await remove(PODS, targetOf(blocker));
  await untilPods(job, { started: 3 });
  await untilUsed(queue, 3);
  await run(grown);

  // It exits with 0 when it is told to stop, which is neither the job's success nor a failure.
  const urgent = await givenUrgent(queue, 1);
  await soon(async () => assert.ok((await admin.get(PODS, targetOf(grown))).metadata.deletionTimestamp));
  await reportPod(grown, 'Succeeded', { exitCode: 0 });
  await endNow(grown);
  assert.ok(hasGate(await untilReplaced(grown)));
  await untilAdmitted(urgent);
  assert.equal((await untilState(job, 'Running')).status.restarts, undefined);

  // As GitOps would: the whole spec, without what the start has added.
  const applied = { op: 'replace', path: '/spec', value: manifest.spec };
  await admin.patch(resourceOf(job), targetOf(job), { type: 'json', body: [applied] });
  assert.deepEqual(uids(await untilPods(job, { started: 2 })), uids(gang));

  await scale(job, 1);
  const shed = gang['train-worker-1'];
  await soon(async () => assert.ok((await admin.get(PODS, targetOf(shed))).metadata.deletionTimestamp));
  assert.equal(workersOf(await readJob(job)).template.metadata.annotations[ADMITTED_PODS], '2');
  await endNow(shed);
  await untilUsed(queue, 2);

  await scale(job, 5);
  const regrown = await untilPods(job, { started: 2, gated: 3 });
  assert.equal(regrown['train-worker-0'].metadata.uid, gang['train-worker-0'].metadata.uid);
  await untilUsed(queue, 3);

  // It has outgrown its quota, and is admitted again with as many as fit.
  const { metadata } = await workloadOf(job);
  const whole = await givenUrgent(queue, 2);
  await untilState(job, 'Suspended');
  await endNow(gang['train-worker-0']);
  await untilAdmitted(whole);
  await soon(async () => assert.equal((await workloadOf(job)).spec.podSets[0].count, 5));
  await remove(PODS, targetOf(whole));
  await untilPods(job, { started: 2, gated: 3 });
  const again = await untilAdmitted(job);
  assert.deepEqual(
    [again.metadata.uid, again.status.admission.podSetAssignments[0].count],
    [metadata.uid, 2],
  );
  await untilUsed(queue, 3);
}

async function growthInARack() {
  const pool = unique('pool');
  const taints = [{ key: pool, effect: 'NoSchedule' }];
  const nodes = Object.entries({ a: ['r1', 1], b: ['r2', 2], c: ['r2', 1] }).map(
    async ([id, [rack, gpus]]) => {
      const name = `${pool}-${id}`;
      const allocatable = { [GPU]: String(gpus), pods: '20' };
      const conditions = [{ type: 'Ready', status: 'True', lastHeartbeatTime: new Date().toISOString() }];
      const labels = { pool, [RACK]: rack, [HOST]: name };
      await given(NODES, {
        metadata: { name, labels },
        status: { allocatable, capacity: allocatable, conditions },
      });
      await merge(NODES, { name }, { spec: { taints } });
    },
  );
  const levels = [RACK, HOST].map((nodeLabel) => ({ nodeLabel }));
  await Promise.all([
    ...nodes,
    given(TOPOLOGIES, { metadata: { name: pool }, spec: { levels } }),
    given(PRIORITY_CLASSES, { metadata: { name: pool }, value: 7 }),
  ]);
  const flavor = await givenFlavor({ topologyName: pool, nodeLabels: { pool }, tolerations: taints });
  const queue = await givenQueue({ [GPU]: 9 }, { flavor });
  const runPolicy = { schedulingPolicy: { priorityClass: pool } };
  const manifest = torch(queue, onGpus(2), { elasticPolicy: { minReplicas: 2, maxReplicas: 4 }, runPolicy });
  workersOf(manifest).template.metadata = { annotations: { [ANNOTATION.requiredTopology]: RACK } };
  const job = await givenJob(manifest);
  assert.equal((await untilAdmitted(job)).spec.priority, 7);
  await untilPods(job, { started: 2 });

  await scale(job, 4);
  const untilOn = (...hosts) =>
    soon(async () => {
      const all = Object.values(await partsOf(job));
      assert.deepEqual(
        all.map(({ spec }) => spec.nodeName?.at(-1) ?? 'none').sort((a, b) => a.localeCompare(b)),
        hosts,
      );
      return all;
    });
  const pods = await untilOn('b', 'b', 'c', 'none');
  assert.equal((await untilWaiting(pods.find(({ spec }) => !spec.nodeName))).spec.priority, 7);
  await untilUsed(queue, 3);

  // The place that it sheds is free for its own growth.
  await scale(job, 1);
  await untilUsed(queue, 1);
  await scale(job, 3);
  await untilOn('b', 'b', 'c');
}

/** A client with the token of an account that has the role `edit`. */
async function givenTenant(namespace) {
  await admin.create(ROLE_BINDINGS, {
    metadata: { name: 'edit', namespace },
    roleRef: { kind: 'ClusterRole', name: 'edit' },
    subjects: [{ kind: 'ServiceAccount', name: 'default', namespace }],
  });
  const { status } = await asAdmin(
    'POST',
    `/api/v1/namespaces/${namespace}/serviceaccounts/default/token`,
    {},
  );
  return clientFor((await labEntries()).cluster, { token: status.token });
}

/** As upstream's operator would make it, from the template of this one. */
function withIndex(pod, index) {
  const { namespace, labels, annotations, ownerReferences } = structuredClone(pod.metadata);
  labels[TRAINING_LABEL.index] = String(index);
  return { metadata: { name: 'extra', namespace, labels, annotations, ownerReferences }, spec: podSpec({}) };
}

async function tenantsEdits() {
  const queue = await givenQueue({ [GPU]: 1 }, { localName: 'default' });
  const tenant = await givenTenant(queue.namespace);
  const edit = (kind, object, body, subresource) =>
    tenant.patch(kind, { ...targetOf(object), subresource }, { type: 'merge', body });
  const manifest = torch(queue, onGpus(1), ELASTIC);
  const kind = resourceOf(manifest);
  delete manifest.metadata.labels;
  workersOf(manifest).template.metadata = { annotations: { [ADMITTED_PODS]: '6' } };
  const job = await soon(() => tenant.create(kind, manifest));
  afterTest(() => remove(kind, targetOf(job)));
  await untilPods(job, { started: 1 });

  const workers = (Worker) => ({ spec: { pytorchReplicaSpecs: { Worker } } });
  await edit(kind, job, { spec: { replicas: 2 } }, 'scale');
  await edit(kind, job, workers({ template: { metadata: { annotations: { [ADMITTED_PODS]: '2' } } } }));
  const after = await edit(kind, job, workers({ template: { metadata: null } }));
  assert.equal(after.spec.runPolicy.suspend, false);
  assert.equal(workersOf(after).template.metadata.annotations[ADMITTED_PODS], '1');

  const pods = await untilPods(job, { started: 1, gated: 1 });
  const [member, grown] = [pods['train-worker-0'], pods['train-worker-1']];
  const labelled = (key, value) => ({ metadata: { labels: { [key]: value } } });
  const ended = { status: { conditions: [{ type: 'Succeeded', status: 'True' }] } };
  for (const [attempt, reason] of [
    [() => edit(PODS, grown, { spec: { schedulingGates: null } }), /is removed by Berth/],
    [() => edit(PODS, grown, labelled(LABEL.managed, null)), /cannot change/],
    [() => edit(PODS, grown, labelled(LABEL.queueName, null)), /queue-name/],
    [() => edit(PODS, grown, labelled(LABEL.podSet, 'worker')), /cannot change/],
    [() => edit(PODS, member, labelled(TRAINING_LABEL.job, null)), /cannot leave it/],
    [() => edit(PODS, member, labelled(TRAINING_LABEL.index, '5')), /cannot leave it/],
    [() => tenant.create(PODS, withIndex(member, 0)), /only the controller/],
    [() => edit(kind, job, labelled(LABEL.queueName, 'other')), /cannot change/],
    [() => edit(kind, job, workers({ template: labelled(LABEL.managed, 'true') })), /queued themselves/],
    [() => edit(kind, job, ended, 'status'), /forbidden/],
  ])
    await assert.rejects(attempt, reason);
  await untilUsed(queue, 1);

  const containers = [{ ...workersOf(manifest).template.spec.containers[0], ...onGpus(1).container }];
  containers[0].resources.limits[GPU] = 2;
  const larger = await edit(kind, job, workers({ template: { spec: { containers } } }));
  assert.equal(larger.spec.runPolicy.suspend, true);
  await untilParts(job, 0);
  await untilUsed(queue, 0);
}

async function idleWorkers() {
  const queue = await givenQueue({ [GPU]: 1 });
  const mpi = (name) =>
    givenJob(trainingJob('MPIJob', queued(queue, name), { Launcher: 1, Worker: onGpus(1) }));
  const pods = await untilPods(await mpi('first'), { started: 2 });
  const next = await mpi('next');
  const worker = pods['first-worker-0'];
  await run(worker);
  await reportPod(pods['first-launcher'], 'Succeeded', { exitCode: 0 });
  await soon(async () =>
    assert.equal((await admin.get(PODS, targetOf(worker))).spec.activeDeadlineSeconds, 1),
  );
  await untilWaiting(next);
  await reportPod(worker, 'Failed', { exitCode: 137, reason: 'DeadlineExceeded' });
  await untilAdmitted(next);
}

async function startedByOthers() {
  const queue = await givenQueue({ [GPU]: 2 });
  // Only the coordinator's writes pass no webhook, as anyone's would while none is registered.
  const unreviewed = await actingAs(`system:serviceaccount:${NAMESPACE}:berth-coordinator`);
  const large = torch(queue, onGpus(3), {}, 'slipped');
  const kind = resourceOf(large);
  const slipped = await unreviewed.create(kind, large);
  afterTest(() => remove(kind, targetOf(slipped)));
  await untilWaiting(slipped);
  assert.equal((await untilState(slipped, 'Suspended')).status.attempt, undefined, 'it has had pods');

  // As Kueue leaves it.
  const job = await givenJob(torch(queue, onGpus(2)));
  const pods = await untilPods(job, { started: 2 });
  const template = { metadata: { annotations: { [ADMITTED_PODS]: null } } };
  const body = { spec: { pytorchReplicaSpecs: { Worker: { template } } } };
  await unreviewed.patch(kind, targetOf(job), { type: 'merge', body });
  await soon(async () =>
    assert.equal(workersOf(await readJob(job)).template.metadata.annotations[ADMITTED_PODS], '2'),
  );
  assert.deepEqual(uids(await partsOf(job)), uids(pods));
}

async function unqueuedJob() {
  const queue = await givenQueue({ [GPU]: 1 });
  const metadata = (name) => ({ name, namespace: queue.namespace });
  const free = await givenJob(trainingJob('JAXJob', metadata('free'), { Worker: onGpus(2) }));
  await untilPods(free, { started: 2 });

  const manifest = trainingJob('JAXJob', metadata('single'), { Worker: onGpus(2) });
  manifest.spec.jaxReplicaSpecs.Worker.template.metadata = { labels: { [LABEL.queueName]: queue.name } };
  await untilPods(await givenJob(manifest), { started: 1, gated: 1 });
  await untilUsed(queue, 1);
}

async function wrappedJob() {
  const queue = await givenQueue({ [GPU]: 3 }, { localName: 'default' });
  const tenant = await givenTenant(queue.namespace);
  const inner = trainingJob('PyTorchJob', { name: 'inner' }, { Master: onGpus(1), Worker: onGpus(2) });
  const wrapper = await given(APP_WRAPPERS, wrapping([inner], {}, queued(queue, 'wrapper')));
  const job = { ...inner, metadata: { name: 'inner', namespace: queue.namespace } };
  const pods = await untilPods(job, { started: 3 });
  assert.equal(pods['inner-worker-1'].metadata.annotations[ADMITTED_PODS], '2');
  await untilUsed(queue, 3);
  const template = { metadata: { annotations: { [ADMITTED_PODS]: '5' } } };
  const body = { spec: { pytorchReplicaSpecs: { Worker: { template } } } };
  await assert.rejects(
    tenant.patch(resourceOf(job), targetOf(job), { type: 'merge', body }),
    /only the controller/,
  );
  for (const pod of Object.values(pods).reverse()) await reportPod(pod, 'Succeeded', { exitCode: 0 });
  await untilCondition(wrapper, 'Finished', { reason: 'Succeeded' });
}

async function scaledInAWrapper() {
  const queue = await givenQueue({ [GPU]: 9 });
  const inner = trainingJob('PyTorchJob', { name: 'inner' }, { Worker: onGpus(2) }, ELASTIC);
  const wrapper = await given(APP_WRAPPERS, wrapping([inner], {}, queued(queue, 'wrapper')));
  const job = { ...inner, metadata: { name: 'inner', namespace: queue.namespace } };
  const pods = await untilPods(job, { started: 2 });
  await scale(job, 3);
  await soon(async () => {
    const { status } = await admin.get(APP_WRAPPERS, targetOf(wrapper));
    assert.equal(status.conditions.find(({ type }) => type === 'Unhealthy')?.reason, 'ExceedsAdmission');
  });
  assert.ok(!(await podEvents(pods['inner-worker-1'])).includes('ADDED inner-worker-2'));
}

concurrently('training jobs in a queue', {
  'have a pod set for each replica type, whatever their kind': everyKind,
  'are admitted, preempted and scaled as a gang': fixedGang,
  'are charged for elastic growth pod by pod': elasticGang,
  'grow within the rack that they require': growthInARack,
  "start nothing more through a tenant's edits": tenantsEdits,
  'keep their quota until idle workers have stopped': idleWorkers,
  'are brought into line when another writer has started them': startedByOthers,
  'are left alone with no queue, unless their pods name one': unqueuedJob,
  'are charged once in an AppWrapper': wrappedJob,
  'cannot be scaled beyond what their AppWrapper was admitted with': scaledInAWrapper,
});
