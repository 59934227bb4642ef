import assert from 'node:assert/strict';
import { Cluster, FAIR, podSet } from './builders.ts';

const within = (withinClusterQueue = 'LowerPriority') => ({ preemption: { withinClusterQueue } });
const member = (preemption = {}, cohortName = 'all') => ({ cohortName, preemption });
const RECLAIMS = { reclaimWithinCohort: 'Any' };
const at = (priority) => ({ priority });

describe('preemption within a ClusterQueue', () => {
  it('takes the lowest priority, then the newest, and puts back those it turns out not to need', () => {
    const cluster = new Cluster().queue('q', 6, within()).start('old', 'q', 2, at(1));
    cluster.start('new', 'q', 3, at(1)).start('lowest', 'q', 1);
    assert.deepEqual(cluster.submit('job', 'q', 3, at(2)).run().preempted, { new: 'InClusterQueue' });
    assert.match(cluster.why('job'), /^pending the preemption/);
  });

  it('evicts nobody if all that it may evict is not enough', () => {
    const cluster = new Cluster().queue('q', 4, within()).start('low', 'q', 2).start('equal', 'q', 2, at(1));
    assert.deepEqual(cluster.submit('job', 'q', 3, at(1)).run().preempted, {});
    assert.deepEqual(Object.keys(cluster.update('equal', {}, at(0)).run().preempted).sort(), [
      'equal',
      'low',
    ]);
  });

  it('lets the older of two equals preempt the newer, and never the reverse', () => {
    const cluster = new Cluster().queue('q', 1, within('LowerOrNewerEqualPriority'));
    cluster.start('new', 'q', 1, { queuedAt: 5 }).submit('twin', 'q', 1, { queuedAt: 5 });
    assert.deepEqual(cluster.run().preempted, {});
    assert.deepEqual(cluster.submit('old', 'q', 1, { queuedAt: 4 }).run().preempted, {
      new: 'InClusterQueue',
    });
    const { admitted, preempted } = cluster.requeue('new').run();
    assert.deepEqual([admitted, preempted], [['old'], {}]);
  });
});

