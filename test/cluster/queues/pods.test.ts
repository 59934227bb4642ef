import assert from 'node:assert/strict';
import { sumOfSamples } from '../../../scripts/lab/agent.ts';
import { WORKLOAD_PRIORITY_CLASSES, WORKLOADS } from '../../../src/api/kueue/kinds.ts';
import { ANNOTATION, FINALIZER, GATE, LABEL } from '../../../src/api/kueue/names.ts';
import { hasGate } from '../../../src/jobs/pods/marks.ts';
import { controlledBy } from '../../../src/jobs/workload.ts';
import {
  DEPLOYMENTS,
  JOBS,
  NAMESPACES,
  PODS,
  ROLES,
  ROLE_BINDINGS,
  STATEFUL_SETS,
} from '../../../src/kube/resources.ts';
import { admin, given, merge, NAMESPACE, remove, targetOf, untilEvent } from '../../support/cluster.ts';
import { cleanUp, clientFor } from '../../support/kube-client.ts';
import { kubectl } from '../../support/lab.ts';
import { labEntries } from '../../support/lab-client.ts';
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
  workloadIn,
  workloadOf,
} from '../../support/queues.ts';

const CPU = { cpu: '1' };

const podIn = (queue, name, { labels, annotations, limits = CPU } = {}) => ({
  metadata: { ...queued(queue, name, labels), annotations },
  spec: podSpec(limits),
});
const member = (queue, name, { annotations, ...more } = {}) =>
  admin.create(
    PODS,
    podIn(queue, name, {
      labels: { [LABEL.podGroupName]: 'train' },
      annotations: { [ANNOTATION.podGroupTotalCount]: '2', ...annotations },
      ...more,
    }),
  );
const replicated = (queue, name, replicas, spec) => ({
  metadata: queued(queue, name),
  spec: {
    replicas,
    selector: { matchLabels: { app: name } },
    template: { metadata: { labels: { app: name } }, spec: { ...podSpec(CPU), restartPolicy: 'Always' } },
    ...spec,
  },
});

const read = (pod) => admin.get(PODS, targetOf(pod));
const untilPod = (pod, check) =>
  soon(async () => {
    const now = await read(pod);
    assert.ok(check(now), JSON.stringify([now.metadata, now.spec.schedulingGates, now.status]));
    return now;
  });
const untilStarted = (pod) => untilPod(pod, (now) => !hasGate(now));
const untilReleased = (pod) => untilPod(pod, ({ metadata }) => !metadata.finalizers);
const untilGone = (resource, object) =>
  soon(() => assert.rejects(admin.get(resource, targetOf(object)), { code: 404 }));
const report = (pod, status) => merge(PODS, { ...targetOf(pod), subresource: 'status' }, { status });

/** Returns the started ones. */
const untilPods = ({ namespace }, { started, gated = 0 }, labelSelector) =>
  soon(async () => {
    const { items } = await admin.list(PODS, { namespace, labelSelector });
    const out = items.filter((pod) => !hasGate(pod));
    assert.deepEqual({ started: out.length, gated: items.length - out.length }, { started, gated });
    return out;
  });

async function actingAs(name) {
  const entries = await labEntries();
  return clientFor(entries.cluster, { ...entries.admin, as: name });
}

/** Only the coordinator's writes pass no webhook, as anyone's would while none is registered. */
const unreviewed = () => actingAs(`system:serviceaccount:${NAMESPACE}:berth-coordinator`);

/** Someone with the role `edit`, which lacks `pods/resize` in some releases. */
async function tenantIn({ namespace }) {
  const rules = [{ apiGroups: [''], resources: ['pods/resize'], verbs: ['patch'] }];
  await admin.create(ROLES, { metadata: { name: 'resize', namespace }, rules });
  for (const [kind, name] of [
    ['Role', 'resize'],
    ['ClusterRole', 'edit'],
  ]) {
    const subjects = [{ kind: 'User', name: 'tenant' }];
    await admin.create(ROLE_BINDINGS, { metadata: { name, namespace }, roleRef: { kind, name }, subjects });
  }
  const tenant = await actingAs('tenant');
  await soon(() => tenant.list(PODS, { namespace }));
  return tenant;
}

