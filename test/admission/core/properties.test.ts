import assert from 'node:assert/strict';
import fc from 'fast-check';
import { FLAVORS, KEYS, scenarios } from './arbitraries.ts';
import { assignmentsOf, packs, usageOf } from './oracle.ts';
import { assignmentIn, Simulation } from './simulation.ts';

const RUNS = Number(process.env.BERTH_RUNS ?? 250);
const SEED = Number(process.env.BERTH_SEED ?? 1);

const RUNNING = ['cycle', 'run', 'settle'];

/** The one that lost it may preempt again at once, and its two sets of victims then look like one. */
function takesOverAHold(decisions) {
  const evicts = (uid) => decisions.some(({ preemptor }) => preemptor === uid);
  return decisions.some(({ uid, reason }) => reason?.kind === 'Preempting' && !evicts(uid));
}

/** Holds a simulation to each guarantee, and counts how often it had the chance to. */
class Judge {
  constructor(scenario, checked) {
    this.sim = new Simulation(scenario);
    this.count = (what) => (checked[what] = (checked[what] ?? 0) + 1);
  }

  play(event) {
    if (event.kind === 'cycle') this.cycle(1 + (event.pick % 3));
    else if (event.kind === 'run') this.run();
    else if (event.kind === 'settle') this.settle();
    else this.sim.play(event);
    if (this.previous === 'settle' && event.pick % 2 && !RUNNING.includes(event.kind))
      this.decidesAsARebuild();
    this.previous = event.kind;
  }

  cycle(budget) {
    const { sim } = this;
    const decisions = sim.cluster.core.cycle(++sim.cluster.now, budget);
    for (const [at, decision] of decisions.entries()) {
      const { kind, uid, preemptor } = decision;
      if (kind === 'reserve') this.staysWithinLimits(sim.jobs.get(uid), decision.reservation);
      if (kind === 'wait') assert.notDeepEqual(decision.reason, sim.cluster.reasons.get(uid), 'told twice');
      if (kind === 'preempt' && decisions[at - 1]?.preemptor !== preemptor) {
        const end = decisions.findIndex((each, later) => later > at && each.preemptor !== preemptor);
        const victims = decisions.slice(at, end < 0 ? undefined : end).map((each) => sim.jobs.get(each.uid));
        this.hasTheRight(sim.jobs.get(preemptor), victims);
        if (!takesOverAHold(decisions)) this.needsEachVictim(sim.jobs.get(preemptor), victims);
      }
      sim.record(decision);
    }
    return decisions;
  }

  run() {
    const decisions = [];
    for (let cycles = 0; this.sim.cluster.core.hasWork; cycles++) {
      assert.ok(cycles < 500, 'the core never runs out of work');
      decisions.push(...this.cycle(1000));
    }
    this.leavesNoneWaiting();
    return decisions;
  }

  /** Lets victims stop and admitted pods start, until nothing moves. */
  settle() {
    const { sim } = this;
    for (let rounds = 0; ; rounds++) {
      assert.ok(rounds < 200, 'preemption goes round in a loop');
      this.run();
      if (sim.leavers.length === 0 && !sim.blocked) return this.equalsARebuild();
      for (const job of sim.leavers) sim.podsGone(job);
      for (const { uid } of sim.holders) sim.cluster.update(uid, { podsReady: true });
    }
  }

  fits({ queue }, assignment, holders) {
    const { gpus } = this.sim;
    if (!this.sim.oracle(holders).fits(queue, usageOf(assignment))) return false;
    const onNodes = (sets) => sets.filter(({ flavor }) => flavor === 'first');
    const free = [...(gpus ?? [])];
    for (const set of onNodes(holders.flatMap((each) => each.assignment)))
      free[set.node] -= set.gpu * set.count;
    return (
      !gpus ||
      packs(
        onNodes(assignment).map(({ gpu, count }) => gpu * count),
        free,
      )
    );
  }

  staysWithinLimits(job, reservation) {
    const { sim } = this;
    const assignment = assignmentIn(job, reservation);
    assert.ok(!job.assignment && !sim.stopped.has(job.queue) && !sim.blocked, `${job.uid} may not start`);
    assert.ok(this.fits(job, assignment, sim.holders), `${job.uid} is over a limit`);
    for (const [at, { flavor, only = flavor, count, cpu, gpu }] of assignment.entries()) {
      assert.equal(flavor, only);
      assert.ok(count <= job.sets[at].count && count >= (job.sets[at].minCount ?? job.sets[at].count));
      const charged = { cpu: BigInt(1000 * cpu * count), gpu: BigInt(gpu * count) };
      assert.deepEqual(Object.fromEntries(reservation.podSets[at].usage), charged);
    }
    this.count('admissions');
  }

  hasTheRight(job, victims) {
    const { within, reclaim } = this.sim.queueOf(job);
    const oracle = this.sim.oracle();
    assert.ok(!this.sim.blocked, `${job.uid} preempts while it cannot start`);
    for (const victim of victims) {
      const isLower = victim.priority < job.priority;
      const isNewer = victim.priority === job.priority && victim.queuedAt > job.queuedAt;
      const policy = victim.queue === job.queue ? within : reclaim;
      const allows = { Any: true, LowerPriority: isLower, LowerOrNewerEqualPriority: isLower || isNewer };
      assert.ok(allows[policy] && !victim.leaving, `${job.uid} may not preempt ${victim.uid}`);
      assert.equal(oracle.rootOf(victim.queue), oracle.rootOf(job.queue));
      if (victim.queue !== job.queue && !this.mayHaveHolds(job)) {
        assert.ok(oracle.borrows(victim.queue, KEYS), `${victim.uid} borrowed nothing`);
      }
    }
  }

