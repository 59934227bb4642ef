import assert from 'node:assert/strict';
import { Cluster, Nodes, podSet } from './builders.ts';

const TWO = { spot: { gpu: 2 }, reserved: { gpu: 2 } };

describe('flavors', () => {
  it('are tried in order, one for each resource group, with earlier pod sets counting against later ones', () => {
    const cluster = new Cluster().queue('q', [TWO, { plain: { cpu: 8, pods: 9 } }]);
    const sets = ['a', 'b'].map((name) => podSet({ gpu: 1, cpu: '500m' }, { name, count: 2 }));
    const [a] = cluster.start('job', 'q', sets).holdings.get('job').reservation.podSets;
    assert.deepEqual(cluster.flavorsOf('job'), ['spot', 'reserved']);
    assert.deepEqual(Object.fromEntries(a.flavors), { gpu: 'spot', cpu: 'plain', pods: 'plain' });
    assert.deepEqual(Object.fromEntries(a.usage), { gpu: 2n, cpu: 1000n, pods: 2n });
  });

  it('are chosen again when the first choice leaves a later pod set nothing', () => {
    const cluster = new Cluster().flavor('reserved', { nodeLabels: { spot: 'no' } }).queue('q', TWO);
    const choosy = podSet({ gpu: 2 }, { name: 'choosy', nodeSelector: { spot: 'yes' } });
    cluster.start('job', 'q', [podSet({ gpu: 2 }), choosy]);
    assert.deepEqual(cluster.flavorsOf('job'), ['reserved', 'spot']);
  });

  it('are not tried in every combination for 18 pod sets that cannot all fit', () => {
    const cluster = new Cluster().queue('q', { a: { gpu: 4 }, b: { gpu: 4 }, c: { gpu: 4 }, d: { gpu: 5 } });
    const sets = Array.from({ length: 18 }, (_, at) => podSet({ gpu: 1 }, { name: `set${at}` }));
    assert.deepEqual(cluster.submit('job', 'q', sets).run().told, ['job']);
    assert.match(cluster.why('job'), /pod set set17: insufficient quota for gpu in flavor a/);
  });

  it('keep out pods that do not tolerate their taints or match their labels', () => {
    const taint = { key: 'spot', value: 'true', effect: 'NoSchedule' };
    const cluster = new Cluster().flavor('spot', { nodeTaints: [taint] });
    cluster.flavor('reserved', { nodeLabels: { zone: 'a' } }).queue('q', TWO);
    const inZone = (zone) => ({
      nodeSelectorTerms: [{ matchExpressions: [{ key: 'zone', operator: 'In', values: [zone] }] }],
    });
    cluster.start('tolerant', 'q', [
      podSet({ gpu: 1 }, { tolerations: [{ key: 'spot', operator: 'Exists' }] }),
    ]);
    cluster.start('near', 'q', [
      podSet({ gpu: 1 }, { affinity: inZone('a'), nodeSelector: { disk: 'ssd' } }),
    ]);
    cluster.submit('far', 'q', [podSet({ gpu: 1 }, { affinity: inZone('b') })]).run();
    assert.deepEqual([cluster.flavorsOf('tolerant'), cluster.flavorsOf('near')], [['spot'], ['reserved']]);
    assert.equal(
      cluster.why('far'),
      "couldn't assign flavors to pod set main: flavor reserved doesn't match node affinity, " +
        'untolerated taint spot=true:NoSchedule in flavor spot',
    );
    cluster.flavor('spot', { nodeTaints: [taint], tolerations: [{ key: 'spot', value: 'true' }] }).run();
    assert.deepEqual(cluster.flavorsOf('far'), ['spot']);
  });

  it('must cover each resource that is asked for, unless undeclared ones are ignored', () => {
    const strict = new Cluster().queue('q', 2).start('none', 'q', { gpu: 1, fpga: 0 });
    strict.submit('job', 'q', { gpu: 1, fpga: 1 }).run();
    assert.match(strict.why('job'), /resource fpga unavailable in ClusterQueue$/);
    const lenient = new Cluster({ resources: { ignoreUndeclared: true } }).queue('q', 1);
    const { podSets } = lenient.start('job', 'q', { gpu: 1, fpga: 1 }).holdings.get('job').reservation;
    assert.deepEqual([...podSets[0].usage.keys()], ['gpu']);
  });

  // The workload can have `a` by preempting, `b` by borrowing, and `c`, if the queue has it, outright.
  const next = { whenCanBorrow: 'TryNextFlavor', whenCanPreempt: 'TryNextFlavor' };
  for (const [flavorFungibility, ownsC, expected] of [
    [{}, true, 'b'],
    [{ whenCanPreempt: 'MayStopSearch' }, true, 'a'],
    [next, true, 'c'],
    [next, false, 'b'],
    [{ ...next, preference: 'PreemptionOverBorrowing' }, false, 'a'],
  ]) {
    it(`follow the fungibility ${JSON.stringify(flavorFungibility)} to ${expected}`, () => {
      const spec = {
        cohortName: 'all',
        flavorFungibility,
        preemption: { withinClusterQueue: 'LowerPriority' },
      };
      const cluster = new Cluster().cohort('all', { b: { gpu: 1 } });
      cluster.queue('q', { a: { gpu: 1 }, b: { gpu: 0 }, c: { gpu: Number(ownsC) } }, spec);
      const { preempted } = cluster.start('low', 'q', 1).submit('job', 'q', 1, { priority: 1 }).run();
      assert.deepEqual(Object.keys(preempted), expected === 'a' ? ['low'] : []);
      cluster.requeue(...Object.keys(preempted)).run();
      assert.deepEqual(cluster.flavorsOf('job'), [expected]);
    });
  }
});

