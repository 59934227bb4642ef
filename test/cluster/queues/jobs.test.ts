import assert from 'node:assert/strict';
import { WORKLOAD_PRIORITY_CLASSES, WORKLOADS } from '../../../src/api/kueue/kinds.ts';
import { ANNOTATION, LABEL } from '../../../src/api/kueue/names.ts';
import { controlledBy } from '../../../src/jobs/workload.ts';
import { unlessNotFound } from '../../../src/kube/errors.ts';
import { JOBS, PODS, ROLE_BINDINGS } from '../../../src/kube/resources.ts';
import { recordCalls } from '../../support/calls.ts';
import { admin, given, merge, remove, targetOf, untilEvent } from '../../support/cluster.ts';
import { FLAVOR } from '../../support/jobs.ts';
import { cleanUp, clientFor } from '../../support/kube-client.ts';
import { labEntries } from '../../support/lab-client.ts';
import { soon } from '../../support/pods.ts';
import {
  givenFlavor,
  givenQueue,
  jobIn,
  unique,
  untilAdmitted,
  untilCondition,
  untilWaiting,
  workloadIn,
  workloadOf,
} from '../../support/queues.ts';

const CPU = { cpu: '1' };
const setActive = (workload, active) => merge(WORKLOADS, targetOf(workload), { spec: { active } });

const until = (resource, object, check) =>
  soon(async () => {
    const now = await admin.get(resource, targetOf(object));
    assert.ok(check(now), JSON.stringify({ ...now, metadata: undefined }));
    return now;
  });
const untilRunning = (job) => until(JOBS, job, ({ spec, status }) => !spec.suspend && status.active > 0);

async function tenantOf({ namespace }) {
  const roleRef = { apiGroup: ROLE_BINDINGS.group, kind: 'ClusterRole', name: 'edit' };
  await admin.create(ROLE_BINDINGS, {
    metadata: { name: 'tenant', namespace },
    roleRef,
    subjects: [{ kind: 'User', name: 'tenant' }],
  });
  const entries = await labEntries();
  const client = clientFor(entries.cluster, { ...entries.admin, as: 'tenant' });
  await soon(() => client.list(JOBS, { namespace }));
  return client;
}

