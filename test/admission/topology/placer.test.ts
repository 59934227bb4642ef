import assert from 'node:assert/strict';
import { cluster, FLAVOR, HOST, NOBODY, pods, slices, where } from './cluster.ts';

/** The cluster of most of Kueue's own placement tests. */
const SMALL = { 'b1/r1/x3': 1, 'b1/r2/x5': 1, 'b1/r2/x1': 1, 'b1/r2/x6': 1, 'b2/r1/x2': 1, 'b2/r2/x4': 2 };
/** The example in Kueue's design for the two algorithms. */
const RACK = { 'b/r/n1': 3, 'b/r/n2': 3, 'b/r/n3': 2, 'b/r/n4': 1 };

describe('topology placement', () => {
  for (const [title, nodes, set, expected] of [
    ['takes the tightest rack', SMALL, pods(2, { required: 'rack' }), 'x4:2'],
    ['takes the only rack that fits', SMALL, pods(3, { required: 'rack' }), 'x1:1 x5:1 x6:1'],
    ['does not widen a required level', SMALL, pods(4, { required: 'rack' }), undefined],
    ['widens a preferred level', SMALL, pods(4, { preferred: 'rack' }), 'x3:1 x1:1 x5:1 x6:1'],
    ['spreads as a last resort', SMALL, pods(6, { preferred: 'rack' }), 'x3:1 x1:1 x5:1 x6:1 x4:2'],
    ['places all pods or none', SMALL, pods(8, { preferred: 'rack' }), undefined],
    [
      'takes the largest nodes, and the tightest for the rest',
      RACK,
      pods(7, { required: 'rack' }),
      'n1:3 n2:3 n4:1',
    ],
    [
      'fills the fullest nodes if unconstrained',
      RACK,
      pods(7, { unconstrained: true }),
      'n1:3 n2:1 n3:2 n4:1',
    ],
    ['keeps unconstrained pods on one node if it can', RACK, pods(2, { unconstrained: true }), 'n3:2'],
    ['takes no request as unconstrained', RACK, pods(4, { podIndexLabel: 'i' }), 'n1:1 n3:2 n4:1'],
    [
      'keeps each slice on one node',
      RACK,
      pods(6, { required: 'rack', podSetSliceRequiredTopology: HOST, podSetSliceSize: 2 }),
      'n1:2 n2:2 n3:2',
    ],
    ['counts no part of a slice as room', RACK, pods(8, slices([HOST, 2])), undefined],
    [
      'places a last slice that is not full, with the last ranks',
      { 'b/r/a': 1, 'b/r/z': 4 },
      pods(5, slices([HOST, 4])),
      'z:4 a:1',
    ],
    [
      'nests slices',
      { 'b/r1/a': 3, 'b/r1/b': 1, 'b/r2/c': 2, 'b/r2/d': 3, 'b/r3/e': 4 },
      pods(8, { required: 'block', ...slices(['rack', 4], [HOST, 2]) }),
      'c:2 d:2 e:4',
    ],
    [
      "heeds a node's limit on pods",
      { 'b/r/a': [8, { pods: 2 }], 'b/r/b': 1 },
      pods(3, { required: HOST }),
      undefined,
    ],
    ['leaves out closed nodes', { 'b/r/a': [1, { open: false }], 'b/r/b': 2 }, pods(1), 'b:1'],
    [
      'leaves out nodes that lack a level',
      { 'b/r/a': [1, { labels: { rack: undefined } }], 'b/r/b': 2 },
      pods(1),
      'b:1',
    ],
  ]) {
    it(title, () => assert.equal(where(cluster(nodes), set), expected));
  }

  it('names whole paths, and still fits pods node by node, where the lowest level is not the hostname', () => {
    const placer = cluster({ 'b/r1/a': 4, 'b/r1/b': 4, 'b/r2/c': 8, 'b/r2/d': 4 }, ['block', 'rack']);
    assert.equal(where(placer, pods(1, { required: 'rack' }, { each: 8 })), 'b/r2:1');
    assert.equal(where(placer, pods(2, { required: 'block' }, { each: 8 })), undefined);
    assert.equal(where(placer, pods(8, { required: 'rack' })), 'b/r1:8');
  });

  it("heeds taints, selectors, affinity and the flavor's labels and tolerations", () => {
    const taint = { key: 'spot', effect: 'NoExecute' };
    const placer = cluster({
      'b/r/tainted': [1, { taints: [taint] }],
      'b/r/shy': [2, { taints: [{ key: 'k', effect: 'PreferNoSchedule' }] }],
      'b/r/fast': [3, { labels: { speed: '9' } }],
    });
    const one = (podSet) => where(placer, pods(1, {}, podSet));
    const flavor = (spec) => ({ flavor: { spec: { ...FLAVOR.spec, ...spec } } });
    const faster = { matchExpressions: [{ key: 'speed', operator: 'Gt', values: ['5'] }] };
    assert.equal(one({}), 'shy:1');
    assert.equal(one({ tolerations: [taint] }), 'tainted:1');
    assert.equal(one({ tolerations: [{ ...taint, tolerationSeconds: 60 }] }), 'shy:1');
    assert.equal(one(flavor({ tolerations: [taint] })), 'tainted:1');
    assert.equal(one(flavor({ nodeLabels: { speed: '9' } })), 'fast:1');
    assert.equal(one({ nodeSelector: { speed: '9' } }), 'fast:1');
    assert.equal(one({ affinity: { nodeSelectorTerms: [faster] } }), 'fast:1');
  });

  it('gives each set the room that the earlier ones leave, and keeps none of it', () => {
    const placer = cluster({ 'b/r/a': 2, 'b/r/b': 3 });
    const sets = (second) => [pods(2, {}, { name: 'first' }), pods(second, {}, { name: 'second' })];
    assert.equal(placer.place(sets(4), NOBODY).podSet, 'second');
    assert.equal(where(placer, sets(3)), 'a:2 | b:3');
  });

  it('puts a leader in the domain of its workers, where it costs them least', () => {
    const request = { required: 'rack', podSetGroupName: 'g' };
    const group = (leader) => [
      pods(1, request, { name: 'leader', ...leader }),
      pods(2, request, { each: 4 }),
    ];
    const placer = cluster({ 'b/r1/a': 4, 'b/r1/b': 4, 'b/r2/c': 4, 'b/r2/d': 5 });
    assert.equal(where(placer, group({})), 'd:1 | c:1 d:1');
    assert.equal(where(placer, group({ nodeSelector: { [HOST]: 'c' } })), undefined);
  });

  it('says why in words that do not follow the load, and places nothing until it knows all pods', () => {
    const set = pods(4, { required: 'rack', ...slices([HOST, 2]) });
    const why = `topology dc has no room for 4 pods in one rack, each 2 in one ${HOST}`;
    assert.deepEqual(cluster(SMALL).place([set], NOBODY), { podSet: 'main', why });
    assert.deepEqual(Object.assign(cluster(RACK), { whole: false }).place([set], NOBODY), {
      podSet: 'main',
      why,
    });
  });

  it('objects to a flavor that cannot meet the request', () => {
    const objection = (request, flavor = FLAVOR, implied = false) =>
      cluster({}).objection(pods(4, request).podSet, flavor, implied);
    assert.equal(objection({ podIndexLabel: 'i' }, {}), undefined);
    assert.equal(objection(undefined, FLAVOR, true), undefined);
    assert.equal(objection({ required: 'rack' }), undefined);
    assert.match(objection(undefined), /only for pods that ask/);
    assert.match(objection({ unconstrained: true }, {}), /flavor has none/);
    assert.match(objection({ required: 'row' }), /no level row/);
    assert.match(objection({ required: 'rack' }, { spec: { topologyName: 'lost' } }), /no topology lost/);
    assert.match(objection({ required: 'rack', ...slices(['block', 2]) }), /above rack/);
    assert.match(objection(slices([HOST, 4], ['rack', 2])), /does not have rack below/);
    assert.match(objection(slices(['rack', 4], [HOST, 3])), /slices of 3/);
    assert.match(objection({ podSetSliceRequiredTopology: 'rack' }), /slices of 0/);
  });
});