describe('what a preemptor frees', () => {
  const preempting = (spec) => {
    const cluster = new Cluster()
      .queue('q', 4, { ...within(), ...spec })
      .start('a', 'q', 2)
      .start('b', 'q', 2);
    cluster.submit('job', 'q', 4, at(5)).run();
    return cluster;
  };

  it('stays charged until the victims are gone, and is held against them and newcomers', () => {
    const cluster = preempting().submit('small', 'q', 1, at(5));
    assert.deepEqual(cluster.run().admitted, []);
    assert.deepEqual(cluster.requeue('a').run().admitted, []);
    assert.deepEqual(cluster.update('b', { leaving: false }).run().preempted, {});
    assert.deepEqual(cluster.requeue('b').run().admitted, ['job']);
  });

  it('is held no further than the preemptor needs it', () => {
    const cluster = new Cluster().queue('q', 10, within()).start('victim', 'q', 6);
    cluster.submit('job', 'q', 7, at(1)).run();
    assert.deepEqual(cluster.submit('four', 'q', 4).submit('three', 'q', 3).run().admitted, ['three']);
    assert.deepEqual(cluster.requeue('victim').run().admitted, ['job']);
  });

  it('is let go when the preemptor is deleted or its queue stops', () => {
    assert.deepEqual(preempting().requeue('a').remove('job').run().admitted, ['a']);
    const cluster = preempting().requeue('a').queue('q', 4, { stopPolicy: 'Hold' });
    cluster.run();
    assert.deepEqual(cluster.queue('q', 4).run().admitted, ['a']);
  });

  it('goes to one of higher priority, with no further victim', () => {
    const cluster = preempting().requeue('a');
    const { admitted, preempted } = cluster.submit('urgent', 'q', 2, at(9)).run();
    assert.deepEqual([admitted, preempted], [['urgent'], {}]);
    assert.match(cluster.why('job'), /insufficient unused quota/);
  });

  it('does not go to one that was already waiting', () => {
    const cluster = new Cluster().queue('q', 4, within()).start('low', 'q', 3).start('top', 'q', 1, at(9));
    cluster.submit('waiting', 'q', 4, at(5)).submit('job', 'q', 2, at(1)).run();
    assert.deepEqual(cluster.remove('top').run().told, []);
    assert.deepEqual(cluster.requeue('low').run().admitted, ['job']);
  });

  it('is not taken by another preemptor whose own victim is slower', () => {
    const cluster = new Cluster().queue('q', 2, within()).start('quick', 'q', 1).start('slow', 'q', 1);
    assert.deepEqual(Object.keys(cluster.submit('first', 'q', 1, at(1)).run().preempted), ['slow']);
    assert.deepEqual(Object.keys(cluster.submit('second', 'q', 1, at(1)).run().preempted), ['quick']);
    assert.deepEqual(cluster.requeue('quick').run().admitted, ['second']);
  });

  it('is not waited for when another flavor comes free', () => {
    const cluster = new Cluster().queue('q', { a: { gpu: 1 }, b: { gpu: 1 } }, within());
    cluster.start('stuck', 'q', 1).start('high', 'q', 1, at(9)).submit('job', 'q', 1, at(1)).run();
    assert.deepEqual(cluster.remove('high').run().admitted, ['job']);
  });

  it('keeps the rest of a StrictFIFO line waiting, though it would fit', () => {
    const cluster = new Cluster().queue('q', 10, { ...within(), queueingStrategy: 'StrictFIFO' });
    cluster.start('victim', 'q', 6).submit('job', 'q', 7, at(1)).submit('small', 'q', 1, { queuedAt: 0 });
    assert.deepEqual(cluster.run().admitted, []);
    assert.deepEqual(cluster.requeue('victim').run().admitted, ['job', 'small']);
  });

  it('includes what is leaving anyway, whatever its priority', () => {
    const cluster = new Cluster().queue('q', 4, within()).start('low', 'q', 2).start('done', 'q', 2, at(9));
    cluster.update('done', { leaving: true }).submit('job', 'q', 2, at(1));
    assert.deepEqual(cluster.run().preempted, {});
    assert.deepEqual(cluster.remove('done').run().admitted, ['job']);
  });

  it('is not freed while blockAdmission would keep the preemptor waiting', () => {
    const cluster = new Cluster({ waitForPodsReady: { blockAdmission: true } }).queue('q', 1, within());
    assert.deepEqual(cluster.start('low', 'q', 1).submit('job', 'q', 1, at(1)).run().preempted, {});
    assert.deepEqual(cluster.update('low', { podsReady: true }).run().preempted, { low: 'InClusterQueue' });
  });
});

