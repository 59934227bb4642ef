import assert from 'node:assert/strict';
import { conditionIn, holds } from '../../../src/jobs/appwrapper/draft.ts';
import { advance, needsSighting } from '../../../src/jobs/appwrapper/phases.ts';
import { NOTHING } from '../../../src/jobs/appwrapper/sighting.ts';
import { job, object, podTemplate, wrapping } from '../../support/appwrappers.ts';

const START = Date.parse('2027-01-01T00:00:00Z');
const DAY = 86_400;

const live = (fields) => ({ uid: 'made', deleting: false, footprint: 'first', pods: 2, ...fields });
const pods = (...phases) => phases.map((phase) => ({ phase, deleting: false, exitCodes: [] }));
const failing = (exitCode) => [{ phase: 'Failed', deleting: false, exitCodes: [exitCode] }];
const GONE = { components: [], pods: [] };

/** Keeps nothing but the stored object between steps, as a new leader would. */
class Life {
  seen = { components: [live()], pods: [], queued: true };

  constructor(tolerance, template = job({ parallelism: 2 })) {
    this.wrapper = wrapping([template], tolerance);
  }

  /** Steps until the status stands still, and returns the phases passed. */
  at(seconds, seen = {}) {
    const now = START + seconds * 1000;
    Object.assign(this.seen, seen);
    const phases = [];
    for (let before; before !== JSON.stringify(this.wrapper);) {
      before = JSON.stringify(this.wrapper);
      if (this.status?.phase === 'Resuming' && !this.seen.creationFault) this.seen.components = [live()];
      const sighting = needsSighting(this.wrapper, now)
        ? this.seen
        : { ...NOTHING, refusal: this.seen.refusal };
      const { status, wakeAt, removal } = advance(this.wrapper, sighting, now);
      if (status.phase !== this.status?.phase) phases.push(status.phase);
      this.wrapper = JSON.parse(JSON.stringify({ ...this.wrapper, status }));
      Object.assign(this, { wakes: (wakeAt - START) / 1000, removal });
    }
    return phases;
  }

  get status() {
    return this.wrapper.status;
  }

  get holding() {
    return this.status.conditions.filter(({ status }) => status === 'True').map(({ type }) => type);
  }

  get trouble() {
    return conditionIn(this.status, 'Unhealthy').reason;
  }
}

function running(tolerance, template) {
  const life = new Life(tolerance, template);
  assert.deepEqual(life.at(0, { pods: pods('Running', 'Running') }), ['Resuming', 'Running']);
  return life;
}