describe('a queued Job', () => {
  afterEach(cleanUp);

  it('runs on its flavor, is restored exactly when evicted, and lets go of its Workload when deleted', async () => {
    const queue = await givenQueue({ cpu: 2 }, { flavor: await givenFlavor(FLAVOR.spec) });
    const manifest = jobIn(queue, 'partial', CPU, { parallelism: 5, completions: 4 });
    manifest.metadata.annotations = { [ANNOTATION.jobMinParallelism]: '1' };
    const job = await given(JOBS, manifest);
    assert.equal(job.spec.suspend, true);

    const started = await untilRunning(job);
    const workload = await untilAdmitted(job);
    assert.deepEqual(
      [started.metadata.generation, workload.metadata.generation, started.spec.parallelism],
      [2, 1, 2],
    );
    const [pod] = (await admin.list(PODS, { namespace: queue.namespace })).items;
    assert.deepEqual(pod.spec.nodeSelector, FLAVOR.spec.nodeLabels);
    assert.equal(pod.metadata.annotations[ANNOTATION.workload], workload.metadata.name);

    // A tool that keeps the cluster to the manifest sends this again and again.
    const body = {
      apiVersion: 'batch/v1',
      kind: 'Job',
      ...manifest,
      spec: { ...manifest.spec, suspend: true },
    };
    const applied = await admin.patch(JOBS, targetOf(job), {
      type: 'apply',
      body,
      fieldManager: 'gitops',
      force: true,
    });
    assert.deepEqual([applied.spec, applied.metadata.generation], [started.spec, 2]);

    await setActive(workload, false);
    await untilWaiting(job);
    const stopped = await admin.get(JOBS, targetOf(job));
    assert.deepEqual([stopped.spec, stopped.metadata.annotations], [job.spec, job.metadata.annotations]);
    assert.equal(stopped.metadata.generation, 4);

    await setActive(workload, true);
    await untilRunning(job);
    await remove(WORKLOADS, targetOf(workload));
    await soon(async () => assert.notEqual((await workloadOf(job)).metadata.uid, workload.metadata.uid));
    await untilRunning(job);
    await remove(JOBS, targetOf(job));
    // The garbage collector may take half a minute to learn of Workloads.
    await soon(async () => {
      const left = await admin.get(WORKLOADS, targetOf(workload)).catch(unlessNotFound);
      assert.equal(left?.metadata.finalizers, undefined);
    });
  });

  it('costs one write for its Workload and one to start, with no read and no conflict', async () => {
    const queue = await givenQueue({ cpu: 20 });
    const calls = recordCalls(
      ({ namespace, resource, subresource }) =>
        namespace === queue.namespace && ['jobs', 'workloads'].includes(resource) && !subresource,
    );
    await Promise.all(Array.from({ length: 20 }, (_, at) => given(JOBS, jobIn(queue, `job-${at}`, CPU))));
    await soon(async () => {
      const { items } = await admin.list(JOBS, { namespace: queue.namespace });
      assert.ok(items.every(({ spec }) => !spec.suspend));
    });
    const expected = ['create workloads', 'patch jobs'].flatMap((call) => Array(20).fill(call));
    await soon(() => assert.deepEqual(calls().sort(), expected));
  });

  it("cannot be started or grown by its tenant, nor run on another's quota", async () => {
    const queue = await givenQueue({ cpu: 1 });
    const tenant = await tenantOf(queue);
    const edit = (job, body) => tenant.patch(JOBS, targetOf(job), { type: 'merge', body });
    const first = await untilRunning(await given(JOBS, jobIn(queue, 'first', CPU, { completions: 9 })));
    const second = await given(JOBS, jobIn(queue, 'second', CPU, { suspend: true }));
    await untilWaiting(second);

    assert.equal((await edit(second, { spec: { suspend: false } })).spec.suspend, true);
    await assert.rejects(
      edit(second, { metadata: { labels: { [LABEL.queueName]: null } } }),
      /cannot be removed/,
    );
    const ownerReferences = [controlledBy(JOBS, first)];
    await assert.rejects(
      edit(second, { metadata: { ownerReferences } }),
      /only the controller of the Job first/,
    );
    const stowaway = jobIn(queue, 'stowaway', CPU, { suspend: true });
    await assert.rejects(
      tenant.create(JOBS, { ...stowaway, metadata: { ...stowaway.metadata, ownerReferences } }),
      /only the controller/,
    );
    await assert.rejects(
      tenant.create(JOBS, {
        ...stowaway,
        spec: { ...stowaway.spec, managedBy: 'kueue.x-k8s.io/multikueue' },
      }),
      /MultiKueue/,
    );

    const labels = { [LABEL.prebuiltWorkloadName]: (await workloadOf(first)).metadata.name };
    const borrower = await given(JOBS, jobIn(queue, 'borrower', CPU, { labels }));
    await untilEvent(borrower, 'WorkloadTaken');
    assert.equal((await admin.get(JOBS, targetOf(borrower))).spec.suspend, true);

    assert.equal((await edit(first, { spec: { parallelism: 3 } })).spec.suspend, true);
    await untilRunning(second);
    await soon(async () => assert.equal((await workloadOf(first)).spec.podSets[0].count, 3));
  });

  it('waits for its priority class, its prebuilt Workload or its parent', async () => {
    const queue = await givenQueue({ cpu: 9 }, { localName: 'default' });
    const classless = async () => {
      const [low, high] = [unique('low'), unique('high')];
      const job = await given(
        JOBS,
        jobIn(queue, 'classless', CPU, { labels: { [LABEL.priorityClass]: low } }),
      );
      assert.match((await untilEvent(job, 'PriorityClassNotFound')).message, new RegExp(low));
      await given(WORKLOAD_PRIORITY_CLASSES, { metadata: { name: low }, value: 1 });
      await given(WORKLOAD_PRIORITY_CLASSES, { metadata: { name: high }, value: 2 });
      await untilRunning(job);
      await merge(JOBS, targetOf(job), { metadata: { labels: { [LABEL.priorityClass]: high } } });
      await soon(async () => assert.equal((await workloadOf(job)).spec.priority, 2));
    };
    const prebuilt = async (name, count) => {
      const job = await given(
        JOBS,
        jobIn(queue, name, CPU, { labels: { [LABEL.prebuiltWorkloadName]: name } }),
      );
      await given(WORKLOADS, workloadIn(queue, name, CPU, { count }));
      return job;
    };
    const family = async () => {
      const parent = await untilRunning(await given(JOBS, jobIn(queue, 'parent', CPU)));
      const manifest = jobIn(queue, 'child', CPU);
      manifest.metadata.ownerReferences = [controlledBy(JOBS, parent)];
      const child = await untilRunning(await given(JOBS, manifest));
      assert.equal(child.metadata.generation, 1);
      await assert.rejects(workloadOf(child), /has no Workload/);
    };
    await Promise.all([
      classless(),
      prebuilt('matching', 1).then(untilRunning),
      prebuilt('differing', 2).then((job) => untilCondition(job, 'Finished', { reason: 'OutOfSync' })),
      family(),
    ]);
  });
});
