import assert from 'node:assert/strict';
import { ranksByHostname, replaceNode } from '../../../src/admission/topology/replacement.ts';
import { at, cluster, pods, show } from './cluster.ts';

/** The node `lost` is gone. Each set comes with its placement. */
function replace(nodes, ...sets) {
  const placer = cluster(nodes);
  const held = sets.map(([set, text]) => ({ ...set, placement: at(text) }));
  placer.occupy('w', held);
  const lost = held.map(({ podSet, placement }) => [podSet.name, ranksByHostname(placement).get('lost')]);
  const placed = replaceNode(placer, held, new Map(lost.filter(([, ranks]) => ranks)));
  return placed && [...placed.values()].map(show).join(' | ');
}

describe('replacing a failed node', () => {
  it('stays in the required domain, though a tighter node is elsewhere', () => {
    const nodes = { 'b/r1/a': 2, 'b/r1/z': 4, 'b/r2/c': 2 };
    assert.equal(replace(nodes, [pods(4, { required: 'rack' }), 'lost:2 a:2']), 'z:2 a:2');
    assert.equal(
      replace({ ...nodes, 'b/r1/z': 1 }, [pods(4, { required: 'rack' }), 'lost:2 a:2']),
      undefined,
    );
  });

  it('stays as near as it can to a preferred domain', () => {
    const nodes = { 'b1/r1/a': 1, 'b1/r2/near': 4, 'b2/r1/far': 1 };
    assert.equal(replace(nodes, [pods(2, { preferred: 'rack' }), 'a:1 lost:1']), 'a:1 near:1');
  });

  it('keeps a leader with its workers, and moves both if both were on the node', () => {
    const request = { required: 'rack', podSetGroupName: 'g' };
    const [leader, workers] = [pods(1, request, { name: 'leader' }), pods(2, request)];
    const nodes = { 'b/r1/a': 2, 'b/r2/b': 1, 'b/r3/c': 4 };
    assert.equal(replace(nodes, [leader, 'lost:1'], [workers, 'c:2']), 'c:1');
    assert.equal(replace(nodes, [leader, 'lost:1'], [workers, 'a:2']), undefined);
    assert.equal(replace(nodes, [leader, 'lost:1'], [workers, 'lost:2']), 'c:2 | c:1');
  });
});
