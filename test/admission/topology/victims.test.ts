// The search for victims, on the real placer.
import assert from 'node:assert/strict';
import fc from 'fast-check';
import { MUST_FIT } from '../../../src/api/berth/names.ts';
import { Cluster, podSet } from '../core/builders.ts';
import { at, boundPod, cluster, FLAVOR, HOST, pods, slices } from './cluster.ts';

const RUNS = { numRuns: Number(process.env.BERTH_RUNS ?? 60) };
const FITTED = { metadata: { annotations: { [MUST_FIT]: 'true' } } };
const upTo = (max, min = 0) => fc.integer({ min, max });

/** Each node has 4 GPUs, and runs a workload for each of its sizes. Quota is ample. */
function crowded(uses, flavor) {
  const placer = cluster(Object.fromEntries(uses.map((_, n) => [`b${n % 2}/r${n % 4}/n${n}`, 4])));
  const queues = new Cluster({}, placer).queue('q', 9999, {
    preemption: { withinClusterQueue: 'LowerPriority' },
  });
  queues.core.setFlavor('default', flavor);
  for (const [n, sizes] of uses.entries()) {
    for (const [index, gpu] of sizes.entries()) {
      const uid = `n${n}-${index}`;
      const podSets = [podSet({ gpu })];
      const held = {
        name: 'main',
        count: 1,
        flavors: new Map([['gpu', 'default']]),
        usage: podSets[0].quota,
      };
      const reservation = {
        clusterQueue: 'q',
        reservedAt: (7 * n + 31 * index) % 53,
        podSets: [{ ...held, placement: at(`n${n}:1`) }],
      };
      queues.holdings.set(uid, { reservation, admitted: true });
      queues.update(
        uid,
        {},
        { uid, namespace: 'team', localQueue: 'team/q', priority: 0, queuedAt: 0, podSets },
      );
    }
  }
  queues.run();
  return { placer, queues };
}

const anyUses = fc.array(fc.constantFrom([], [1], [4], [2, 2], [2, 1], [1, 1, 2]), {
  minLength: 2,
  maxLength: 8,
});
const anyRequest = fc.constantFrom(
  { unconstrained: true },
  { required: 'rack' },
  { required: 'block' },
  { preferred: HOST },
  { required: 'block', ...slices([HOST, 2]) },
  { preferred: 'block', ...slices(['rack', 2]) },
);
const anySet = fc.record({ count: upTo(5, 1), each: upTo(4, 1), request: anyRequest });

describe('victims on nodes', () => {
  it('are enough and all needed, and are found whenever the gang would fit on empty nodes', () => {
    let preemptions = 0;
    const holds = (uses, asks, isFitted) => {
      const flavor = isFitted ? FITTED : FLAVOR;
      const { placer, queues } = crowded(uses, flavor);
      const sets = asks.map(({ count, each, request }, n) =>
        pods(count, isFitted ? undefined : request, { name: `set${n}`, each, flavor }),
      );
      const fitsWithout = (uids) => 'placed' in placer.place(sets, new Set(['gang', ...uids]));
      const podSets = sets.map(({ podSet: each }) => ({ ...each, quota: each.requests }));
      const { admitted, preempted } = queues.submit('gang', 'q', podSets, { priority: 1 }).run();
      const victims = Object.keys(preempted);
      if (victims.length === 0) return assert.ok(admitted.length > 0 || !fitsWithout(queues.holdings.keys()));
      preemptions++;
      assert.ok(fitsWithout(victims));
      // Several sets are placed greedily, so more room may happen to suit them less.
      for (const spared of asks.length === 1 ? victims : [])
        assert.ok(!fitsWithout(victims.filter((uid) => uid !== spared)), `${spared} could stay`);
    };
    const anyGang = fc.array(anySet, { minLength: 1, maxLength: 2 });
    fc.assert(fc.property(anyUses, anyGang, fc.boolean(), holds), RUNS);
    assert.ok(preemptions > RUNS.numRuns / 10);
  });

  it('are enough where counting each set alone says that fewer would do', () => {
    const { queues } = crowded([[4], [4], [4], [4], [4]], FITTED);
    const podSets = [podSet({ gpu: 4 }, { count: 2 }), podSet({ gpu: 3 }, { name: 'master' })];
    const { preempted } = queues.submit('gang', 'q', podSets, { priority: 1 }).run();
    assert.equal(Object.keys(preempted).length, 3);
  });

  it('are not preemptors whose former pods linger, since those pods would stay', () => {
    const { placer, queues } = crowded([[3]], FITTED);
    placer.ledger.setPod('lingering', boundPod('n0', 1, 'again'));
    assert.deepEqual(Object.keys(queues.submit('again', 'q', 3, { priority: 1 }).run().preempted), ['n0-0']);
    queues.submit('whole', 'q', 4, { priority: 2 }).run();
    assert.match(queues.why('whole'), /no node has room/);

    placer.ledger.setPod('lingering', undefined);
    queues.core.topologyChanged();
    queues.run();
    assert.deepEqual(queues.remove('n0-0').run().admitted, ['whole']);
  });

  for (const [name, flavor, topologyRequest] of [
    ['in a Topology', FLAVOR, { required: 'block', podSetGroupName: 'all' }],
    ['on a flavor that must fit', FITTED, undefined],
  ]) {
    it(`cost only a few placings for a master and its many workers ${name}`, () => {
      const { placer, queues } = crowded(Array(200).fill([2, 1, 1]), flavor);
      const place = placer.place.bind(placer);
      let placings = 0;
      placer.place = (...args) => (placings++, place(...args));
      const podSets = [
        podSet({ gpu: 4 }, { count: 49, topologyRequest }),
        podSet({ gpu: 4 }, { name: 'master', topologyRequest }),
      ];
      const { preempted } = queues.submit('gang', 'q', podSets, { priority: 1 }).run();
      assert.equal(Object.keys(preempted).length, 3 * 50);
      assert.ok(placings < 10, `${placings} placings`);
    });
  }
});

describe("the placer's gauge", () => {
  it('says of one set just what placing it would, as workloads go and come back', () => {
    const holds = (uses, { count, each, request }, picks) => {
      const [gauged, placed] = [crowded(uses, FLAVOR), crowded(uses, FLAVOR)];
      // A last slice that is not full is beyond it.
      const sets = [pods(2 * count, request, { each })];
      const [uids, gone] = [[...gauged.queues.holdings.keys(), 'unknown'], new Set()];
      const gauge = gauged.placer.gauge(sets, gone);
      for (const pick of picks) {
        const uid = uids[pick % uids.length];
        if (!gone.delete(uid)) gone.add(uid);
        gauge.suppose(uid, gone.has(uid));
        assert.equal(gauge.mayFit(), 'placed' in placed.placer.place(sets, gone));
        // A search does so now and then, which moves what the ledger has free.
        if (pick % 3 === 0) gauged.placer.place(sets, gone);
      }
    };
    fc.assert(fc.property(anyUses, anySet, fc.array(fc.nat()), holds), RUNS);
  });
});
