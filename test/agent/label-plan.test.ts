import assert from 'node:assert/strict';
import fc from 'fast-check';
import { planLabels } from '../../src/agent/label-plan.ts';

const OWNED = 'berth.dev/owned-labels';
const node = (labels, owned) => ({ metadata: { labels, annotations: owned ? { [OWNED]: owned } : {} } });
const found = (labels, unknownLabels = []) => ({ labels, unknownLabels });

function applied(before, findings) {
  const { patch } = planLabels(before, findings);
  const merge = (a, b) =>
    Object.fromEntries(Object.entries({ ...a, ...b }).filter(([, value]) => value !== null));
  const { labels, annotations } = before.metadata;
  return {
    metadata: { labels: merge(labels, patch?.labels), annotations: merge(annotations, patch?.annotations) },
  };
}

describe('the label plan', () => {
  it('records what it adds in the documented format', () => {
    const labels = { 'nvidia.com/gpu.count': '2', 'feature.node.kubernetes.io/cpu-model.id': '1' };
    assert.deepEqual(applied(node({}), found(labels)), node(labels, 'cpu-model.id,nvidia.com/gpu.count'));
  });

  it('restores, corrects and prunes its own labels', () => {
    const before = node(
      { 'a.b/changed': 'old', 'feature.node.kubernetes.io/gone': 'x' },
      'a.b/changed,a.b/deleted,gone',
    );
    const labels = { 'a.b/changed': 'new', 'a.b/deleted': '' };
    assert.deepEqual(applied(before, found(labels)), node(labels, 'a.b/changed,a.b/deleted'));
  });

  it('keeps a label whose source cannot be read, and keeps owning it', () => {
    assert.equal(planLabels(node({ 'a.b/c': '1' }, 'a.b/c'), found({}, ['a.b/'])).patch, undefined);
  });

  it('reports a label that someone else set to another value', () => {
    assert.deepEqual(
      planLabels(node({ 'a.b/c': '1', 'a.b/d': '1' }), found({ 'a.b/c': '2', 'a.b/d': '1' })),
      { conflicts: ['a.b/c'] },
    );
  });

  it("never touches others' labels, settles in one write, and can take back all it added", () => {
    const labels = fc.dictionary(
      fc.constantFrom('a.b/1', 'a.b/2', 'feature.node.kubernetes.io/3'),
      fc.constantFrom('', 'x', 'y'),
      { noNullPrototype: true },
    );
    fc.assert(
      fc.property(labels, fc.array(labels), (others, history) => {
        let current = node(others);
        for (const wanted of history) {
          current = applied(current, found(wanted));
          assert.deepEqual(current.metadata.labels, { ...wanted, ...others });
          assert.equal(planLabels(current, found(wanted)).patch, undefined);
        }
        assert.deepEqual(applied(current, found({})), node(others));
      }),
    );
  });
});
