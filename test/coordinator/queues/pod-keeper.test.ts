import assert from 'node:assert/strict';
import { DEFAULT_QUEUE_CONFIG } from '../../../src/api/kueue/config.ts';
import { ANNOTATION, LABEL } from '../../../src/api/kueue/names.ts';
import { keepPods } from '../../../src/coordinator/queues/pods/index.ts';
import { PodKeeper } from '../../../src/coordinator/queues/pods/keeper.ts';
import { Parties } from '../../../src/coordinator/queues/pods/parties.ts';
import { PodWrites } from '../../../src/coordinator/queues/pods/pod-writes.ts';
import { workloadNamesOf } from '../../../src/jobs/pods/ownership.ts';
import { planFor } from '../../../src/jobs/pods/plan.ts';
import { ApiError, DeadlineError } from '../../../src/kube/errors.ts';
import { qualifiedName } from '../../../src/kube/objects.ts';
import { pod, workload } from '../../jobs/pods/examples.ts';

const admitted = (podSet, count, resourceUsage) => ({
  admission: { podSetAssignments: [{ name: podSet, count, resourceUsage }] },
});

/** Caches that never change. Each write is noted, and fails with `failure` if there is one. */
function cluster(stored, { failure, check = () => ({ known: true }) } = {}) {
  const [written, warned] = [[], []];
  const cacheOf = (kind, { indexes = {}, trim = (each) => each } = {}) => {
    const objects = (stored[kind] ?? []).map(trim);
    const write = (verb) => async (object) => {
      written.push(`${verb} ${kind} ${object.metadata.name}`);
      return failure ? Promise.reject(failure) : object;
    };
    return {
      get: (key) => objects.find((each) => qualifiedName(each) === key),
      byIndex: (index, value) => objects.filter((each) => indexes[index](each).includes(value)),
      onChange() {},
      create: write('create'),
      patch: write('patch'),
      delete: write('delete'),
    };
  };
  const watch = ({ kind }, options) => cacheOf(kind, options);
  const context = {
    runner: { collect: watch, watch, warn: (_, reason) => warned.push(reason) },
    config: DEFAULT_QUEUE_CONFIG,
    workloads: cacheOf('Workload'),
    flavors: cacheOf('ResourceFlavor'),
    namespaces: new Map([['team', {}]]),
    install: { namespace: 'berth-system' },
    owners: { changed() {}, queued() {} },
  };
  const parties = new Parties(context);
  const keeper = new PodKeeper(context, parties, new PodWrites({}, parties), { check });
  return {
    written,
    warned,
    reconcile: (name = 'train') => keeper.reconcile(parties.get(`group:team/${name}`)),
    progress: () => planFor(parties.ownerOf(stored.Workload[0])).progress,
  };
}

describe('the keeper of pods', () => {
  it('does not look at a whole group for each event of one of its pods', () => {
    const [handlers, looks] = [[], []];
    const quiet = { onChange() {} };
    const runner = {
      collect: (_, { indexes }) => (indexes ? { onChange: (handler) => handlers.push(handler) } : quiet),
      watch: () => quiet,
      control: (name) => (key, delayMs) => name === 'pods' && looks.push(delayMs ? 'later' : 'now'),
    };
    const owners = { add() {}, changed: () => looks.push('now') };
    keepPods({ runner, owners, workloads: quiet, workloadPriorityClasses: quiet }, {});
    for (const change of [{ after: pod('a') }, { before: pod('a') }])
      handlers.forEach((each) => each(change));
    assert.deepEqual(looks, ['later', 'later']);
  });

  it('writes nothing for a group that runs', async () => {
    const pods = ['a', 'b'].map((name) => pod(name, { phase: 'Running' }));
    const { reconcile, written } = cluster({ Pod: pods, Workload: [workload(pods)] });
    await reconcile();
    assert.deepEqual(written, []);
  });

  it("carries on with Kueue's StatefulSet, whose Workload has the bare template and no controller", async () => {
    const annotations = { [ANNOTATION.podSuspendingParent]: 'statefulset' };
    const metadata = { name: 'db', namespace: 'team', uid: 'db-uid', labels: { [LABEL.queueName]: 'queue' } };
    const set = { metadata, spec: { replicas: 2, template: { metadata: { annotations } } } };
    for (const name of workloadNamesOf(set)) {
      const own = {
        role: 'main',
        finalizers: [],
        requests: { cpu: '1', memory: '1Gi' },
        annotations: { ...annotations, [LABEL.podGroupName]: name },
      };
      const ownerReferences = [{ apiVersion: 'apps/v1', kind: 'StatefulSet', name: 'db', uid: 'db-uid' }];
      const theirs = workload([], {
        metadata: { name, ownerReferences },
        status: admitted('main', 2, { cpu: '2', memory: '2Gi' }),
      });
      theirs.spec.podSets[0].name = 'main';
      const pods = [pod('db-0', { ...own, phase: 'Running' }), pod('db-1', own)];
      const { reconcile, written } = cluster({ StatefulSet: [set], Pod: pods, Workload: [theirs] });
      for (const each of workloadNamesOf(set)) await reconcile(each);
      assert.deepEqual(written, ['patch Pod db-1']);
    }
  });

  it("leaves another's Workload of the group's name alone, and says so once", async () => {
    const ownerReferences = [{ apiVersion: 'batch/v1', kind: 'Job', controller: true }];
    const theirs = workload([], { metadata: { ownerReferences }, status: admitted('worker', 2) });
    const { reconcile, written, warned } = cluster({ Pod: [pod('a'), pod('b')], Workload: [theirs] });
    await reconcile();
    await reconcile();
    assert.deepEqual([written, warned], [[], ['WorkloadNameConflict']]);
  });

  it('stays active after a start that had no answer, but not after one that was refused', async () => {
    for (const [failure, active] of [
      [new DeadlineError(), true],
      [new ApiError(403), false],
    ]) {
      const pods = [pod('a'), pod('b')];
      const { reconcile, progress } = cluster(
        { Pod: pods, Workload: [workload(pods, { status: admitted('worker', 2) })] },
        { failure },
      );
      await assert.rejects(reconcile(), failure);
      assert.equal(progress().active, active);
    }
  });

  it("starts none of a new group while one pod's claims are unknown or too dear", async () => {
    for (const [verdict, warnings] of [
      [{ known: false }, []],
      [{ known: true, excess: 'Too many' }, ['DoesNotFitWorkload']],
    ]) {
      const pods = [pod('a'), pod('b')];
      const { reconcile, written, warned } = cluster(
        { Pod: pods, Workload: [workload(pods, { status: admitted('worker', 2) })] },
        { check: ({ metadata }) => (metadata.name === 'b' ? verdict : { known: true }) },
      );
      await reconcile();
      assert.deepEqual([written, warned], [[], warnings]);
    }
  });

  it('starts none of a new group if one of its pods contradicts the flavor', async () => {
    const pods = [pod('a'), pod('b', { spec: { nodeSelector: { pool: 'b' } } })];
    const status = admitted('worker', 2);
    status.admission.podSetAssignments[0].flavors = { cpu: 'fast' };
    const flavor = { metadata: { name: 'fast' }, spec: { nodeLabels: { pool: 'a' } } };
    const { reconcile, written, progress } = cluster({
      Pod: pods,
      Workload: [workload(pods, { status })],
      ResourceFlavor: [flavor],
    });
    await reconcile();
    assert.deepEqual([written, progress().finished.reason], [[], 'FailedToStart']);
  });
});