describe('preemption in a cohort', () => {
  it('reclaims from borrowers, only down to their own quota, and before it touches its own', () => {
    const cluster = new Cluster().queue('q', 4, member({ ...RECLAIMS, withinClusterQueue: 'LowerPriority' }));
    cluster.queue('modest', 2, member()).queue('greedy', 2, member()).start('own', 'q', 2, at(-5));
    cluster
      .start('modest', 'modest', 2, at(-9))
      .start('kept', 'greedy', 2, at(9))
      .start('lent', 'greedy', 2, at(8));
    assert.deepEqual(cluster.submit('job', 'q', 2).run().preempted, { lent: 'InCohortReclamation' });
  });

  it('spares equal priorities under LowerPriority', () => {
    const cluster = new Cluster().queue('q', 1, member({ reclaimWithinCohort: 'LowerPriority' }));
    cluster.queue('other', 0, member()).start('lent', 'other', 1);
    assert.deepEqual(cluster.submit('job', 'q', 1).run().preempted, {});
    assert.deepEqual(cluster.update('job', {}, at(1)).run().preempted, { lent: 'InCohortReclamation' });
  });

  it('preempts in order to borrow only with borrowWithinCohort, up to its threshold', () => {
    const victimsWith = (borrowWithinCohort) => {
      const cluster = new Cluster()
        .cohort('all', 2)
        .queue('q', 0, member({ ...RECLAIMS, borrowWithinCohort }));
      cluster.queue('other', 0, member()).start('lent', 'other', 2, at(5));
      return cluster.submit('job', 'q', 1, at(9)).run().preempted;
    };
    const taken = { lent: 'InCohortReclaimWhileBorrowing' };
    assert.deepEqual(victimsWith({ policy: 'Never' }), {});
    assert.deepEqual(victimsWith({ policy: 'LowerPriority' }), taken);
    assert.deepEqual(victimsWith({ policy: 'LowerPriority', maxPriorityThreshold: 5 }), taken);
    assert.deepEqual(victimsWith({ policy: 'LowerPriority', maxPriorityThreshold: 4 }), {});
  });

  it('preempts at home for more than the nominal quota only if it may preempt to borrow', () => {
    const victimsWith = (policy, config) => {
      const cluster = new Cluster(config).cohort('all', 1);
      cluster.queue('q', 2, member({ withinClusterQueue: 'LowerPriority', ...policy })).start('low', 'q', 1);
      return Object.keys(cluster.submit('job', 'q', 3, at(1)).run().preempted);
    };
    assert.deepEqual(victimsWith(RECLAIMS), []);
    assert.deepEqual(victimsWith({}, FAIR), []);
    assert.deepEqual(victimsWith(RECLAIMS, FAIR), ['low']);
    assert.deepEqual(victimsWith({ ...RECLAIMS, borrowWithinCohort: { policy: 'LowerPriority' } }), ['low']);
  });

  it("takes its own cohort's quota back from outside, but spares a cohort that is within its own", () => {
    const cluster = new Cluster()
      .cohort('ours', 2, { parentName: 'all' })
      .cohort('theirs', 2, { parentName: 'all' });
    cluster.queue('q', 0, member(RECLAIMS, 'ours')).queue('cousin', 0, member({}, 'theirs'));
    cluster
      .queue('outsider', 0, member())
      .start('cousin', 'cousin', 2)
      .start('outsider', 'outsider', 2, at(9));
    assert.deepEqual(cluster.submit('job', 'q', 2).run().preempted, { outsider: 'InCohortReclamation' });
  });

  it('tells what the first pod set lacks, when a second that has its quota takes away the right to reclaim', () => {
    const cluster = new Cluster().queue('q', { default: { cpu: 0, gpu: 1 } }, member(RECLAIMS));
    cluster.queue('other', { default: { cpu: 1, gpu: 0 } }, member()).start('lent', 'other', 1);
    cluster.submit('job', 'q', [podSet({ gpu: 1 }), podSet({ cpu: 1 }, { name: 'second' })]).run();
    assert.match(cluster.why('job'), /pod set main: insufficient unused quota for gpu/);
  });

  describe('by a borrower', () => {
    const policy = { ...RECLAIMS, borrowWithinCohort: { policy: 'LowerPriority' } };
    const pair = () => new Cluster().queue('a', 2, member(policy)).queue('b', 2, member(policy));
    const owed = () => pair().start('large', 'b', 4).submit('waiting', 'b', 2);

    it("evicts nobody while one in the victim's line would take the quota back", () => {
      const cluster = owed().submit('job', 'a', 3, at(9));
      assert.deepEqual(cluster.run().preempted, {});
      assert.deepEqual(cluster.remove('waiting').run().preempted, { large: 'InCohortReclaimWhileBorrowing' });
      assert.deepEqual(cluster.requeue('large').run().admitted, ['job']);
    });

    it('evicts nobody if a victim would take it back', () => {
      const cluster = pair().start('large', 'b', 3, at(1)).start('small', 'b', 1);
      assert.deepEqual(cluster.submit('job', 'a', 4, at(9)).run().preempted, {});
    });

    it('goes ahead if there is room for both', () => {
      const cluster = pair().start('large', 'b', 4).submit('waiting', 'b', 1).submit('job', 'a', 3, at(9));
      assert.deepEqual(Object.keys(cluster.run().preempted), ['large']);
      assert.deepEqual(cluster.requeue('large').run().admitted, ['job', 'waiting']);
    });

    it('looks in another queue instead', () => {
      const cluster = owed().queue('a', { default: { gpu: 2 }, spot: { gpu: 0 } }, member(policy));
      cluster.cohort('all', { spot: { gpu: 3 } }).queue('c', { spot: { gpu: 0 } }, member());
      cluster.start('lent', 'c', 3, at(1));
      assert.deepEqual(Object.keys(cluster.submit('job', 'a', 3, at(9)).run().preempted), ['lent']);
    });

    it("still gives way to an owner that comes later, and then it's over", () => {
      const cluster = pair().start('large', 'b', 4).submit('job', 'a', 3, at(9));
      cluster.run();
      assert.deepEqual(cluster.submit('owner', 'b', 2).run().preempted, {});
      const { admitted, preempted } = cluster.requeue('large').run();
      assert.deepEqual([admitted, preempted], [['owner'], {}]);
    });
  });
});

