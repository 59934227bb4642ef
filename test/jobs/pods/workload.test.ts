import assert from 'node:assert/strict';
import { ANNOTATION, GATE, LABEL } from '../../../src/api/kueue/names.ts';
import { roleHashOf } from '../../../src/api/kueue/pod-shape.ts';
import { isForGroup, isForPod } from '../../../src/jobs/pods/ownership.ts';
import { podSetsOf } from '../../../src/jobs/pods/pod-sets.ts';
import { started } from '../../../src/jobs/pods/start.ts';
import { claimOn, gatesLeft, newTerms } from '../../../src/jobs/pods/workload.ts';
import { party, pod, specWith, workload } from './examples.ts';

const outline = (pods, fields) =>
  podSetsOf(party(pods, fields))?.map(({ name, count, template }) => [
    name,
    count,
    template.spec.containers[0].resources.requests.cpu,
  ]);

describe('the Workload of pods', () => {
  it("names roles as Kueue's own tests do", () => {
    assert.equal(roleHashOf(specWith({})), 'a9f06f3a');
    assert.equal(roleHashOf(specWith({ cpu: '1' })), 'dc85db45');
  });

  it('has a pod set for each role once the group is whole', () => {
    const pods = ['worker', 'driver', 'worker', 'extra'].map((role, index) =>
      pod(`p${index}`, { role, total: 3 }),
    );
    assert.equal(outline(pods.slice(0, 2)), undefined);
    assert.deepEqual(outline(pods), [
      ['driver', 1, '1'],
      ['worker', 2, '1'],
    ]);
  });

  it('is drawn from the first pod under fast admission, and for a StatefulSet', () => {
    const first = pod('a', { total: 5, annotations: { [ANNOTATION.podGroupFastAdmission]: 'true' } });
    assert.deepEqual(outline([first]), [['worker', 5, '1']]);
    assert.deepEqual(outline([first], { kind: 'statefulset', replicas: 3 }), [['main', 3, '1']]);
  });

  it('charges a role as its largest pod', () => {
    assert.deepEqual(outline([pod('a'), pod('b', { requests: { cpu: '8' } })]), [['worker', 2, '8']]);
    assert.throws(
      () => outline([pod('a'), pod('b', { requests: { memory: '1Gi' } })]),
      /share the role worker/,
    );
  });

  it('names the pods that disagree', () => {
    assert.throws(() => outline([pod('a'), pod('b', { total: 3 })]), /a and b have different total counts/);
    const elsewhere = pod('b', { labels: { [LABEL.queueName]: 'other' } });
    assert.throws(() => outline([pod('a'), elsewhere]), /a and b have different queues/);
    const many = Array.from({ length: 19 }, (_, index) => pod(`p${index}`, { role: `r${index}`, total: 19 }));
    assert.throws(() => outline(many), /19 roles/);
  });

  it("is never another's that has the same name", () => {
    const member = pod('a');
    const asking = pod('b', { labels: { [LABEL.prebuiltWorkloadName]: 'train' } });
    const claimed = (kind) => workload([], { metadata: claimOn(workload([]), kind, [member]) });
    const ofJob = workload([], {
      metadata: { ownerReferences: [{ apiVersion: 'batch/v1', kind: 'Job', controller: true }] },
    });
    const answers = (each) => [
      isForGroup(each, [member]),
      isForGroup(each, [asking]),
      isForPod(each, member),
      isForPod(each, asking),
    ];
    assert.deepEqual(answers(ofJob), [false, false, false, false]);
    assert.deepEqual(answers(workload([])), [false, true, true, true]);
    assert.deepEqual(answers(claimed('pod')), [false, false, true, false]);
    assert.deepEqual(answers(claimed('group')), [true, true, false, false]);
  });

  it('follows edits only while it holds no quota, and writes nothing without one', () => {
    const pending = workload([], { conditions: [] });
    const moved = pod('a', { labels: { [LABEL.queueName]: 'other' } });
    assert.equal(newTerms(pending, pod('a'), podSetsOf(party([pod('a'), pod('b')]))), undefined);
    assert.deepEqual(newTerms(pending, moved), { queueName: 'other' });
    assert.equal(newTerms(workload([]), moved), undefined);
  });

  it('keeps an admission gate while any pod has it', () => {
    const gatedBy = (list) => ({ metadata: { annotations: { [ANNOTATION.admissionGatedBy]: list } } });
    assert.equal(gatesLeft(gatedBy('a.io/x,a.io/y'), [gatedBy('a.io/x'), gatedBy('a.io/y')]), undefined);
    assert.deepEqual(gatesLeft(gatedBy('a.io/x,a.io/y'), [gatedBy(''), gatedBy('a.io/y')]), ['a.io/y']);
  });

  it("leaves a started pod others' gates, and the topology gate if it is to be placed", () => {
    const [admission, topology, other] = [GATE.admission, GATE.topology, 'example.com/gate'].map((name) => ({
      name,
    }));
    const waiting = pod('a', { spec: { schedulingGates: [other, admission, topology] } });
    assert.deepEqual(started(waiting, {}).spec.schedulingGates, [other]);
    assert.deepEqual(started(waiting, { schedulingGates: [topology] }).spec.schedulingGates, [
      other,
      topology,
    ]);
    assert.equal(waiting.spec.schedulingGates.length, 3);
  });
});
