import assert from 'node:assert/strict';
import { advance } from '../../../src/admission/lifecycle/advance.ts';
import { reservationOf } from '../../../src/admission/lifecycle/reservations.ts';
import { isCharged, isLeaving, queuedAt, whyNotQueued } from '../../../src/admission/lifecycle/standing.ts';
import { DEFAULT_QUEUE_CONFIG } from '../../../src/api/kueue/config.ts';

const START = Date.parse('2027-01-01T00:00:00Z');
const [RUNNING, STARTING, STOPPED] = [
  { active: true, podsReady: true },
  { active: true, podsReady: false },
  { active: false, podsReady: false },
];
const reservation = {
  clusterQueue: 'cq',
  reservedAt: START,
  podSets: [
    { name: 'main', count: 4, flavors: new Map([['cpu', 'spot']]), usage: new Map([['cpu', 6000n]]) },
  ],
};
const eviction = {
  reason: 'Preempted',
  message: 'for another',
  preempted: { reason: 'InClusterQueue', message: '' },
};
const withReadiness = (more) => ({
  ...DEFAULT_QUEUE_CONFIG,
  waitForPodsReady: { ...DEFAULT_QUEUE_CONFIG.waitForPodsReady, ...more },
});

/** A Workload that stores each step as the API server would, and checks whether another write follows. */
class Life {
  constructor(spec = {}, facts = {}) {
    this.workload = {
      metadata: { creationTimestamp: '2026-12-31T00:00:00Z', ownerReferences: [{ kind: 'Job' }] },
      spec: { queueName: 'lq', podSets: [{ name: 'main', count: 4 }], ...spec },
    };
    const config = DEFAULT_QUEUE_CONFIG;
    this.facts = {
      now: START,
      config,
      owner: STOPPED,
      podsUntil: 0,
      localQueue: {},
      clusterQueue: {},
      ...facts,
    };
  }

  /** Facts stay in force, but for the core's decisions. */
  step({ reservation, eviction, seconds = 0, again = false, ...facts } = {}) {
    Object.assign(this.facts, facts, { now: this.facts.now + seconds * 1000 });
    const step = advance(this.workload, { ...this.facts, reservation, eviction });
    if (step.status) this.workload = { ...this.workload, status: JSON.parse(JSON.stringify(step.status)) };
    assert.equal(Boolean(advance(this.workload, this.facts).status), again);
    return step;
  }

  run() {
    this.step({ reservation });
    this.step({ owner: RUNNING, podsUntil: Infinity });
    return this;
  }

  stop(seconds = 0) {
    return this.step({ owner: STOPPED, podsUntil: 0, seconds });
  }

  has(expected) {
    const { conditions } = this.workload.status;
    const all = Object.fromEntries(
      conditions.map(({ type, status, reason }) => [type, `${status} ${reason}`]),
    );
    assert.deepEqual(Object.fromEntries(Object.keys(expected).map((type) => [type, all[type]])), expected);
  }

  get charged() {
    return isCharged(this.workload, this.facts, this.facts.now);
  }

  get inLine() {
    return !this.charged && !whyNotQueued(this.workload, this.facts);
  }
}

