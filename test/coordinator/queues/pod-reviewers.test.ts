import assert from 'node:assert/strict';
import { DEFAULT_QUEUE_CONFIG } from '../../../src/api/kueue/config.ts';
import { ANNOTATION, FINALIZER, GATE, LABEL } from '../../../src/api/kueue/names.ts';
import { workloadNamesOf } from '../../../src/jobs/pods/ownership.ts';
import { podReviewer } from '../../../src/coordinator/queues/pods/pod-reviewer.ts';
import {
  deploymentReviewer,
  statefulSetReviewer,
} from '../../../src/coordinator/queues/pods/set-reviewers.ts';
import { ApiError } from '../../../src/kube/errors.ts';
import { pod, specWith, workload } from '../../jobs/pods/examples.ts';

const QUEUED = { [LABEL.queueName]: 'queue' };
const DEFAULT_QUEUE = { 'LocalQueue/default': {} };
const CONTROLLER = 'system:serviceaccount:kube-system:some-controller';

const bare = (metadata, spec) => ({
  metadata: { name: 'a', ...metadata },
  spec: { ...specWith({ cpu: '1' }), ...spec },
});
const under = (kind, apiVersion) => [
  { apiVersion, kind, name: 'parent', uid: 'parent-uid', controller: true },
];
const parent = (spec, labels = QUEUED) => ({
  metadata: { name: 'parent', uid: 'parent-uid', labels: { ...labels } },
  spec,
});

/** `stored` has the cluster's objects by `Kind/name`. The user may do nothing that is asked about. */
async function review(method, object, { stored = {}, username = 'tenant', config, ...more } = {}) {
  const client = {
    get: async ({ kind }, { name }) => stored[`${kind}/${name}`] ?? Promise.reject(new ApiError(404)),
    create: async () => ({ status: { allowed: false } }),
  };
  const all = { ...DEFAULT_QUEUE_CONFIG, ...config };
  const { errors = [] } = await method({
    object,
    namespace: 'team',
    user: { username },
    config: all,
    client,
    ...more,
  });
  return errors.join('; ');
}

const create = (object, options) => review((each) => podReviewer.setDefaults(each), object, options);
function edit(reviewer, oldObject, change, options) {
  const object = structuredClone(oldObject);
  change(object);
  return review((each) => reviewer.validate(each), object, { oldObject, ...options });
}

