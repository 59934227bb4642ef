import assert from 'node:assert/strict';
import { DEFAULT_QUEUE_CONFIG } from '../../../../src/api/kueue/config.ts';
import { LABEL } from '../../../../src/api/kueue/names.ts';
import { JobKeeper } from '../../../../src/coordinator/queues/jobs/job-keeper.ts';
import { batchJob } from '../../../../src/jobs/batch-job.ts';
import { jobSet } from '../../../../src/jobs/jobset.ts';
import { ApiError, DeadlineError, isRefusal, isStaleWrite } from '../../../../src/kube/errors.ts';
import {
  admitted,
  edited,
  FLAVOR,
  pending,
  running,
  waiting,
  withConditions,
} from '../../../support/jobs.ts';

const INVALID = new ApiError(422, { details: { causes: [{ field: 'spec' }] } });

/** A keeper whose writes are recorded. The job's fail with these errors, one after another. */
function keeperOf(kind, workloads, { failures = [], config = {} } = {}) {
  const [writes, patches] = [[], []];
  const record = (name) => async (_, patch) => {
    writes.push(patch ? `${name} ${patch.type}` : name);
    patches.push(patch?.body);
    if (name === 'patch job' && failures.length > 0) throw failures.shift();
  };
  const keeper = new JobKeeper(
    {
      config: { ...DEFAULT_QUEUE_CONFIG, ...config },
      install: { namespace: 'berth-system' },
      runner: { warn: (_, reason) => writes.push(reason) },
      owners: { changed() {}, queued() {} },
      namespaces: { get: (name) => ({ metadata: { labels: { name } } }) },
      flavors: { get: () => FLAVOR },
      priorityClasses: { list: () => [] },
      workloads: { byIndex: () => workloads, get() {}, create: record('create'), delete: record('delete') },
    },
    kind,
  );
  const jobs = { patch: record('patch job'), delete: record('delete job') };
  return { keeper, writes, patches, reconcile: (job) => keeper.reconcile({ kind, jobs, job }) };
}