  /** The core does not say which flavors it has in mind, so it is enough that some need all these victims. */
  needsEachVictim(job, victims) {
    if (this.mayHaveHolds(job) || this.mayHaveEarmarks(job)) return;
    const { sim } = this;
    const root = sim.oracle().rootOf(job.queue);
    const counts = (each) => !each.leaving || sim.oracle().rootOf(each.queue) !== root;
    const staying = sim.holders.filter((each) => counts(each) && !victims.includes(each));
    const needsAll = (assignment, mayBorrow) => {
      const fits = (holders) =>
        this.fits(job, assignment, holders) &&
        (mayBorrow || sim.oracle(holders).fitsNominal(job.queue, usageOf(assignment)));
      return fits(staying) && victims.every((victim) => !fits([...staying, victim]));
    };
    assert.ok(
      assignmentsOf(job.sets, FLAVORS).some((each) => needsAll(each, true) || needsAll(each, false)),
      `${job.uid} needs other victims than ${victims.map(({ uid }) => uid)}`,
    );
    this.count('preemptions');
  }

  /** Quota may be held for another preemptor, and the decisions do not show how much. */
  mayHaveHolds(except) {
    const { sim } = this;
    const preempts = ({ within, reclaim }) => within !== 'Never' || reclaim !== 'Never';
    const rivals = sim.pending.filter((job) => job !== except && preempts(sim.queueOf(job)));
    return (
      sim.leavers.length > 0 &&
      (rivals.length > 0 || (sim.gpus && sim.leavers.some((each) => each.wasPreempted)))
    );
  }

  /** A StrictFIFO head that cannot reclaim keeps borrowers off its queue's quota. */
  mayHaveEarmarks({ queue }) {
    const earmarks = ({ name, strict, parent, reclaim }) =>
      name !== queue && strict && parent && reclaim !== 'Any';
    return this.sim.pending.some((job) => earmarks(this.sim.queueOf(job)));
  }

  leavesNoneWaiting() {
    const { sim } = this;
    for (const job of sim.pending) {
      const { kind } = sim.cluster.reasons.get(job.uid) ?? assert.fail(`${job.uid} has no reason`);
      assert.equal(kind === 'LocalQueueStopped', sim.stopped.has(job.queue));
      if (sim.blocked || sim.stopped.has(job.queue)) continue;
      if (kind === 'BehindHead') {
        const isAhead = (other) =>
          other.queue === job.queue && sim.cluster.reasons.get(other.uid).kind !== kind;
        assert.ok(sim.queueOf(job).strict && sim.pending.some(isAhead), `${job.uid} is behind nobody`);
      } else if (!this.mayHaveHolds()) {
        assert.equal(kind, 'NoFit');
        assert.notEqual(sim.cluster.why(job.uid), '');
        const mayTake = (each) =>
          !this.mayHaveEarmarks(job) || sim.oracle().fitsNominal(job.queue, usageOf(each));
        const fitting = assignmentsOf(job.sets, FLAVORS).find(
          (each) => this.fits(job, each, sim.holders) && mayTake(each),
        );
        assert.equal(fitting, undefined, `${job.uid} fits, and waits`);
        this.count('misfits');
      }
    }
  }

  /** With one change since all was quiet, what was parked and what was woken must make no difference. */
  decidesAsARebuild() {
    const { sim } = this;
    if (sim.pending.some((job) => job.wasPreempted) || sim.queues.some(({ byUsage }) => byUsage)) return;
    const rebuilt = sim.build();
    const first = (decisions) => decisions.find(({ kind }) => kind !== 'wait');
    const expected = first(rebuilt.core.cycle(rebuilt.now + 1, 1000));
    assert.deepEqual(first(this.run()), expected);
    if (expected) this.count('comparisons');
  }

  equalsARebuild() {
    const { sim } = this;
    const rebuilt = sim.build();
    const oracle = sim.oracle();
    for (const node of oracle.nodes) {
      const share = sim.cluster.core.weightedShareOf(
        node.name[0] === 'q' ? 'ClusterQueue' : 'Cohort',
        node.name,
      );
      assert.equal(share === 2n ** 63n - 1n ? Infinity : Number(share), oracle.weightedShare(node));
    }
    // A new core knows neither who preempted whom, nor what LocalQueues have used.
    if (sim.pending.some((job) => sim.queueOf(job).strict && sim.queueOf(job).byUsage)) return;
    const first = rebuilt.core.cycle(rebuilt.now, 1000).find(({ kind }) => kind !== 'wait');
    if (first?.kind === 'preempt' && sim.jobs.get(first.preemptor).wasPreempted) return;
    if (first?.kind === 'preempt' && sim.queueOf(sim.jobs.get(first.uid)).byUsage) return;
    assert.equal(first, undefined, 'a new core would act');
    assert.deepEqual(rebuilt.nodes.free(), sim.cluster.nodes.free());
    this.count('rebuilds');
  }
}

describe('the admission core, over random trees, workloads and events', () => {
  it('keeps every limit, needs each victim, leaves none waiting that fits, and settles as a new one would', function () {
    this.timeout(20_000 + RUNS * 100);
    const checked = {};
    const holds = (scenario) => {
      const judge = new Judge(scenario, checked);
      for (const event of [...scenario.events, { kind: 'settle' }]) judge.play(event);
    };
    fc.assert(fc.property(fc.noBias(scenarios), holds), { numRuns: RUNS, seed: SEED });
    if (process.env.BERTH_RUNS) console.log(checked);
    for (const what of ['admissions', 'preemptions', 'misfits', 'rebuilds', 'comparisons']) {
      assert.ok(checked[what] > RUNS / 10, `only ${checked[what]} ${what} were checked`);
    }
  });
});