describe("a Workload's life", () => {
  it('is admitted in one write', () => {
    const life = new Life();
    assert.equal(life.step().status, undefined);
    assert.equal(life.step({ reservation }).explanatory, false);
    life.has({
      QuotaReserved: 'True QuotaReserved',
      Admitted: 'True Admitted',
      PodsReady: 'False WaitForStart',
    });
    assert.deepEqual(life.workload.status.admission, {
      clusterQueue: 'cq',
      podSetAssignments: [{ name: 'main', count: 4, flavors: { cpu: 'spot' }, resourceUsage: { cpu: '6' } }],
    });
  });

  it('says why it waits, in a write that can be put off', () => {
    const life = new Life();
    assert.ok(life.step({ waiting: { reason: 'Pending', message: 'no quota' } }).explanatory);
    life.has({ QuotaReserved: 'False Pending' });
  });

  it('keeps its quota after a preemption until its owner has stopped and its pods are gone', () => {
    const life = new Life().run();
    life.step({ eviction });
    life.has({ Evicted: 'True Preempted', Preempted: 'True InClusterQueue' });
    for (const facts of [{ owner: STOPPED }, { owner: 'unknown', podsUntil: 0 }, { owner: 'external' }]) {
      life.step(facts);
      assert.ok(life.charged);
    }
    life.stop(90);
    life.has({ QuotaReserved: 'False Pending', Admitted: 'False NoReservation', Requeued: 'True Preempted' });
    assert.ok(life.inLine);
    assert.equal(life.workload.status.accumulatedPastExecutionTimeSeconds, 90);

    life.step({ reservation });
    life.has({
      Evicted: 'False QuotaReserved',
      Preempted: 'False QuotaReserved',
      PodsReady: 'False WaitForStart',
    });
  });

  it('stores an eviction before it believes that its owner has not started', () => {
    const life = new Life();
    life.step({ reservation });
    life.step({ eviction, again: true });
    assert.ok(life.charged);
    life.step();
    assert.ok(life.inLine);
  });

  it('is never admitted if it is preempted before its admission is written', () => {
    assert.equal(new Life().step({ reservation, eviction }).status, undefined);
  });

  it('is charged after it finishes, and keeps its finalizer, while its pods last', () => {
    const life = new Life().run();
    const finished = { ...STOPPED, finished: { reason: 'Succeeded', message: '' } };
    const { next, wakeAt } = life.step({ owner: finished, podsUntil: START + 5000 });
    assert.deepEqual([life.charged, next, wakeAt], [true, undefined, START + 5000]);
    assert.equal(life.step({ seconds: 5 }).next, 'remove-finalizer');
    assert.ok(!life.charged);

    const config = { ...DEFAULT_QUEUE_CONFIG, retention: { afterFinishedMs: 60_000 } };
    assert.equal(life.step({ config, seconds: 54 }).next, 'remove-finalizer');
    assert.equal(life.step({ seconds: 1 }).next, 'delete');
  });

  it('can be preempted for the pods that a deleted owner left running, and then has them deleted', () => {
    const life = new Life().run();
    const leaving = () => isLeaving(life.workload, life.facts, life.facts.now);
    life.step({ owner: { ...STOPPED, finished: { reason: 'OwnerNotFound', message: '' } } });
    assert.ok(leaving());
    assert.equal(life.step({ seconds: 3600 }).next, undefined);
    assert.ok(life.charged && !leaving());
    assert.equal(life.step({ eviction }).next, undefined);
    assert.equal(life.step({ seconds: 30 }).next, 'delete-pods');
  });

  it('outlasts its deletion while its owner runs, and for a minute if nothing is known of that', () => {
    const life = new Life().run();
    life.workload.metadata.deletionTimestamp = '2027-01-01T00:00:00Z';
    assert.equal(life.step({ podsUntil: 0 }).next, undefined);
    assert.equal(life.step({ owner: 'unknown', seconds: 59 }).next, undefined);
    assert.equal(life.step({ seconds: 1 }).next, 'remove-finalizer');
    assert.equal(life.step({ owner: 'external' }).next, undefined);
  });

  it('gives back the share of pods that are done, and cannot take it again', () => {
    const life = new Life().run();
    life.step({ owner: { ...RUNNING, reclaimable: new Map([['main', 3]]) } });
    life.step({ owner: RUNNING });
    assert.deepEqual(reservationOf(life.workload).podSets[0].usage, new Map([['cpu', 1500n]]));
  });

  it('backs off for 60 s, then 120 s, when its pods are late, and is deactivated past the limit', () => {
    const life = new Life({}, { config: withReadiness({ timeoutMs: 10_000, backoffLimitCount: 2 }) });
    const timeOut = () => {
      life.step({ reservation });
      assert.equal(life.step({ owner: STARTING, seconds: 10 }).status, undefined);
      return life.step({ seconds: 1 });
    };
    for (const backoff of [60, 120]) {
      timeOut();
      const evictedAt = life.facts.now;
      assert.equal(life.stop().wakeAt, evictedAt + backoff * 1000);
      life.has({ Requeued: 'False PodsReadyTimeout' });
      assert.ok(!life.inLine);
      life.step({ seconds: backoff });
      life.has({ Requeued: 'True BackoffFinished' });
      assert.equal(queuedAt(life.workload, life.facts.config), evictedAt);
    }
    assert.equal(timeOut().next, 'deactivate');
    life.workload.spec.active = false;
    life.step();
    life.stop();
    life.has({ Evicted: 'True DeactivatedDueToRequeuingLimitExceeded', DeactivationTarget: undefined });
    life.workload.spec.active = true;
    life.step();
    life.has({ Requeued: 'True Reactivated' });
    assert.ok(life.inLine);
    assert.equal(life.workload.status.requeueState, undefined);
  });

  it('times recovery from when a pod stopped being ready, and nothing while its owner is unknown', () => {
    const life = new Life({}, { config: withReadiness({ recoveryTimeoutMs: 10_000 }) }).run();
    life.step({ owner: STARTING, seconds: 500 });
    life.has({ PodsReady: 'False WaitForRecovery' });
    life.step({ owner: RUNNING, seconds: 5 });
    life.has({ PodsReady: 'True Recovered' });
    life.step({ owner: STARTING });
    assert.equal(life.step({ owner: 'unknown', seconds: 11 }).status, undefined);
    life.step({ owner: STARTING });
    assert.deepEqual(life.workload.status.schedulingStats.evictions, [
      { reason: 'PodsReadyTimeout', underlyingCause: 'WaitForRecovery', count: 1 },
    ]);
  });

  it('adds up its execution time over admissions', () => {
    const life = new Life({ maximumExecutionTimeSeconds: 100 }).run();
    life.step({ eviction, seconds: 70 });
    life.stop();
    life.run();
    assert.equal(life.step({ seconds: 30 }).next, undefined);
    assert.equal(life.step({ seconds: 1 }).next, 'deactivate');
    life.workload.spec.active = false;
    life.step();
    life.stop();
    life.has({ Evicted: 'True DeactivatedDueToMaximumExecutionTimeExceeded' });
    life.workload.spec.active = true;
    life.step();
    assert.equal(life.workload.status.accumulatedPastExecutionTimeSeconds, undefined);

    // The job would be deleted after `afterDeactivatedByKueue` if the old cause stood.
    life.workload.spec.active = false;
    life.step();
    life.has({ Evicted: 'True Deactivated', Requeued: 'False Deactivated' });
  });

  it('never backs off for less than its time', () => {
    const life = new Life({}, { config: withReadiness({ timeoutMs: 10_000 }) });
    life.step({ reservation });
    life.step({ owner: STARTING, seconds: 11.5 });
    assert.equal(life.workload.status.requeueState.requeueAt, '2027-01-01T00:01:12Z');
  });

  it('takes no reservation that is for fewer pods than it has come to need', () => {
    const life = new Life();
    life.step({ owner: { ...STOPPED, reclaimable: new Map([['main', 3]]) } });
    life.step({ owner: STOPPED, reservation });
    assert.ok(life.inLine);
  });

  it('is not written for a message that Kueue words otherwise', () => {
    const life = new Life().run();
    for (const each of life.workload.status.conditions) each.message = 'as Kueue has it';
    assert.equal(life.step().status, undefined);
  });

  it('keeps its requests up to date while it waits for the same reason', () => {
    const life = new Life({}, { waiting: { reason: 'Pending', message: 'no quota' } });
    for (const cpu of [1000n, 2000n]) {
      life.step({ demand: { podSets: [{ name: 'main', count: 4, quota: new Map([['cpu', cpu]]) }] } });
    }
    assert.deepEqual(life.workload.status.resourceRequests, [{ name: 'main', resources: { cpu: '8' } }]);
  });

  describe('with admission checks', () => {
    const admissionChecks = [
      { name: 'all' },
      { name: 'spot', onFlavors: ['spot'] },
      { name: 'not', onFlavors: ['own'] },
    ];
    const resourceGroups = [{ flavors: [{ name: 'own' }, { name: 'spot' }] }];
    function reserved() {
      const life = new Life(
        {},
        { clusterQueue: { spec: { resourceGroups, admissionChecksStrategy: { admissionChecks } } } },
      );
      life.step({ reservation });
      return [life, life.workload.status.admissionChecks];
    }

    it('is admitted once those of its flavor are ready', () => {
      const [life, checks] = reserved();
      assert.deepEqual(
        checks.map(({ name }) => name),
        ['all', 'spot'],
      );
      checks[0].state = 'Ready';
      life.step();
      life.has({ Admitted: 'False UnsatisfiedAdmissionChecks' });
      life.workload.status.admissionChecks[1].state = 'Ready';
      life.step();
      life.has({ Admitted: 'True Admitted' });
    });

    it('is requeued after the time that a check asks for', () => {
      const [life, checks] = reserved();
      Object.assign(checks[0], { state: 'Retry', requeueAfterSeconds: 30 });
      assert.equal(life.step().wakeAt, START + 30_000);
      life.has({ Evicted: 'True AdmissionCheck', QuotaReserved: 'False Pending' });
      assert.ok(!life.inLine);
      const [{ state, retryCount }] = life.workload.status.admissionChecks;
      assert.deepEqual([state, retryCount], ['Pending', 1]);
      life.step({ seconds: 30 });
      assert.ok(life.inLine);
    });

    it('is deactivated when one rejects it', () => {
      const [life, checks] = reserved();
      checks[1].state = 'Rejected';
      assert.equal(life.step().next, 'deactivate');
      life.has({ DeactivationTarget: 'True AdmissionCheck' });
    });

    it('loses its reservation when its queue is put on hold', () => {
      const [life] = reserved();
      life.step({ localQueue: { spec: { stopPolicy: 'Hold' } } });
      life.has({ QuotaReserved: 'False Inadmissible', Evicted: undefined });
    });
  });

  for (const [kind, fact] of [
    ['LocalQueue', 'localQueue'],
    ['ClusterQueue', 'clusterQueue'],
  ]) {
    it(`runs on while its ${kind} holds, and is evicted when that drains`, () => {
      const life = new Life().run();
      assert.equal(life.step({ [fact]: { spec: { stopPolicy: 'Hold' } } }).status, undefined);
      life.step({ [fact]: { spec: { stopPolicy: 'HoldAndDrain' } } });
      life.stop();
      life.has({ Requeued: `False ${kind}Stopped` });
      life.step({ [fact]: {} });
      life.has({ Requeued: `True ${kind}Restarted` });
    });
  }

  it('holds no quota while its owner wants no pods', () => {
    const life = new Life().run();
    life.step({ owner: { ...STOPPED, onHold: true }, podsUntil: 0 });
    life.has({ QuotaReserved: 'False OnHold' });
    assert.ok(!life.inLine);
    life.stop();
    assert.ok(life.inLine);
  });
});
