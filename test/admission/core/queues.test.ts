import assert from 'node:assert/strict';
import { conditionReasonOf } from '../../../src/admission/reasons.ts';
import { Cluster, group, podSet } from './builders.ts';

const STRICT = { queueingStrategy: 'StrictFIFO' };
const SHORT = "couldn't assign flavors to pod set main: insufficient unused quota for gpu in flavor default";

describe('a ClusterQueue', () => {
  it('admits by priority, then age, then uid, all in one cycle', () => {
    const cluster = new Cluster().queue('q', 4);
    cluster.submit('new', 'q', 1, { queuedAt: 9 }).submit('b', 'q', 1, { queuedAt: 5 });
    cluster.submit('a', 'q', 1, { queuedAt: 5 }).submit('late', 'q', 1, { queuedAt: 10 });
    cluster.submit('high', 'q', 1, { queuedAt: 20, priority: 1 });
    assert.deepEqual(
      cluster.core.cycle(0, 100).map(({ kind, uid }) => `${kind} ${uid}`),
      ['reserve high', 'reserve a', 'reserve b', 'reserve new', 'wait late'],
    );
  });

  it('lets a small workload pass a large one, unless it is StrictFIFO', () => {
    const cluster = new Cluster().queue('easy', 4).queue('strict', 4, STRICT);
    cluster.start('easy-running', 'easy', 2).start('strict-running', 'strict', 2);
    for (const queue of ['easy', 'strict']) {
      cluster.submit(`${queue}-large`, queue, 3);
      cluster.submit(`${queue}-small`, queue, 1);
    }
    assert.deepEqual(cluster.run().admitted, ['easy-small']);
    assert.equal(cluster.why('strict-large'), SHORT);
    assert.match(cluster.why('strict-small'), /ahead of it in ClusterQueue strict, which is StrictFIFO/);
    assert.deepEqual(cluster.remove('strict-running').run().admitted, ['strict-large', 'strict-small']);
  });

  it('does not let a workload from another namespace block a StrictFIFO line', () => {
    const namespaceSelector = { matchLabels: { team: 'a' } };
    const cluster = new Cluster().queue('q', 2, { ...STRICT, namespaceSelector });
    cluster.core.setNamespace('team', { team: 'a' });
    cluster.core.setLocalQueue('other/q', { spec: { clusterQueue: 'q' } });
    cluster.submit('stranger', 'q', 1, { namespace: 'other', localQueue: 'other/q' }).submit('own', 'q', 1);
    assert.deepEqual(cluster.run().admitted, ['own']);
    assert.match(cluster.why('stranger'), /namespace doesn't match/);
    cluster.core.setNamespace('other', { team: 'a' });
    assert.deepEqual(cluster.run().admitted, ['stranger']);
  });

  it('selects no namespace without a selector, nor an unknown one by what it lacks', () => {
    const namespaceSelector = { matchExpressions: [{ key: 'banned', operator: 'DoesNotExist' }] };
    const cluster = new Cluster().queue('none', 1, { namespaceSelector: undefined });
    cluster.queue('most', 1, { namespaceSelector }).submit('a', 'none', 1).submit('b', 'most', 1);
    assert.deepEqual(cluster.run().admitted, []);
    cluster.core.setNamespace('team', {});
    assert.deepEqual(cluster.run().admitted, ['b']);
  });

  it('names each thing that is missing or stopped, as it is mended', () => {
    const cluster = new Cluster().submit('job', 'q', 1);
    const { core } = cluster;
    const spec = { namespaceSelector: {}, resourceGroups: [group({ default: { gpu: 1 } })] };
    const steps = [
      [() => {}, "LocalQueue q doesn't exist"],
      [
        () => core.setLocalQueue('team/q', { spec: { clusterQueue: 'cq', stopPolicy: 'Hold' } }),
        'LocalQueue q is inactive: it is stopped',
      ],
      [() => core.setLocalQueue('team/q', { spec: { clusterQueue: 'cq' } }), "ClusterQueue cq doesn't exist"],
      [() => core.setClusterQueue('cq', { spec }), 'ClusterQueue cq is inactive (FlavorNotFound)'],
    ];
    for (const [step, message] of steps) {
      step();
      assert.deepEqual(cluster.run().told, ['job']);
      assert.equal(cluster.why('job'), message);
      assert.equal(conditionReasonOf(cluster.reasons.get('job')), 'Inadmissible');
    }
    assert.deepEqual(cluster.flavor('default').run().admitted, ['job']);
  });

  it("gives Kueue's reasons for being inactive, in Kueue's order", () => {
    const admissionChecksStrategy = { admissionChecks: [{ name: 'check' }] };
    const cluster = new Cluster().flavor('default', { topologyName: 'racks' });
    const { core } = cluster.queue('q', 1, { admissionChecksStrategy, stopPolicy: 'HoldAndDrain' });
    assert.deepEqual(core.faultOf('q'), {
      reason: 'Stopped',
      message:
        "Can't admit new workloads: is stopped, references missing AdmissionCheck(s): check, " +
        'references missing Topology(s): racks.',
    });
    cluster.queue('q', 1, { admissionChecksStrategy }).submit('job', 'q', 1);
    assert.equal(core.faultOf('q').reason, 'AdmissionCheckNotFound');
    core.setCheck('check', {});
    assert.equal(core.faultOf('q').reason, 'AdmissionCheckInactive');
    core.setCheck('check', { status: { conditions: [{ type: 'Active', status: 'True' }] } });
    assert.equal(core.faultOf('q').reason, 'TopologyNotFound');
    assert.deepEqual(cluster.run().admitted, []);
    cluster.nodes.gpus = { node: 1 };
    core.topologyChanged();
    assert.equal(core.faultOf('q'), undefined);
    assert.deepEqual(cluster.run().admitted, ['job']);
    core.setClusterQueue('q', { metadata: { deletionTimestamp: '2027-01-01T00:00:00Z' } });
    assert.equal(core.faultOf('q').reason, 'Terminating');
  });

  it('is not stopped by a malformed neighbour, or by a loop in another tree', () => {
    const cluster = new Cluster().queue('good', 1, { cohortName: 'all' });
    cluster.queue('bad', { default: { gpu: 'plenty' } }, { cohortName: 'all' }).cohort('all', -1);
    cluster.cohort('a', 1, { parentName: 'b' }).cohort('b', 1, { parentName: 'a' });
    cluster.queue('looped', 1, { cohortName: 'a' });
    for (const queue of ['good', 'bad', 'looped']) cluster.submit(queue, queue, 1);
    assert.deepEqual(cluster.run().admitted, ['good']);
    assert.match(cluster.core.faultOf('bad').message, /gpu is "plenty"/);
    assert.equal(cluster.core.faultOf('looped').reason, 'CohortLoop');
    assert.deepEqual(cluster.cohort('b', 1).run().admitted, ['looped']);
  });

  it('is not stopped by a workload whose template is malformed', () => {
    const nodeTaints = [{ key: 'spot', effect: 'PreferNoSchedule' }];
    const cluster = new Cluster().flavor('default', { nodeTaints }).queue('q', 2);
    cluster.submit('bad', 'q', [podSet({ gpu: 1 }, { tolerations: 5 })]).submit('good', 'q', 1);
    assert.deepEqual(cluster.run().admitted, ['good']);
    assert.match(cluster.why('bad'), /^its pod sets cannot be read/);
  });

  it('charges a holding that was known before its queue, and says when it is over the limit', () => {
    const first = new Cluster().queue('q', 3).start('old', 'q', 3);
    const cluster = new Cluster();
    cluster.core.setWorkload(first.demands.get('old'), first.holdings.get('old'));
    assert.deepEqual(cluster.queue('q', 3).submit('new', 'q', 1).run().admitted, []);
    assert.equal(cluster.core.exceedsLimits('old'), false);
    assert.equal(cluster.queue('q', 2).core.exceedsLimits('old'), true);
  });

  it('gives back the quota of pods that are no longer needed', () => {
    const cluster = new Cluster().queue('q', 4).start('job', 'q', [podSet({ gpu: 1 }, { count: 4 })]);
    cluster.submit('a', 'q', 2).submit('b', 'q', 1).run();
    cluster.update('job', {}, { podSets: [podSet({ gpu: 1 }, { count: 2 })] });
    assert.deepEqual(cluster.run().admitted, ['a']);
  });

  it('admits one workload at a time with blockAdmission', () => {
    const cluster = new Cluster({ waitForPodsReady: { blockAdmission: true } }).queue('a', 9).queue('b', 9);
    cluster.submit('low', 'a', 1).submit('high', 'b', 1, { priority: 1 }).submit('last', 'b', 1);
    assert.deepEqual(cluster.run().admitted, ['high']);
    assert.equal(conditionReasonOf(cluster.reasons.get('low')), 'Waiting');
    assert.deepEqual(cluster.update('high', { podsReady: true }).run(), {
      admitted: ['low'],
      preempted: {},
      told: [],
    });
  });
});

describe('a cohort', () => {
  const member = { cohortName: 'all' };
  /** The most GPUs that one more workload of the queue could get. */
  const availableTo = (cluster, queue) => {
    cluster.submit('probe', queue, [podSet({ gpu: 1 }, { count: 1000, minCount: 1 })]).run();
    const count = cluster.holdings.get('probe')?.reservation.podSets[0].count ?? 0;
    cluster.remove('probe');
    return count;
  };

  it("borrows and lends as in the examples of Kueue's manual", () => {
    const cluster = new Cluster().queue('a', 9, member).queue('b', 12, member);
    assert.equal(availableTo(cluster, 'a'), 21);
    cluster.queue('a', [9, 1], member);
    assert.deepEqual([availableTo(cluster, 'a'), availableTo(cluster, 'b')], [10, 21]);
    cluster.queue('a', 9, member).queue('b', [12, undefined, 1], member);
    assert.equal(availableTo(cluster, 'a'), 10);
    assert.equal(availableTo(cluster.start('job', 'a', 10), 'b'), 11);
  });

  it('has quota and limits of its own, at each level', () => {
    const cluster = new Cluster().cohort('root', 10);
    cluster.cohort('left', [4, 3, 5], { parentName: 'root' }).queue('a', 2, { cohortName: 'left' });
    cluster.queue('b', 1, { cohortName: 'root' });
    assert.deepEqual([availableTo(cluster, 'a'), availableTo(cluster, 'b')], [2 + 4 + 3, 1 + 10 + 5]);
    assert.deepEqual(cluster.core.ancestorsOf('a'), ['left', 'root']);
    assert.deepEqual(cluster.core.subtreeQuotaOf('root'), new Map([['default', new Map([['gpu', 16n]])]]));
  });

  it('serves its owner before a borrower of higher priority', () => {
    const cluster = new Cluster().queue('owner', 2, member).queue('borrower', 0, member);
    cluster.submit('borrows', 'borrower', 2, { priority: 9 }).submit('owns', 'owner', 2);
    assert.deepEqual(cluster.run().admitted, ['owns']);
  });

  it('lends no more of the quota that a StrictFIFO head waits for and cannot reclaim', () => {
    const cluster = new Cluster().queue('owner', 4, { ...member, ...STRICT }).queue('other', 1, member);
    cluster.start('a', 'other', 2).start('b', 'other', 2).submit('head', 'owner', 4).submit('c', 'other', 1);
    assert.deepEqual(cluster.run().admitted, []);
    assert.deepEqual(cluster.remove('a').run().admitted, []);
    assert.deepEqual(cluster.remove('head').run().admitted, ['c']);
    assert.deepEqual(cluster.submit('head', 'owner', 4).remove('b').run().admitted, ['head']);
  });

  it('goes on lending if that head could not start on its own quota anyway', () => {
    const cluster = new Cluster().queue('owner', 4, { ...member, ...STRICT }).queue('other', 0, member);
    const sets = [podSet({ gpu: 3 }), podSet({ gpu: 3 }, { name: 'more' })];
    cluster.start('a', 'other', 2).submit('head', 'owner', sets).run();
    assert.deepEqual(cluster.submit('b', 'other', 1).run().admitted, ['b']);
  });

  it('counts exactly beyond 2^53', () => {
    const cluster = new Cluster().queue('q', { default: { memory: '9007199254740993' } });
    cluster.start('most', 'q', { memory: '9007199254740992' }).start('one', 'q', { memory: 1 });
    assert.deepEqual(cluster.submit('more', 'q', { memory: 1 }).run().admitted, []);
  });
});