async function plainPods() {
  const tolerations = [{ key: 'pool', operator: 'Exists' }];
  const flavor = await givenFlavor({ nodeLabels: { pool: 'a' }, tolerations });
  const queue = await givenQueue(CPU, { flavor, preemption: { withinClusterQueue: 'LowerPriority' } });
  const first = await admin.create(PODS, podIn(queue, 'first'));
  assert.deepEqual(first.metadata.finalizers, [FINALIZER.managedPod]);
  const { spec, metadata } = await untilStarted(first);
  assert.deepEqual(
    [spec.schedulingGates, spec.nodeSelector, spec.tolerations.at(-1)],
    [undefined, { pool: 'a' }, tolerations[0]],
  );
  assert.equal(metadata.annotations[ANNOTATION.workload], (await workloadOf(first)).metadata.name);

  const second = await admin.create(PODS, podIn(queue, 'second'));
  await untilWaiting(second);
  await report(first, { phase: 'Succeeded' });
  await Promise.all([
    untilCondition(first, 'Finished', { reason: 'Succeeded' }),
    untilReleased(first),
    untilStarted(second),
  ]);

  await merge(PODS, targetOf(second), {
    metadata: { finalizers: [FINALIZER.managedPod, 'example.com/keep'] },
  });
  const high = await given(WORKLOAD_PRIORITY_CLASSES, { metadata: { name: unique('high') }, value: 10 });
  const urgent = await admin.create(
    PODS,
    podIn(queue, 'urgent', { labels: { [LABEL.priorityClass]: high.metadata.name } }),
  );
  await untilStarted(urgent);
  const victim = await untilPod(
    second,
    (now) => now.metadata.deletionTimestamp && now.metadata.finalizers.length === 1,
  );
  assert.equal(
    victim.status.conditions.find(({ type }) => type === 'TerminationTarget').reason,
    'WorkloadEvictedDueToPreempted',
  );
  await merge(PODS, targetOf(second), { metadata: { finalizers: [] } });

  await remove(WORKLOADS, targetOf(await workloadOf(urgent)));
  await untilGone(PODS, urgent);

  await admin.create(WORKLOADS, workloadIn(queue, 'prebuilt', CPU));
  const labels = { [LABEL.prebuiltWorkloadName]: 'prebuilt' };
  await untilStarted(await admin.create(PODS, podIn(queue, 'taker', { labels })));
}

async function podGroup() {
  const queue = await givenQueue({ cpu: 2 });
  const [a, b] = [await member(queue, 'a'), await member(queue, 'b')];
  await Promise.all([a, b].map(untilStarted));
  const role = a.metadata.annotations[ANNOTATION.roleHash];
  const workload = await workloadOf(a);
  assert.deepEqual(
    [workload.metadata.name, workload.spec.podSets.map(({ name, count }) => [name, count])],
    ['train', [[role, 2]]],
  );
  await untilGone(PODS, await member(queue, 'surplus'));

  await report(b, { phase: 'Failed' });
  await untilCondition(a, 'WaitingForReplacementPods', { reason: 'PodsFailed' });
  const larger = await member(queue, 'larger', {
    limits: { cpu: '8' },
    annotations: { [ANNOTATION.roleHash]: role },
  });
  const c = await member(queue, 'replacement');
  await Promise.all([untilStarted(c), untilReleased(b)]);
  assert.ok(hasGate(await read(larger)));
  await remove(PODS, targetOf(larger));

  await report(a, { phase: 'Succeeded' });
  await soon(async () =>
    assert.deepEqual((await workloadOf(c)).status.reclaimablePods, [{ name: role, count: 1 }]),
  );
  await report(c, { phase: 'Succeeded' });
  await untilCondition(c, 'Finished', { message: 'Pods succeeded: 2/2.' });
  await Promise.all([untilReleased(a), untilReleased(c), untilGone(PODS, larger)]);
}

async function deployment() {
  const queue = await givenQueue({ cpu: 2 });
  const web = await admin.create(DEPLOYMENTS, replicated(queue, 'web', 3));
  const [pod] = await untilPods(queue, { started: 2, gated: 1 });
  assert.equal(pod.metadata.finalizers, undefined);
  await merge(DEPLOYMENTS, targetOf(web), { spec: { replicas: 0 } });
  // The garbage collector deletes them, but only once it has discovered their kind.
  await soon(async () => {
    const { items } = await admin.list(WORKLOADS, { namespace: queue.namespace });
    const holding = items.filter(({ metadata }) => metadata.finalizers).map(({ metadata }) => metadata.name);
    assert.deepEqual(holding, []);
  });
}

