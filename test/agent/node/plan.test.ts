import assert from 'node:assert/strict';
import fc from 'fast-check';
import { describeDisruptions, planNode } from '../../../src/agent/node/plan.ts';

const F = 'feature.node.kubernetes.io/';
const OWNED = 'berth.dev/owned-labels';
const NFD = 'nfd.node.kubernetes.io/';

const node = ({ labels = {}, annotations = {}, taints = [], capacity = {}, allocatable = {} } = {}) => ({
  metadata: { labels, annotations },
  spec: { taints },
  status: { capacity, allocatable },
});
const hardware = (labels = {}, unknown = []) => ({ labels, unknown });
const features = ({ unknown, spareForeignKeys, ...output } = {}) => ({
  labels: {},
  annotations: {},
  taints: [],
  extendedResources: {},
  taintKeys: [],
  publishing: { enableTaints: true, spareForeignKeys },
  held: { labels: [], annotations: [], taints: [], extendedResources: [] },
  unknown: { labels: [], annotations: [], taints: [], extendedResources: [], ...unknown },
  ...output,
});

function applied(before, wanted) {
  const merge = (a, b) =>
    Object.fromEntries(Object.entries({ ...a, ...b }).filter(([, value]) => value !== null));
  return planNode(before, wanted).steps.reduce(
    ({ metadata, spec, status }, step) =>
      node({
        labels: merge(metadata.labels, step.labels),
        annotations: merge(metadata.annotations, step.annotations),
        taints: step.taints ?? spec.taints,
        capacity: merge(status.capacity, step.status?.capacity),
        allocatable: merge(status.allocatable, step.status?.allocatable),
      }),
    before,
  );
}
const assertUntouched = (before, wanted) => assert.deepEqual(planNode(before, wanted).steps, []);

