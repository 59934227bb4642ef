import assert from 'node:assert/strict';
import { checkTopologyAnnotations, topologyRequestOf } from '../../src/jobs/topology-annotations.ts';

const annotated = (short) => ({
  annotations: Object.fromEntries(
    Object.entries(short).map(([key, value]) => [`kueue.x-k8s.io/podset-${key}`, value]),
  ),
});
const RACK = { 'required-topology': 'example.com/rack' };
const slice = (size) => ({ 'slice-required-topology': 'rack', 'slice-size': size });
const layers = (...list) => ({
  'slice-required-topology-constraints': JSON.stringify(list.map(([topology, size]) => ({ topology, size }))),
});
const check = (...sets) =>
  checkTopologyAnnotations(
    sets.map(([short, count], index) => ({ path: `sets[${index}]`, metadata: annotated(short), count })),
  );

describe('topology annotations', () => {
  it("become a Workload's request, whatever blanks surround them", () => {
    assert.equal(topologyRequestOf(undefined), undefined);
    assert.deepEqual(topologyRequestOf({}, { podIndexLabel: 'i' }), { podIndexLabel: 'i' });
    assert.deepEqual(topologyRequestOf(annotated({ 'unconstrained-topology': 'False' })), {
      unconstrained: false,
    });
    assert.deepEqual(topologyRequestOf(annotated({ 'preferred-topology': 'block\n', ...slice(' 4') })), {
      preferred: 'block',
      podSetSliceRequiredTopology: 'rack',
      podSetSliceSize: 4,
    });
    assert.deepEqual(topologyRequestOf(annotated(layers(['rack', 4]))), {
      podsetSliceRequiredTopologyConstraints: [{ topology: 'rack', size: 4 }],
    });
    assert.throws(() => topologyRequestOf(annotated(slice('many'))), /slice-size must be a whole number/);
  });

  it('are refused with the field and the cause', () => {
    assert.deepEqual(
      check([{ ...RACK, ...layers(['a', 8], ['b', 4], ['c', 4]) }, 8], [slice('8'), undefined]),
      [],
    );
    assert.deepEqual(check([{ 'required-topology': 'a rack' }, 1]), [
      'sets[0].annotations[kueue.x-k8s.io/podset-required-topology]: must be the key of a node label',
    ]);
    for (const [short, message] of [
      [{ ...RACK, 'preferred-topology': 'a' }, /together with .*required/],
      [{ ...RACK, 'unconstrained-topology': 'false' }, /together with .*required/],
      [{ 'unconstrained-topology': 'yes' }, /"true" or "false"/],
      [{ 'slice-size': '2' }, /needs .*slice-required-topology$/],
      [{ 'slice-required-topology': 'a' }, /needs .*slice-size/],
      [slice('0'), /1 or more/],
      [slice('4294967297'), /1 or more/],
      [slice('9'), /slices of 9 pods, but the pod set has 8/],
      [layers(['a', 16]), /slices of 16/],
      [layers(), /1 to 3/],
      [layers(['a', 1], ['b', 1], ['c', 1], ['d', 1]), /1 to 3/],
      [{ 'slice-required-topology-constraints': '[{' }, /JSON list/],
      [layers(['a', 4], ['a', 2]), /names a twice/],
      [layers(['a', 4], ['b', 3]), /does not divide/],
      [{ ...slice('2'), ...layers(['a', 2]) }, /together with .*slice-size/],
      [{ ...RACK, 'group-name': '12' }, /not a number/],
      [{ 'group-name': 'g' }, /needs .*required-topology or/],
      [{ ...RACK, 'group-name': 'g', ...slice('2') }, /group-name\]: cannot be set together/],
    ]) {
      assert.match(check([short, 8]).join('\n'), new RegExp(message, 'm'));
    }
  });

  it('make a group only of a leader and its workers, at one level', () => {
    const member = { ...RACK, 'group-name': 'g' };
    assert.deepEqual(check([member, 1], [RACK, 3], [member, 4]), []);
    assert.match(check([member, 1])[0], /2 pod sets, not 1/);
    assert.match(check([member, 1], [member, 1], [member, 1])[2], /^sets\[2\].*not 3/);
    assert.match(check([member, 2], [member, 2])[0], /single pod/);
    assert.match(check([member, 1], [{ ...member, 'required-topology': 'block' }, 2])[0], /same required/);
  });
});