describe('fair sharing', () => {
  const shared = (total, weights, config = FAIR) => {
    const cluster = new Cluster(config).cohort('all', total);
    for (const [name, weight] of Object.entries(weights)) {
      cluster.queue(name, 0, { ...member(RECLAIMS), fairSharing: { weight } });
    }
    return cluster;
  };
  const submitMany = (cluster, queue, count) => {
    for (let n = 0; n < count; n++) cluster.submit(`${queue}${n}`, queue, 1);
    return cluster;
  };
  const heldBy = (cluster, queue) =>
    [...cluster.holdings.keys()].filter((uid) => uid.startsWith(queue)).length;

  it('divides spare quota by weight, and gives the share in thousandths, rounded up', () => {
    const cluster = shared(9, { a: 1, b: '2', c: 0 });
    for (const queue of ['c', 'a', 'b']) submitMany(cluster, queue, 9);
    cluster.run();
    assert.deepEqual(
      ['a', 'b', 'c'].map((queue) => heldBy(cluster, queue)),
      [3, 6, 0],
    );
    assert.equal(cluster.core.weightedShareOf('ClusterQueue', 'a'), 334n);
    assert.equal(cluster.core.weightedShareOf('ClusterQueue', 'b'), 334n);
    assert.equal(
      shared(1, { c: 0 }).start('c', 'c', 1).core.weightedShareOf('ClusterQueue', 'c'),
      2n ** 63n - 1n,
    );
  });

  it('divides between cohorts before it divides within them', () => {
    const cluster = shared(8, { a: 1 }).cohort('pair', undefined, { parentName: 'all' });
    for (const queue of ['b', 'c']) cluster.queue(queue, 0, member({}, 'pair'));
    for (const queue of ['b', 'c', 'a']) submitMany(cluster, queue, 8);
    cluster.run();
    assert.deepEqual(
      ['a', 'b', 'c'].map((queue) => heldBy(cluster, queue)),
      [4, 2, 2],
    );
    assert.equal(cluster.core.weightedShareOf('Cohort', 'pair'), 500n);
  });

  it('preempts from the highest share until the shares are even', () => {
    const cluster = shared(9, { a: 1, b: 1, c: 1 });
    submitMany(submitMany(cluster, 'a', 6), 'b', 3).run();
    const { preempted } = submitMany(cluster, 'c', 9).run();
    assert.deepEqual(Object.values(preempted), Array(3).fill('InCohortFairSharing'));
    assert.deepEqual(cluster.requeue(...Object.keys(preempted)).run().preempted, {});
    assert.deepEqual(
      ['a', 'b', 'c'].map((queue) => heldBy(cluster, queue)),
      [3, 3, 3],
    );
  });

  it('takes a victim that leaves its queue worse off only under LessThanInitialShare', () => {
    const victimsWith = (...strategies) => {
      const cluster = shared(4, { a: 1, b: 1 }, { fairSharing: { strategies } }).start('large', 'a', 4);
      return Object.keys(cluster.submit('job', 'b', 2).run().preempted);
    };
    assert.deepEqual(victimsWith('LessThanOrEqualToFinalShare'), []);
    assert.deepEqual(victimsWith('LessThanOrEqualToFinalShare', 'LessThanInitialShare'), ['large']);
  });

  it("preempts once another queue's share has grown past its own, on whatever resource", () => {
    const none = { default: { cpu: 0, gpu: 0 } };
    const cluster = new Cluster(FAIR).cohort('all', { default: { cpu: 4, gpu: 4 } });
    cluster.queue('a', none, member()).queue('b', none, member(RECLAIMS)).start('lent', 'a', 2);
    assert.deepEqual(cluster.submit('job', 'b', 3).run().preempted, {});
    assert.deepEqual(cluster.submit('cpus', 'a', { cpu: 4 }).run().preempted, {
      lent: 'InCohortFairSharing',
    });
  });

  it('lets a queue have its nominal quota whatever its share', () => {
    const cluster = new Cluster(FAIR).cohort('all', { default: { cpu: 10 } });
    cluster.queue('q', { default: { cpu: 0, gpu: 10 } }, member(RECLAIMS)).start('cpus', 'q', { cpu: 10 });
    cluster.queue('other', 0, member()).start('lent', 'other', 1);
    assert.deepEqual(cluster.submit('job', 'q', 10).run().preempted, { lent: 'InCohortReclamation' });
  });

  it('does not let two queues take a resource from each other in turn while their shares stand on another', () => {
    const none = { default: { cpu: 0, gpu: 0 } };
    const cluster = new Cluster(FAIR).cohort('all', { default: { cpu: 10, gpu: 4 } });
    cluster.queue('a', none, member(RECLAIMS)).queue('b', none, member(RECLAIMS));
    cluster.start('a-cpus', 'a', { cpu: 5 }).start('b-cpus', 'b', { cpu: 5 }).start('a', 'a', 2);
    cluster.queue('c', none, { ...member(), fairSharing: { weight: 9 } }).start('c', 'c', 1);
    // Both shares are a half, with or without these 2 GPUs of 4.
    assert.deepEqual(cluster.submit('b', 'b', 2).run().preempted, { a: 'InCohortFairSharing' });
    const { admitted, preempted } = cluster.requeue('a').run();
    assert.deepEqual([admitted, preempted], [['b'], {}]);
  });
});