describe("an AppWrapper's phases", () => {
  it('wait while it is suspended, with its pod sets in the status', () => {
    const life = new Life();
    life.wrapper.spec.suspend = true;
    assert.deepEqual(life.at(0), ['Suspended']);
    const [{ name, kind, podSets }] = life.status.componentStatus;
    assert.deepEqual([name, kind, podSets[0].replicas, life.wakes], ['job', 'Job', 2, Infinity]);
  });

  it('need no timer while its pods run', () => {
    const life = running();
    assert.deepEqual(life.holding, ['QuotaReserved', 'ResourcesDeployed', 'PodsReady']);
    assert.equal(life.wakes, Infinity);
  });

  it('end in success when the Job does, and not between two of its completions', () => {
    const life = running();
    assert.deepEqual(life.at(10, { pods: pods('Succeeded', 'Succeeded') }), []);
    assert.deepEqual(life.at(20, { components: [live({ outcome: 'Succeeded' })] }), ['Succeeded']);
    assert.deepEqual(life.holding, ['ResourcesDeployed', 'PodsReady']);
  });

  it('end in success for a Job that outlived a failed pod, or that was deleted on finishing', () => {
    for (const seen of [
      {
        components: [live({ outcome: 'Succeeded' })],
        pods: [...failing(1), ...pods('Succeeded', 'Succeeded')],
      },
      { components: [{ uid: 'made', deleting: true, gone: true, outcome: 'Succeeded' }], pods: [] },
    ]) {
      assert.deepEqual(running().at(5, seen), ['Succeeded']);
    }
  });

  it('never end for a Deployment, even of no replicas', () => {
    const life = new Life({}, object('apps/v1', 'Deployment', { replicas: 0, template: podTemplate() }));
    assert.deepEqual(life.at(0, { queued: false }), ['Resuming', 'Running']);
    assert.deepEqual(life.at(DAY), []);
  });

  it('keep its components for a week from its success', () => {
    const life = running();
    life.at(8 * DAY, { components: [live({ outcome: 'Succeeded' })], pods: pods('Succeeded') });
    assert.deepEqual([life.wakes, life.removal], [15 * DAY, undefined]);
    life.at(15 * DAY);
    assert.equal(life.removal, 'graceful');
    life.at(15 * DAY + 1, GONE);
    assert.deepEqual([life.status.phase, life.holding], ['Succeeded', []]);
  });

  it('bear with a failed pod for a minute, and forget one that is cleared away', () => {
    const life = running();
    assert.deepEqual(life.at(10, { pods: failing(1) }), []);
    assert.deepEqual([life.trouble, life.wakes], ['FoundFailedPods', 70]);
    life.at(69, { pods: pods('Running', 'Running') });
    assert.equal(holds(life.status, 'Unhealthy'), false);
    life.at(100, { pods: failing(1) });
    assert.deepEqual(life.at(159), []);
    assert.deepEqual(life.at(160), ['Resetting']);
  });

  it('reset it three times, 90 seconds after each failure and with its quota held, and then fail it', () => {
    const life = running();
    const broken = { components: [live({ outcome: 'Failed' })] };
    for (const count of [1, 2, 3]) {
      const time = count * 1000;
      assert.deepEqual(life.at(time, broken), ['Resetting']);
      assert.deepEqual(
        [life.status.resettingCount, life.trouble, life.removal],
        [count, 'FailedComponent', 'graceful'],
      );
      assert.deepEqual(life.at(time + 1, GONE), []);
      assert.deepEqual([life.holding, life.wakes], [['QuotaReserved', 'Unhealthy'], time + 90]);
      assert.deepEqual(life.at(time + 90), ['Resuming', 'Running']);
      assert.equal(life.wakes, time + 150);
    }
    assert.deepEqual(life.at(3100, broken), ['Failed']);
    assert.ok(holds(life.status, 'QuotaReserved'));
    life.at(3101, GONE);
    assert.deepEqual(life.holding, ['Unhealthy']);
  });

  it('go by its exit codes', () => {
    for (const [annotations, code, phase] of [
      [{ terminalExitCodes: '3, 10' }, 10, 'Failed'],
      [{ terminalExitCodes: '3, 10' }, 1, 'Resetting'],
      [{ retryableExitCodes: '137' }, 137, 'Resetting'],
      [{ retryableExitCodes: '137' }, 1, 'Failed'],
    ]) {
      const life = running({ ...annotations, failureGracePeriodDuration: '0s' });
      assert.deepEqual(life.at(1, { pods: failing(code) }), [phase], JSON.stringify([annotations, code]));
    }
  });

  it('give pods a minute to appear and five to run', () => {
    const life = new Life();
    life.at(0);
    assert.equal(life.wakes, 60);
    assert.deepEqual(life.at(59, { pods: pods('Pending', 'Running') }), []);
    assert.equal(life.wakes, 300);
    assert.deepEqual([life.at(300), life.trouble], [['Resetting'], 'InsufficientPodsReady']);
  });

  it('give a pod that is lost later on a minute to be replaced', () => {
    const life = running();
    assert.deepEqual([life.at(DAY, { pods: pods('Running') }), life.wakes], [[], DAY + 60]);
    assert.deepEqual(life.at(DAY + 60), ['Resetting']);
  });

  it('fail it at once when a component is deleted', () => {
    for (const components of [[], [live({ deleting: true })]]) {
      const life = running();
      assert.deepEqual([life.at(1, { components }), life.trouble], [['Failed'], 'MissingComponent']);
    }
  });

  it('move it off bad GPUs without a retry, even with none left', () => {
    const life = running({ retryLimit: '0' });
    assert.deepEqual(life.at(1, { pods: [{ ...pods('Running')[0], mustLeave: 'node-1' }] }), ['Resetting']);
    assert.deepEqual([life.trouble, life.status.resettingCount], ['AutopilotNoExecute', undefined]);
  });

  it('take down a queued one that outgrows its admission, whatever its annotations ask', () => {
    const patient = {
      retryLimit: '0',
      failureGracePeriodDuration: '24h',
      deletionOnFailureGracePeriodDuration: '24h',
    };
    for (const growth of [
      { components: [live({ pods: 3 })] },
      { components: [live({ footprint: 'second' })] },
      { pods: pods('Running', 'Running', 'Pending') },
    ]) {
      const life = running(patient);
      assert.deepEqual(
        [life.at(1, growth), life.trouble, life.removal],
        [['Failed'], 'ExceedsAdmission', 'graceful'],
      );
      assert.deepEqual(running(patient).at(1, { ...growth, queued: false }), []);
    }
  });

  it('hold the quota of a suspended one until its last pod is gone, by force after ten minutes', () => {
    const life = running();
    life.wrapper.spec.suspend = true;
    assert.deepEqual([life.at(100), life.removal, life.wakes], [['Suspending'], 'graceful', 700]);
    life.at(700, { components: [] });
    assert.deepEqual([life.removal, holds(life.status, 'QuotaReserved')], ['forceful', true]);
    assert.deepEqual([life.at(701, GONE), life.holding], [['Suspended'], []]);
  });

  it('keep a failed one to be looked into, from its failure on and unless it is evicted', () => {
    const life = running({ retryLimit: '1', deletionOnFailureGracePeriodDuration: '1h' });
    life.at(10, { components: [live({ outcome: 'Failed' })] });
    life.at(200, GONE);
    assert.deepEqual(life.at(210, { components: [live({ outcome: 'Failed' })] }), ['Failed']);
    assert.deepEqual([life.removal, life.wakes], [undefined, 3810]);
    life.wrapper.spec.suspend = true;
    life.at(300);
    assert.equal(life.removal, 'graceful');
  });

  it('try a refused creation for a minute, and a hopeless one never again', () => {
    const refused = (lasting) => ({ components: [], creationFault: { message: 'no', lasting } });
    const life = new Life();
    assert.deepEqual([life.at(0, refused(false)), life.wakes], [['Resuming'], 60]);
    assert.deepEqual([life.at(60), life.trouble], [['Resetting'], 'CreateFailed']);
    assert.deepEqual(new Life().at(0, refused(true)), ['Resuming', 'Failed']);
  });

  it('fail one that is refused, without accepting it', () => {
    const life = new Life();
    assert.deepEqual(life.at(0, { refusal: { reason: 'NotReviewed', message: '' } }), ['Failed']);
    assert.deepEqual([life.holding, life.status.accepted], [['Unhealthy'], undefined]);
  });

  it('take down one that is deleted', () => {
    const life = running();
    life.wrapper.metadata.deletionTimestamp = '2027-01-01T00:00:01Z';
    assert.deepEqual([life.at(1), life.removal], [['Terminating'], 'graceful']);
    life.at(2, GONE);
    assert.deepEqual(life.holding, []);
  });
});