describe('the review of a new pod', () => {
  it('gates a queued one, and takes from it the marks of an admitted one', async () => {
    const copy = bare({
      labels: { ...QUEUED, [LABEL.podSet]: 'main', rank: '3' },
      annotations: { [ANNOTATION.workload]: 'other', [ANNOTATION.podGroupPodIndexLabel]: 'rank' },
    });
    assert.equal(await create(copy), '');
    assert.deepEqual(copy.metadata, {
      name: 'a',
      labels: { ...QUEUED, rank: '3', [LABEL.managed]: 'true', [LABEL.podGroupPodIndex]: '3' },
      annotations: { [ANNOTATION.podGroupPodIndexLabel]: 'rank', [ANNOTATION.roleHash]: 'dc85db45' },
      finalizers: [FINALIZER.managedPod],
    });
    assert.deepEqual(copy.spec.schedulingGates, [{ name: GATE.admission }, { name: GATE.topology }]);

    const again = structuredClone(copy);
    await create(again);
    assert.deepEqual(again, copy);
  });

  it('gates one without a label only where the default queue or the configuration says so', async () => {
    const isGated = async (options) => {
      const unlabelled = bare();
      await create(unlabelled, options);
      return unlabelled.spec.schedulingGates !== undefined;
    };
    assert.equal(await isGated(), false);
    assert.equal(await isGated({ stored: DEFAULT_QUEUE }), true);
    assert.equal(await isGated({ config: { manageJobsWithoutQueueName: true } }), true);
    assert.equal(await isGated({ stored: DEFAULT_QUEUE, config: { frameworks: ['deployment'] } }), false);
  });

  it('names what is wrong with it', async () => {
    const total = { [ANNOTATION.podGroupTotalCount]: '2' };
    for (const [labels, annotations, fault] of [
      [{ [LABEL.podGroupName]: 'train' }, {}, /pod-group-total-count\]: .*1 or more/],
      [{}, total, /pod-group-name\]: must be set together/],
      [{ [LABEL.podGroupName]: 'Train' }, total, /DNS subdomain/],
      [{ [LABEL.podGroupName]: 'train', [LABEL.prebuiltWorkloadName]: 'other' }, total, /must equal/],
      [{ [LABEL.managed]: 'false' }, {}, /can only be "true"/],
      [{}, { [ANNOTATION.roleHash]: 'My Role' }, /name of a pod set/],
    ]) {
      assert.match(await create(bare({ labels: Object.assign(labels, QUEUED), annotations })), fault);
    }
    assert.match(await create(bare({ labels: QUEUED }, { nodeName: 'node-1' })), /^spec.nodeName/);
  });

  it("leaves a queued Job's pod alone, but only if its controller makes it", async () => {
    const stored = { ...DEFAULT_QUEUE, 'Job/parent': parent({ template: {} }) };
    const child = bare({ ownerReferences: under('Job', 'batch/v1') });
    assert.equal(await create(child, { stored, username: CONTROLLER }), '');
    assert.equal(child.spec.schedulingGates, undefined);
    assert.match(await create(child, { stored }), /^metadata.ownerReferences/);
  });

  it('refuses the marks of a started pod where no queued job is above it', async () => {
    const marked = bare({ labels: { [LABEL.podSet]: 'main' } });
    assert.match(
      await review((each) => podReviewer.validate(each), marked, { username: CONTROLLER }),
      /podset\]/,
    );
  });

  it("puts a StatefulSet's pod in its group, under whichever name its Workload has", async () => {
    const annotations = { [ANNOTATION.podSuspendingParent]: 'statefulset' };
    const set = parent({ replicas: 3, template: { metadata: { annotations } } });
    const [current, older] = workloadNamesOf(set);
    const old = { [`Workload/${older}`]: { metadata: { ownerReferences: [{ uid: 'parent-uid' }] } } };
    for (const [workloads, name] of [
      [{}, current],
      [old, older],
    ]) {
      const child = bare({ annotations, ownerReferences: under('StatefulSet', 'apps/v1') });
      await create(child, { stored: { 'StatefulSet/parent': set, ...workloads } });
      assert.equal(child.metadata.annotations[LABEL.podGroupName], name);
      assert.deepEqual(
        [child.metadata.labels[LABEL.queueName], child.metadata.finalizers],
        ['queue', undefined],
      );
    }
  });
});

describe("the review of a pod's update", () => {
  const started = pod('a', {
    phase: 'Running',
    labels: { [LABEL.podSet]: 'worker' },
    annotations: { [ANNOTATION.workload]: 'train' },
  });

  it("lets nobody lift Berth's gates or change its marks", async () => {
    for (const [change, fault] of [
      [({ spec }) => spec.schedulingGates.shift(), /admission is removed by Berth/],
      [({ spec }) => spec.schedulingGates.pop(), /topology is removed by Berth/],
      [({ metadata }) => delete metadata.labels[LABEL.managed], /managed\]: cannot change/],
      [({ metadata }) => delete metadata.labels[LABEL.queueName], /cannot be removed/],
      [
        ({ metadata }) => (metadata.annotations[LABEL.podGroupName] = 'other'),
        /pod-group-name\]: cannot change/,
      ],
      [({ metadata }) => (metadata.annotations[ANNOTATION.roleHash] = 'big'), /role-hash\]: cannot change/],
    ]) {
      assert.match(await edit(podReviewer, pod('a'), change), fault);
    }
  });

  it('lets the queue change until it starts, and a group become unretriable for good', async () => {
    const move = ({ metadata }) => (metadata.labels[LABEL.queueName] = 'other');
    assert.equal(await edit(podReviewer, pod('a'), move), '');
    assert.match(await edit(podReviewer, started, move), /cannot change while/);
    const retriable =
      (value) =>
      ({ metadata }) =>
        (metadata.annotations[ANNOTATION.retriableInGroup] = value);
    assert.equal(await edit(podReviewer, started, retriable('false')), '');
    const once = pod('a', { annotations: { [ANNOTATION.retriableInGroup]: 'false' } });
    assert.match(await edit(podReviewer, once, retriable('true')), /once it is "false"/);
  });

  it('lets it be resized up to its charge', async () => {
    const options = { subresource: 'resize', stored: { 'Workload/train': workload([]) } };
    const resize = (from, cpu) =>
      edit(podReviewer, from, ({ spec }) => (spec.containers[0].resources.requests.cpu = cpu), options);
    const shrunk = { ...started, spec: specWith({ cpu: '100m' }) };
    assert.deepEqual([await resize(started, '100m'), await resize(shrunk, '1')], ['', '']);
    assert.match(await resize(shrunk, '2'), /2 of cpu instead of 1$/);
    assert.match(await resize(pod('a'), '2'), /cannot grow/);
  });

  it("keeps a started Job's pod with its Job", async () => {
    const stored = { 'Job/parent': parent({ selector: { matchLabels: { job: 'parent' } } }) };
    const child = bare({
      labels: { [LABEL.podSet]: 'main', job: 'parent', step: '1' },
      ownerReferences: under('Job', 'batch/v1'),
    });
    const change = (how) => edit(podReviewer, child, ({ metadata }) => how(metadata), { stored });
    assert.equal(await change(({ labels }) => (labels.step = '2')), '');
    assert.match(await change(({ labels }) => delete labels.job), /^metadata.labels: .*cannot leave/);
    assert.match(await change(({ ownerReferences }) => ownerReferences.pop()), /^metadata.ownerReferences/);
  });
});