describe('the plan for a Node', () => {
  describe("with a vendor's labels", () => {
    it("lists what it adds in Berth's annotation", () => {
      const labels = { 'nvidia.com/gpu.count': '2', 'amd.com/gpu.vram': '1G' };
      assert.deepEqual(
        applied(node(), { hardware: hardware(labels) }),
        node({ labels, annotations: { [OWNED]: 'amd.com/gpu.vram,nvidia.com/gpu.count' } }),
      );
    });

    it('restores, corrects and prunes its own', () => {
      const before = node({
        labels: { 'a.b/changed': 'old', 'a.b/gone': 'x' },
        annotations: { [OWNED]: 'a.b/changed,a.b/deleted,a.b/gone' },
      });
      const labels = { 'a.b/changed': 'new', 'a.b/deleted': '' };
      assert.deepEqual(
        applied(before, { hardware: hardware(labels) }),
        node({ labels, annotations: { [OWNED]: 'a.b/changed,a.b/deleted' } }),
      );
    });

    it('keeps one whose source cannot be read, or whose module is off', () => {
      const before = node({ labels: { 'a.b/c': '1' }, annotations: { [OWNED]: 'a.b/c' } });
      assertUntouched(before, { hardware: hardware({}, ['a.b/']) });
      assertUntouched(before, { features: features() });
    });

    it('reports one that someone else set to another value', () => {
      const before = node({ labels: { 'a.b/c': '1', 'a.b/d': '1' } });
      assert.deepEqual(planNode(before, { hardware: hardware({ 'a.b/c': '2', 'a.b/d': '1' }) }), {
        steps: [],
        conflicts: ['label a.b/c'],
      });
    });
  });

  describe('after NFD', () => {
    const dedicated = { key: `${F}dedicated`, value: 'true', effect: 'NoExecute' };
    const bare = { key: 'vendor.io/bare', effect: 'NoSchedule' };
    const admins = { key: 'example.com/admin', effect: 'NoSchedule' };
    const output = {
      labels: { [`${F}a`]: '1', 'vendor.io/b': '2' },
      annotations: { [`${F}note`]: 'x' },
      taints: [dedicated, bare],
      extendedResources: { [`${F}nons`]: '123' },
      taintKeys: [bare.key],
    };
    const leftByNfd = node({
      labels: { ...output.labels, [`${F}admins`]: 'x' },
      annotations: {
        ...output.annotations,
        [`${NFD}feature-labels`]: 'a,vendor.io/b',
        [`${NFD}feature-annotations`]: 'note',
        [`${NFD}extended-resources`]: 'nons',
        [`${NFD}taints`]: `${F}dedicated=true:NoExecute,vendor.io/bare:NoSchedule`,
      },
      taints: [admins, dedicated, bare],
      capacity: { cpu: '4', ...output.extendedResources },
      allocatable: { cpu: '4', ...output.extendedResources },
    });
    const withoutNfd = node({
      labels: { [`${F}admins`]: 'x' },
      taints: [admins],
      capacity: { cpu: '4' },
      allocatable: { cpu: '4' },
    });

    it('has nothing to write', () => assertUntouched(leftByNfd, { features: features(output) }));

    it("writes NFD's lists as NFD does", () => {
      const { metadata, spec, status } = applied(withoutNfd, { features: features(output) });
      assert.deepEqual(
        [metadata, spec, status.capacity],
        [leftByNfd.metadata, leftByNfd.spec, leftByNfd.status.capacity],
      );
    });

    it('prunes what NFD listed and nothing else', () => {
      assert.deepEqual(applied(leftByNfd, { features: features({ taintKeys: [bare.key] }) }), withoutNfd);
    });

    it('prunes nothing that is unknown, and nothing while the module is inactive', () => {
      const unknown = { labels: [''], annotations: [''], taints: [''], extendedResources: [''] };
      assertUntouched(leftByNfd, { features: features({ unknown, taintKeys: [bare.key] }) });
      assertUntouched(leftByNfd, { hardware: hardware() });
    });

    it('leaves what an agent is not allowed to remove', () => {
      const before = node({
        labels: { 'node-role.kubernetes.io/gpu': '' },
        annotations: {
          [`${NFD}feature-labels`]: 'node-role.kubernetes.io/gpu',
          [`${NFD}taints`]: 'vendor.io/bare:NoSchedule',
        },
        taints: [bare],
      });
      assertUntouched(before, { features: features() });
    });

    it("takes a vendor's label over from NFD's list without touching it", () => {
      const labels = { 'nvidia.com/gpu.count': '8' };
      const before = node({ labels, annotations: { [`${NFD}feature-labels`]: 'nvidia.com/gpu.count' } });
      assertUntouched(before, { hardware: hardware({}, ['nvidia.com/']), features: features() });
      assert.deepEqual(
        applied(before, { hardware: hardware(labels), features: features() }),
        node({ labels, annotations: { [OWNED]: 'nvidia.com/gpu.count' } }),
      );
    });

    it("uses an instance's own lists, and drops the old version annotations", () => {
      const others = { [`${NFD}feature-labels`]: 'other' };
      const before = node({
        labels: { [`${F}other`]: '1' },
        annotations: { ...others, [`x.${NFD}master.version`]: 'v0.9' },
      });
      assert.deepEqual(
        applied(before, { features: features({ instance: 'x', labels: { [`${F}a`]: '1' } }) }),
        node({
          labels: { [`${F}other`]: '1', [`${F}a`]: '1' },
          annotations: { ...others, [`x.${NFD}feature-labels`]: 'a' },
        }),
      );
    });

    it('describes removals, changes and new taints, and no new label', () => {
      const extra = { key: `${F}extra`, effect: 'NoSchedule' };
      const wanted = features({
        ...output,
        labels: { [`${F}a`]: '2', [`${F}new`]: '1' },
        taints: [dedicated, bare, extra],
      });
      assert.deepEqual(describeDisruptions(leftByNfd, planNode(leftByNfd, { features: wanted })), [
        'would remove the label vendor.io/b',
        `would change the label ${F}a from "1" to "2"`,
        `would add the taint ${F}extra:NoSchedule`,
      ]);
    });
  });

  it("overwrites someone else's key as NFD does, unless told to spare it", () => {
    const before = node({ labels: { [`${F}a`]: 'theirs' } });
    const labels = { [`${F}a`]: 'ours' };
    assert.deepEqual(applied(before, { features: features({ labels }) }).metadata.labels, labels);
    assertUntouched(before, { features: features({ labels, spareForeignKeys: true }) });
  });

  it("keeps a standalone agent's feature labels through the move to a coordinator", () => {
    const labels = { [`${F}cpu-model.id`]: '1' };
    const before = applied(node(), { hardware: hardware(labels), standalone: true });
    assertUntouched(before, { hardware: hardware() });
    assert.deepEqual(
      applied(before, { hardware: hardware(), features: features({ labels }) }),
      node({ labels, annotations: { [`${NFD}feature-labels`]: 'cpu-model.id' } }),
    );
    assert.deepEqual(applied(before, { hardware: hardware(), standalone: true }), node());
  });

  it("spares others' labels, settles in one pass, and can take back all it added", () => {
    const labels = fc.dictionary(fc.constantFrom('a.b/1', 'a.b/2', `${F}3`), fc.constantFrom('', 'x', 'y'), {
      noNullPrototype: true,
    });
    const want = (fromHardware, fromRules) => ({
      hardware: hardware(fromHardware),
      features: features({ labels: fromRules, spareForeignKeys: true }),
    });
    fc.assert(
      fc.property(labels, fc.array(fc.tuple(labels, labels)), (others, history) => {
        let current = node({ labels: others });
        for (const [fromHardware, fromRules] of history) {
          current = applied(current, want(fromHardware, fromRules));
          assert.deepEqual(current.metadata.labels, { ...fromHardware, ...fromRules, ...others });
          assertUntouched(current, want(fromHardware, fromRules));
        }
        assert.deepEqual(applied(current, want({}, {})), node({ labels: others }));
      }),
    );
  });
});