async function statefulSet() {
  const queue = await givenQueue({ cpu: 3 });
  const set = await admin.create(
    STATEFUL_SETS,
    replicated(queue, 'db', 2, { podManagementPolicy: 'Parallel' }),
  );
  const scale = (replicas) =>
    merge(STATEFUL_SETS, { ...targetOf(set), subresource: 'scale' }, { spec: { replicas } });
  const pods = await untilPods(queue, { started: 2 });
  const before = await untilAdmitted(set);
  assert.deepEqual(before.metadata.ownerReferences, [
    { apiVersion: 'apps/v1', kind: 'StatefulSet', name: 'db', uid: set.metadata.uid },
  ]);
  await Promise.all(
    pods.map((pod) => report(pod, { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] })),
  );
  await untilCondition(set, 'PodsReady');

  await merge(STATEFUL_SETS, targetOf(set), {
    spec: { template: { metadata: { labels: { release: 'two' } } } },
  });
  await untilPods(queue, { started: 1 }, 'release=two');
  await scale(3);
  await untilPods(queue, { started: 2, gated: 1 });
  const extra = await admin.get(PODS, { name: 'db-2', namespace: queue.namespace });
  assert.match((await untilEvent(extra, 'DoesNotFitWorkload')).message, /admitted with fewer replicas/);

  // As Kueue has a pod between gating it and labelling it.
  const labels = { [LABEL.managed]: null, [LABEL.queueName]: null };
  const annotations = { [LABEL.podGroupName]: null, [LABEL.prebuiltWorkloadName]: null };
  await (
    await unreviewed()
  ).patch(PODS, targetOf(extra), { type: 'merge', body: { metadata: { labels, annotations } } });
  const { metadata } = await untilPod(extra, (now) => now.metadata.labels[LABEL.managed]);
  assert.deepEqual(
    [metadata.labels, metadata.annotations],
    [extra.metadata.labels, extra.metadata.annotations],
  );

  await scale(0);
  await untilCondition(set, 'QuotaReserved', { status: 'False', reason: 'OnHold' });
  await scale(3);
  await untilPods(queue, { started: 3 });
  const after = await untilAdmitted(set);
  assert.deepEqual(
    [after.metadata.uid, after.status.admission.podSetAssignments[0].count],
    [before.metadata.uid, 3],
  );
}

async function statefulSetWithOwnGate() {
  const queue = await givenQueue(CPU);
  const set = replicated(queue, 'large', 2);
  set.spec.template.metadata.annotations = { [ANNOTATION.roleHash]: 'main' };
  set.spec.template.spec.schedulingGates = [{ name: 'example.com/mine' }];
  await untilWaiting(await admin.create(STATEFUL_SETS, set));
  await untilPods(queue, { started: 0, gated: 1 });
}