describe('the review of a Deployment or a StatefulSet', () => {
  const template = () => ({
    spec: { containers: [{ name: 'main', image: 'one', resources: { limits: { cpu: '1' } } }] },
  });
  async function marked(reviewer, object, options) {
    assert.equal(await review((each) => reviewer.setDefaults(each), object, options), '');
    return object;
  }

  it('marks the template as Kueue does, so that a switch replaces no pod', async () => {
    const { spec } = await marked(deploymentReviewer, parent({ template: template() }));
    assert.deepEqual(spec.template.metadata, {
      annotations: { [ANNOTATION.podSuspendingParent]: 'deployment' },
      labels: { [LABEL.managed]: 'true', ...QUEUED },
    });
    const set = await marked(statefulSetReviewer, parent({ template: template() }));
    assert.deepEqual(set.spec.template.metadata, {
      annotations: { [ANNOTATION.podSuspendingParent]: 'statefulset' },
    });
  });

  it('gives the default queue to a new one, and not to one that is updated', async () => {
    const unlabelled = () => parent({ template: template() }, {});
    const made = await marked(deploymentReviewer, unlabelled(), { stored: DEFAULT_QUEUE });
    assert.equal(made.spec.template.metadata.labels[LABEL.queueName], 'default');
    assert.deepEqual(
      await marked(deploymentReviewer, unlabelled(), { stored: DEFAULT_QUEUE, oldObject: unlabelled() }),
      unlabelled(),
    );
  });

  it('keeps the default queue of one that is replaced by its own manifest', async () => {
    for (const reviewer of [deploymentReviewer, statefulSetReviewer]) {
      const options = { stored: DEFAULT_QUEUE };
      const oldObject = await marked(reviewer, parent({ template: template() }, {}), options);
      const object = await marked(reviewer, parent({ template: template() }, {}), { ...options, oldObject });
      assert.deepEqual(object, oldObject);
    }
  });

  it("warns of a Deployment's label that only its pods could heed", async () => {
    const labels = { ...QUEUED, [LABEL.maxExecTimeSeconds]: '60' };
    const object = await marked(deploymentReviewer, parent({ template: template() }, labels));
    assert.match(
      deploymentReviewer.validate({ object }).warnings.join(),
      /max-exec-time-seconds\]: has no effect/,
    );
  });

  it('lets a StatefulSet roll, but neither grow nor leave its queue', async () => {
    const set = await marked(statefulSetReviewer, {
      ...parent({ replicas: 2, template: template() }),
      status: { replicas: 2, readyReplicas: 1 },
    });
    const change = (how, from = set) => edit(statefulSetReviewer, from, how);
    assert.equal(await change(({ spec }) => (spec.template.spec.containers[0].image = 'two')), '');
    assert.equal(await change(({ spec }) => (spec.replicas = 0)), '');
    assert.match(await change(({ spec }) => (spec.replicas = 3)), /only to 0 and from 0/);
    assert.match(
      await change(({ spec }) => (spec.replicas = 3), { ...set, spec: { ...set.spec, replicas: 0 } }),
      /not gone yet/,
    );
    assert.match(
      await change(({ spec }) => (spec.template.spec.containers[0].resources.limits.cpu = '2')),
      /spec.containers: cannot/,
    );
    assert.match(
      await change(({ metadata }) => (metadata.labels[LABEL.queueName] = 'other')),
      /cannot change while/,
    );
    assert.match(await change(({ metadata }) => (metadata.labels = {})), /cannot be removed/);
  });
});
