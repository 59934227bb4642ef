import assert from 'node:assert/strict';
import { ANNOTATION, LABEL } from '../../src/api/kueue/names.ts';
import { batchJob } from '../../src/jobs/batch-job.ts';
import { jobSet } from '../../src/jobs/jobset.ts';
import { nextStep, originalsOf } from '../../src/jobs/steps.ts';
import {
  admitted,
  edited,
  pending,
  running,
  SPECS,
  stored,
  waiting,
  withConditions,
} from '../support/jobs.ts';

describe("a job's next step", () => {
  const job = waiting(batchJob);
  const [queued, admission] = [pending(batchJob, job), admitted(batchJob, job)];
  const started = running(batchJob, job);
  const step = (...given) => nextStep(batchJob, ...given);
  const labelled = (object, key, value) => edited(object, ({ metadata }) => (metadata.labels[key] = value));

  for (const kind of SPECS.keys()) {
    it(`takes two writes to run a ${kind.resource.kind}`, () => {
      const own = waiting(kind);
      const states = [
        [own],
        [own, pending(kind, own)],
        [own, admitted(kind, own)],
        [running(kind, own), admitted(kind, own)],
      ];
      assert.deepEqual(
        stored(states).map((state) => nextStep(kind, ...state)),
        ['create-workload', undefined, 'start', undefined],
      );
    });
  }

  it('stops whatever runs without admission, or beyond it', () => {
    const deleted = edited(admission, ({ metadata }) => (metadata.deletionTimestamp = 'now'));
    for (const workload of [
      undefined,
      queued,
      deleted,
      withConditions(admission, 'Evicted'),
      withConditions(admission, 'Finished'),
    ]) {
      assert.equal(step(started, workload), 'stop');
    }
    for (const grow of [
      ({ spec }) => (spec.parallelism = 5),
      ({ spec }) => (spec.template.spec.containers[0].resources.limits.cpu = '2'),
      ({ spec }) => (spec.template.spec.resourceClaims = [{ name: 'gpu' }]),
      ({ metadata }) => (metadata.labels[LABEL.queueName] = 'other'),
    ]) {
      assert.equal(step(edited(started, grow), admission), 'stop');
    }
  });

  it('lets a partly admitted Job run only at that size', () => {
    const partial = waiting(batchJob, { annotations: { [ANNOTATION.jobMinParallelism]: '1' } });
    const half = admitted(batchJob, partial, { count: 2 });
    assert.equal(step(running(batchJob, partial, half), half), undefined);
    assert.equal(step(running(batchJob, partial), half), 'stop');
  });

  it('restores a Job once its pods are gone and it has no start time', () => {
    const stopped = (status) => ({ ...edited(started, ({ spec }) => (spec.suspend = true)), status });
    const statuses = [{ startTime: 'then', terminating: 1 }, { startTime: 'then' }, {}];
    assert.deepEqual(
      statuses.map((status) => step(stopped(status), admission)),
      [undefined, 'thaw', 'restore'],
    );
  });

  it('clears the start time of a Job that ran before it was queued, as its template is frozen until then', () => {
    assert.equal(step({ ...job, status: { startTime: 'then' } }, admission), 'thaw');
  });

  it('starts an admitted job before it looks for its new priority class, which may not exist', () => {
    const classed = edited(
      admission,
      ({ spec }) => (spec.priorityClassRef = { group: 'kueue.x-k8s.io', name: 'low' }),
    );
    assert.deepEqual(
      [job, started].map((each) => step(labelled(each, LABEL.priorityClass, 'hihg'), classed)),
      ['start', 'amend-workload'],
    );
  });

  it('does not start a job whose earlier pods are still there, nor touch one that has finished', () => {
    assert.equal(step({ ...job, status: { terminating: 1 } }, admission), undefined);
    assert.equal(
      step({ ...started, status: { conditions: [{ type: 'Complete', status: 'True' }] } }),
      undefined,
    );
  });

  it('rewrites a waiting Workload, replaces an admitted one, and waits for an evicted one', () => {
    for (const changed of [
      edited(job, ({ spec }) => (spec.template.spec.nodeSelector.disk = 'hdd')),
      labelled(job, LABEL.queueName, 'other'),
      labelled(job, LABEL.maxExecTimeSeconds, '5'),
    ]) {
      const workloads = [queued, admission, withConditions(admission, 'Evicted')];
      assert.deepEqual(
        workloads.map((each) => step(changed, each)),
        ['rewrite-workload', 'delete-workload', undefined],
      );
    }
  });

  it('passes on a new priority class and the removal of a gate', () => {
    const urgent = labelled(job, LABEL.priorityClass, 'urgent');
    assert.equal(step(urgent, queued), 'amend-workload');
    // The kind of its class is fixed while it holds quota.
    assert.equal(step(urgent, admission), 'start');
    const gated = waiting(batchJob, { annotations: { [ANNOTATION.admissionGatedBy]: 'a.io/x' } });
    assert.equal(step(job, pending(batchJob, gated)), 'amend-workload');
  });

  it('takes over a Workload that Kueue wrote in its own spelling', () => {
    const own = waiting(jobSet);
    const respell = ({ spec: { podSets } }) => {
      podSets[0].template.metadata = { creationTimestamp: null };
      podSets[0].template.spec.containers[0].resources.limits.cpu = '1000m';
    };
    assert.equal(nextStep(jobSet, own, edited(pending(jobSet, own), respell)), undefined);
    assert.equal(nextStep(jobSet, running(jobSet, own), edited(admitted(jobSet, own), respell)), undefined);
  });

  it('holds a job to what its prebuilt Workload costs, and to nothing else in it', () => {
    const prebuilt = labelled(job, LABEL.prebuiltWorkloadName, 'made');
    prebuilt.spec.template.metadata = { labels: { app: 'train' } };
    prebuilt.spec.template.spec.dnsPolicy = 'ClusterFirst';
    assert.deepEqual([step(prebuilt), step(prebuilt, admission)], [undefined, 'start']);
    assert.equal(
      step(
        edited(prebuilt, ({ spec }) => (spec.parallelism = 5)),
        admission,
      ),
      'out-of-sync',
    );
    const again = running(batchJob, prebuilt, admission);
    batchJob.restore(again, originalsOf(batchJob, again, admission));
    assert.deepEqual(again.spec.template, prebuilt.spec.template);
  });
});