async function tenantEdits() {
  const queue = await givenQueue(CPU, { localName: 'default' });
  const { namespace } = queue;
  const tenant = await tenantIn(queue);
  const job = await tenant.create(JOBS, jobIn(queue, 'job', CPU));
  const [child] = await untilPods(queue, { started: 1 });
  assert.equal(child.metadata.labels[LABEL.managed], undefined);

  const unlabelled = (metadata, spec) =>
    tenant.create(PODS, {
      metadata: { generateName: 'own-', namespace, ...metadata },
      spec: { ...podSpec(CPU), ...spec },
    });
  const waiting = await soon(async () => {
    const pod = await unlabelled();
    assert.ok(hasGate(pod), 'the default queue is not in force yet');
    return pod;
  });
  const edit = (pod, body, subresource) =>
    tenant.patch(PODS, { ...targetOf(pod), subresource }, { type: 'strategic', body });
  const grown = {
    spec: { containers: [{ name: 'main', resources: { requests: { cpu: '2' }, limits: { cpu: '2' } } }] },
  };
  const { labels, annotations } = child.metadata;
  await Promise.all([
    assert.rejects(
      edit(waiting, { spec: { schedulingGates: null } }),
      new RegExp(`${GATE.admission} is removed by Berth`),
    ),
    assert.rejects(edit(waiting, { metadata: { labels: { [LABEL.managed]: null } } }), /cannot change/),
    assert.rejects(edit(waiting, grown, 'resize'), /cannot grow/),
    assert.rejects(edit(child, grown, 'resize'), /cannot grow/),
    assert.rejects(edit(child, { metadata: { labels: { [LABEL.podSet]: null } } }), /cannot change/),
    assert.rejects(
      edit(child, { metadata: { labels: { 'batch.kubernetes.io/controller-uid': null } } }),
      /cannot leave/,
    ),
    assert.rejects(
      edit(child, {
        metadata: { ownerReferences: [{ ...child.metadata.ownerReferences[0], kind: 'Other' }] },
      }),
      /cannot leave/,
    ),
    assert.rejects(unlabelled({}, { nodeName: 'node-1' }), /spec.nodeName/),
    assert.rejects(
      unlabelled({ labels, annotations, ownerReferences: [controlledBy(JOBS, job)] }),
      /only the controller/,
    ),
    edit(child, { metadata: { labels: { note: 'fine' } } }),
  ]);
  const copy = await unlabelled({ labels: { [LABEL.podSet]: 'main' }, annotations });
  assert.deepEqual([hasGate(copy), copy.metadata.labels[LABEL.podSet]], [true, undefined]);
}

async function strandedFinalizers() {
  const queue = await givenQueue({ cpu: 3 });
  const pods = [
    await member(queue, 'a'),
    await member(queue, 'b'),
    await admin.create(PODS, podIn(queue, 'plain')),
  ];
  const [, b, plain] = await Promise.all(pods.map(untilStarted));

  const body = { metadata: { labels: { [LABEL.managed]: null } } };
  await (await unreviewed()).patch(PODS, targetOf(plain), { type: 'merge', body });
  await untilReleased(plain);

  await report(b, { phase: 'Failed' });
  await untilCondition(b, 'WaitingForReplacementPods');
  await remove(NAMESPACES, { name: queue.namespace });
  await untilPods(queue, { started: 0 });
}

describe('pods in a queue', () => {
  const scenarios = {
    'plain pods wait, start, finish and are preempted': plainPods,
    'a group starts whole, and takes replacements no larger than it was charged': podGroup,
    "a Deployment's pods are admitted one by one": deployment,
    'a StatefulSet rolls, and changes its size by way of zero': statefulSet,
    "a StatefulSet's pod waits whatever gates and marks its template has": statefulSetWithOwnGate,
    'a tenant cannot start, grow or forge one': tenantEdits,
    'no finalizer outlasts the label or the namespace': strandedFinalizers,
  };
  // They have a namespace each, and spend their time waiting.
  const runs = new Map();
  before(() => {
    for (const scenario of Object.values(scenarios)) runs.set(scenario, Promise.allSettled([scenario()]));
  });
  after(cleanUp);

  for (const [title, scenario] of Object.entries(scenarios)) {
    it(title, async () => {
      const [{ reason }] = await runs.get(scenario);
      assert.ifError(reason);
    });
  }

  it("costs no webhook call for a queued Job's pods, even beside a default queue", async () => {
    const queue = await givenQueue({ cpu: 2 }, { localName: 'default' });
    const probe = {
      metadata: { generateName: 'probe-', namespace: queue.namespace },
      spec: podSpec({ cpu: '3' }),
    };
    await soon(async () => assert.ok(hasGate(await admin.create(PODS, probe))));
    const series = /^apiserver_admission_webhook_request_total.*name="(unlabelled|managed|started)\.queues/;
    const calls = async () => sumOfSamples(await kubectl('get', '--raw=/metrics'), series);
    const before = await calls();
    assert.ok(before > 0);

    const job = await admin.create(JOBS, jobIn(queue, 'job', CPU, { parallelism: 2, completions: 2 }));
    const pods = await untilPods(queue, { started: 2 }, LABEL.podSet);
    await Promise.all(pods.map((pod) => report(pod, { phase: 'Succeeded' })));
    await untilCondition(job, 'Finished');
    assert.equal(await calls(), before);
  });
});
