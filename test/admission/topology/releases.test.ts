import assert from 'node:assert/strict';
import { releasesOf } from '../../../src/admission/topology/releases.ts';
import { at, HOST } from './cluster.ts';

const gated = (index, more) => ({
  labels: index === undefined ? {} : { i: String(index) },
  gated: true,
  ...more,
});
const on = (name, more) => ({ nodeSelector: { [HOST]: name }, gated: false, leaving: false, ...more });

/** The node of each gated pod, or a dash if it waits. */
function release(text, pods, { closed, firstIndex = 0, ...request } = {}) {
  const ranking = { request: { podIndexLabel: 'i', ...request }, firstIndex };
  const releases = releasesOf(at(text), pods, ranking, ([name]) => name !== closed);
  const nodeOf = (pod) => releases.find((each) => each.pod === pod)?.selector[HOST] ?? '-';
  return pods
    .filter((pod) => pod.gated)
    .map(nodeOf)
    .join('');
}

describe('releasing gated pods', () => {
  it('goes by rank, in whatever order the pods come', () => {
    assert.equal(
      release(
        'a:2 b:1 a:1',
        [3, 2, 0].map((index) => gated(index)),
      ),
      'aba',
    );
    assert.equal(release('a:1 b:1', [gated(2), gated(1)], { firstIndex: 1 }), 'ba');
  });

  it('ranks the Jobs of a set one after another', () => {
    const pods = ['10', '01', '11', '00'].map(([job, i]) => gated(0, { labels: { job, i } }));
    assert.equal(release('a:1 b:1 c:1 d:1', pods, { subGroupIndexLabel: 'job', subGroupCount: 2 }), 'cbda');
  });

  it('gives what is left to pods with no rank, or one past the end, and never more than was assigned', () => {
    assert.equal(release('a:2 b:1 c:1', [on('a'), gated(), gated(7), gated(1), gated('x')]), 'bca-');
    assert.equal(release('a:1 b:1', [on('a'), gated(0), gated(0)]), 'b-');
  });

  it('has a successor wait until the pod before it is gone', () => {
    assert.equal(release('a:1 b:1', [on('a', { leaving: true }), gated(0)]), '-');
  });

  it('releases no pod that is being deleted, and none to a closed node', () => {
    assert.equal(release('a:1', [gated(0, { leaving: true }), gated(0)]), '-a');
    assert.equal(release('a:2 b:1', [gated(0), gated(), gated()], { closed: 'a' }), '-b-');
  });

  it('keeps the place of a pod whose write is in doubt', () => {
    assert.equal(release('a:1 b:1', [gated(0), gated(undefined, { promised: { [HOST]: 'a' } })]), 'ba');
    assert.equal(release('b:1', [gated(0, { promised: { [HOST]: 'replaced' } })]), 'b');
  });
});