describe('the keeper of jobs', () => {
  const job = waiting(batchJob);
  const admission = admitted(batchJob, job);
  const evicted = withConditions(admission, 'Evicted');
  const realNow = Date.now;
  const setTime = (now) => (Date.now = () => now);
  afterEach(() => (Date.now = realNow));

  it('leaves alone the namespaces that are not managed', async () => {
    const managedNamespaces = { matchExpressions: [{ key: 'name', operator: 'NotIn', values: ['free'] }] };
    const { writes, reconcile } = keeperOf(batchJob, [], { config: { managedNamespaces } });
    for (const namespace of ['kube-system', 'berth-system', 'free']) {
      await reconcile(edited(running(batchJob, job), ({ metadata }) => (metadata.namespace = namespace)));
    }
    assert.deepEqual(writes, []);
    await reconcile(running(batchJob, job));
    assert.deepEqual(writes, ['patch job merge']);
  });

  it('holds the quota for as long as an unanswered start could take effect', async () => {
    setTime(0);
    const workloads = [admission];
    const { keeper, reconcile } = keeperOf(batchJob, workloads, { failures: [new DeadlineError('late')] });
    await assert.rejects(reconcile(job), DeadlineError);
    workloads[0] = evicted;
    const due = await reconcile(job);
    assert.ok(due > 60_000);
    assert.equal(keeper.progressOf(job, evicted).active, true);
    setTime(due);
    assert.equal(keeper.progressOf(job, evicted).active, false);
  });

  it('takes a failed test of its patch for a conflict, after which nothing has started', async () => {
    const { keeper, reconcile } = keeperOf(batchJob, [admission], { failures: [new ApiError(422)] });
    await assert.rejects(reconcile(job), isStaleWrite);
    assert.equal(keeper.progressOf(job, evicted).active, false);
  });

  it('gives up on a job that contradicts its flavor', async () => {
    const pinned = edited(job, ({ spec }) => (spec.template.spec.nodeSelector.pool = 'fixed'));
    const workload = admitted(batchJob, pinned);
    const { keeper, writes, reconcile } = keeperOf(batchJob, [workload]);
    await reconcile(pinned);
    assert.deepEqual(writes, ['FailedToStart']);
    assert.match(keeper.progressOf(pinned, workload).finished.message, /node selector pool/);
  });

  it('stops a job that cannot be restored, and lets its quota go', async () => {
    const own = waiting(jobSet);
    const workload = withConditions(admitted(jobSet, own), 'Evicted');
    const { keeper, writes, reconcile } = keeperOf(jobSet, [workload], { failures: [INVALID] });
    await reconcile(running(jobSet, own));
    assert.deepEqual(writes, ['patch job json', 'patch job merge']);

    const stopped = edited(running(jobSet, own), ({ spec }) => (spec.suspend = true));
    assert.equal(keeper.progressOf(stopped, workload).active, true);
    const refusing = keeperOf(jobSet, [workload], { failures: [INVALID] });
    await assert.rejects(refusing.reconcile(stopped), isRefusal);
    assert.equal(refusing.keeper.progressOf(stopped, workload).active, false);
  });

  it('deletes the Workload of a job that has come to name a prebuilt one', async () => {
    const { writes, reconcile } = keeperOf(batchJob, [pending(batchJob, job)]);
    await reconcile(waiting(batchJob, { labels: { [LABEL.prebuiltWorkloadName]: 'made' } }));
    assert.deepEqual(writes, ['delete']);
  });

  describe('for a suspended job that has come to be unreadable', () => {
    const kind = { ...batchJob, unreadable: () => ['spec.template: is not a pod template'] };
    const isHindered = { reason: 'FailedToQueue', message: 'spec.template: is not a pod template' };

    const stopped = withConditions({ ...admission, status: { conditions: [] } }, 'Evicted');

    it('deletes a Workload that waits, waits again or has quota', async () => {
      for (const workload of [pending(batchJob, job), withConditions(stopped, 'Requeued'), admission]) {
        const { writes, reconcile } = keeperOf(kind, [workload]);
        await assert.rejects(reconcile(job), isHindered);
        assert.deepEqual(writes, ['delete']);
      }
    });

    it('keeps one that is being evicted, backs off or is deactivated', async () => {
      for (const workload of [
        withConditions(evicted, 'Requeued'),
        stopped,
        edited(admission, ({ spec }) => (spec.active = false)),
      ]) {
        const { writes, reconcile } = keeperOf(kind, [workload]);
        await assert.rejects(reconcile(job), isHindered);
        assert.deepEqual(writes, []);
      }
    });

    it('finishes a prebuilt one, which is not for Berth to delete', async () => {
      const named = waiting(batchJob, { labels: { [LABEL.prebuiltWorkloadName]: 'made' } });
      const { keeper, writes, reconcile } = keeperOf(kind, [admission]);
      await assert.rejects(reconcile(named), isHindered);
      assert.deepEqual(writes, ['OutOfSync']);
      assert.equal(keeper.progressOf(named, admission).finished.reason, 'OutOfSync');
    });
  });

  it('takes the flavor off a started job that has come to name a prebuilt Workload', async () => {
    const { patches, reconcile } = keeperOf(batchJob, [admission]);
    await reconcile(
      edited(running(batchJob, job), ({ metadata, spec }) => {
        metadata.labels[LABEL.prebuiltWorkloadName] = 'made';
        spec.suspend = true;
      }),
    );
    const removed = patches[0].filter(({ op }) => op === 'remove').map(({ path }) => path);
    assert.ok(removed.includes('/spec/template/spec/nodeSelector/pool'), removed.join());
  });

  it('holds the quota of a deleted job while a finalizer keeps its children from the garbage collector', () => {
    const own = waiting(jobSet);
    const workload = admitted(jobSet, own);
    const isActiveWith = (...finalizers) => {
      const deleted = edited(running(jobSet, own), (copy) => {
        Object.assign(copy.metadata, { deletionTimestamp: 'now', finalizers });
        copy.status = { replicatedJobsStatus: [{ name: 'workers', active: 2 }] };
      });
      return keeperOf(jobSet, [workload]).keeper.progressOf(deleted, workload).active;
    };
    assert.equal(isActiveWith('example.com/keep'), true);
    // It waits for a Workload that Kueue made, and its status no longer changes.
    assert.equal(isActiveWith('foregroundDeletion'), false);
  });

  it('deletes a job some time after Berth deactivated it, and keeps one that a user did', async () => {
    setTime(0);
    const deactivated = (reason) => {
      const workload = pending(batchJob, job);
      workload.spec.active = false;
      workload.status = {
        conditions: [
          { type: 'Evicted', status: 'True', reason, lastTransitionTime: new Date(0).toISOString() },
        ],
      };
      return keeperOf(batchJob, [workload], { config: { retention: { afterDeactivatedMs: 5000 } } });
    };
    const [byBerth, byUser] = [deactivated('DeactivatedDueToAdmissionCheck'), deactivated('Deactivated')];
    assert.deepEqual([await byBerth.reconcile(job), byBerth.writes], [5000, []]);
    setTime(5000);
    await Promise.all([byBerth.reconcile(job), byUser.reconcile(job)]);
    assert.deepEqual([byBerth.writes, byUser.writes], [['delete job'], []]);
  });
});