describe('partial admission', () => {
  const elastic = [podSet({ gpu: 2 }, { count: 10, minCount: 3 })];
  const countOf = (cluster) => cluster.holdings.get('job')?.reservation.podSets[0].count;

  it('takes the most pods that fit, and no fewer than the least', () => {
    const cluster = new Cluster().queue('q', 15).start('other', 'q', 10).submit('job', 'q', elastic);
    assert.deepEqual(cluster.run().admitted, []);
    cluster.remove('other').run();
    assert.equal(countOf(cluster), 7);
  });

  it('preempts for all its pods before it makes do with fewer', () => {
    const cluster = new Cluster().queue('q', 20, { preemption: { withinClusterQueue: 'LowerPriority' } });
    cluster.start('low', 'q', 10).submit('job', 'q', elastic, { priority: 1 }).run();
    cluster.requeue('low').run();
    assert.equal(countOf(cluster), 10);
  });
});

describe('a flavor with a topology', () => {
  const onNodes = (gpus, spec) =>
    new Cluster({}, new Nodes(gpus)).flavor('default', { topologyName: 'racks' }).queue('q', 100, spec);
  const PREEMPTS = { preemption: { withinClusterQueue: 'LowerPriority' } };

  it('admits only what has nodes, and tries again when they change', () => {
    const cluster = onNodes({ a: 4, b: 4 }).submit('large', 'q', 8).submit('small', 'q', 1);
    assert.deepEqual(cluster.run().admitted, ['small']);
    assert.match(cluster.why('large'), /in flavor default, no node has room$/);
    cluster.nodes.gpus.c = 8;
    cluster.core.topologyChanged();
    assert.deepEqual(cluster.run().admitted, ['large']);
    assert.deepEqual(cluster.nodes.free(), { a: 3, b: 4, c: 0 });
    assert.deepEqual(cluster.remove('large').nodes.free(), { a: 3, b: 4, c: 8 });
  });

  it('gives way to the next flavor when its nodes are full', () => {
    const cluster = onNodes({ a: 1 }).queue('q', { default: { gpu: 9 }, plain: { gpu: 9 } });
    assert.deepEqual(cluster.start('job', 'q', 2).flavorsOf('job'), ['plain']);
  });

  it('is shared by the pod sets of a group, even one that asks for nothing', () => {
    const topologyRequest = { required: 'rack', podSetGroupName: 'team' };
    const cluster = onNodes({ a: 8 }).flavor('large', { topologyName: 'racks' });
    cluster.queue('q', { default: { gpu: 4 }, large: { gpu: 10 } });
    const workers = podSet({ gpu: 1 }, { count: 4, topologyRequest });
    for (const asks of [{ gpu: 1 }, {}]) {
      cluster.start('job', 'q', [podSet(asks, { name: 'leader', topologyRequest }), workers]);
      const flavor = asks.gpu ? 'large' : 'default';
      assert.deepEqual(cluster.flavorsOf('job'), [flavor, flavor]);
      assert.equal(cluster.nodes.taken.get('job').length, 2);
      cluster.remove('job');
    }
  });

  it('has victims that free the right node, and keeps that node for the preemptor', () => {
    const cluster = onNodes({ a: 4, b: 4 }, PREEMPTS).start('a1', 'q', 2).start('a2', 'q', 2);
    cluster.start('b1', 'q', 2, { priority: 9 }).start('b2', 'q', 2);
    const { preempted } = cluster.submit('job', 'q', 4, { priority: 5 }).run();
    assert.deepEqual(Object.keys(preempted).sort(), ['a1', 'a2']);
    assert.deepEqual(cluster.requeue('a1').run().admitted, []);
    assert.deepEqual(cluster.requeue('a2').run().admitted, ['job']);
  });

  it('has no victims if no node would then have room', () => {
    const cluster = onNodes({ a: 4, b: 4 }, PREEMPTS).start('a', 'q', 4).start('b', 'q', 4);
    assert.deepEqual(cluster.submit('job', 'q', 5, { priority: 5 }).run().preempted, {});
  });
});