describe('admission fair sharing', () => {
  const MINUTE = 60_000;
  const taking = (statusOfA, resourceWeights = new Map()) => {
    const admissionFairSharing = { halfLifeMs: MINUTE, samplingIntervalMs: MINUTE, resourceWeights };
    const cluster = new Cluster({ admissionFairSharing });
    cluster.queue('q', 4, { admissionScope: { admissionMode: 'UsageBasedAdmissionFairSharing' } });
    const fairSharing = { admissionFairSharingStatus: statusOfA };
    cluster.core.setLocalQueue('team/a', { spec: { clusterQueue: 'q' }, status: { fairSharing } });
    cluster.core.setLocalQueue('team/b', { spec: { clusterQueue: 'q' } });
    return cluster;
  };

  it('has LocalQueues take turns within one cycle, the least used first, whatever the priorities', () => {
    const cluster = taking({ consumedResources: { gpu: '700m' }, lastUpdate: '2027-01-01T00:00:00Z' });
    for (const n of [1, 2, 3]) cluster.submit(`a${n}`, 'a', 1, at(9)).submit(`b${n}`, 'b', 1);
    assert.deepEqual(cluster.run().admitted, ['b1', 'b2', 'a1', 'b3']);
  });

  it('halves what was consumed in each half-life, and blends in what is held', () => {
    const lastUpdate = '2027-01-01T00:00:00Z';
    const cluster = taking({ consumedResources: { gpu: 10 }, lastUpdate }, new Map([['gpu', 3]]));
    const now = Date.parse(lastUpdate) + 2 * MINUTE;
    cluster.start('job', 'a', 2).core.sampleUsage(now);
    // (10 + 2 / 2) / 4 + 2 * 3 / 4
    assert.deepEqual(cluster.core.consumedBy('team/a'), {
      resources: new Map([['gpu', 5n]]),
      list: { gpu: '4250m' },
      at: now,
      usage: 12.75,
    });
  });
});
