import assert from 'node:assert/strict';
import {
  ADMISSION_CHECKS,
  CLUSTER_QUEUES,
  COHORTS,
  LOCAL_QUEUES,
  RESOURCE_FLAVORS,
  TOPOLOGIES,
  WORKLOADS,
} from '../../../src/api/kueue/kinds.ts';
import { admin, given, merge, remove, targetOf, warnings } from '../../support/cluster.ts';
import { afterTest, cleanUp } from '../../support/kube-client.ts';
import { soon } from '../../support/pods.ts';
import {
  givenQueue,
  podSpec,
  resourceGroup,
  unique,
  untilAdmitted,
  untilWaiting,
  workloadIn,
} from '../../support/queues.ts';

const IN_USE = 'kueue.x-k8s.io/resource-in-use';
const NOWHERE = 'no-such-queue';

const v1beta1 = (kind) => ({ ...kind, version: 'v1beta1' });
const named = (kind, spec) => ({
  metadata: {
    name: unique('api'),
    ...(['Workload', 'LocalQueue'].includes(kind.kind) && { namespace: 'default' }),
  },
  spec,
});
const mergeStatus = (kind, object, status) =>
  merge(kind, { ...targetOf(object), subresource: 'status' }, { status });
const template = { spec: podSpec({ cpu: 1 }) };
const names = (prefix, length) => Array.from({ length }, (_, index) => `${prefix}${index}`);

function wideGroup(prefix, resources, flavors) {
  const quotas = Object.fromEntries(names(prefix, resources).map((name) => [name, 1]));
  return {
    coveredResources: Object.keys(quotas),
    flavors: names(prefix, flavors).flatMap((name) => resourceGroup(name, quotas).flavors),
  };
}

describe("Kueue's kinds on the API server", () => {
  afterEach(cleanUp);

  it('refuses what is not valid in either version, and names the field', async () => {
    const cpu = (quota) => ({ resourceGroups: [resourceGroup('f', { cpu: quota })] });
    const taint = { key: 'a', effect: 'NoSchedule' };
    const levels = (...labels) => ({ levels: labels.map((nodeLabel) => ({ nodeLabel })) });
    const podSets = (...sets) => ({ podSets: sets.map((set) => ({ template, ...set })) });
    const five = (resources, flavors) => ({
      resourceGroups: ['a', 'b', 'c', 'd', 'e'].map((prefix) => wideGroup(prefix, resources, flavors)),
    });
    const reordered = { ...resourceGroup('f', { cpu: 1, memory: 1 }), coveredResources: ['memory', 'cpu'] };
    // prettier-ignore
    const cases = [
      [RESOURCE_FLAVORS, { nodeLabels: { 'no spaces': 'a' } }, /spec\.nodeLabels\["no spaces"\]: the key must be a name/],
      [RESOURCE_FLAVORS, { nodeLabels: { a: '-' } }, /spec\.nodeLabels\.a: Invalid value/],
      [RESOURCE_FLAVORS, { nodeLabels: Object.fromEntries(names('l', 9).map((key) => [key, ''])) }, /spec\.nodeLabels: Too many/],
      [RESOURCE_FLAVORS, { nodeTaints: names('t', 9).map((key) => ({ ...taint, key })) }, /spec\.nodeTaints: Too many/],
      [RESOURCE_FLAVORS, { nodeTaints: [taint, { ...taint, value: 'b' }] }, /the same key and effect/],
      [RESOURCE_FLAVORS, { nodeTaints: [{ ...taint, key: 'a b' }] }, /spec\.nodeTaints\[0\]\.key/],
      [RESOURCE_FLAVORS, { nodeTaints: [{ ...taint, value: 'a b' }] }, /spec\.nodeTaints\[0\]\.value/],
      [RESOURCE_FLAVORS, { nodeTaints: [{ ...taint, effect: 'Never' }] }, /spec\.nodeTaints\[0\]\.effect/],
      [RESOURCE_FLAVORS, { tolerations: [{ value: 'a' }] }, /operator: .*must be Exists/],
      [RESOURCE_FLAVORS, { tolerations: [{ operator: 'Exists', value: 'a' }] }, /value: .*does not go with/],
      [RESOURCE_FLAVORS, { tolerations: [{ key: 'a', tolerationSeconds: 1 }] }, /effect: .*must be NoExecute/],
      [RESOURCE_FLAVORS, { topologyName: 'racks' }, /needs at least one node label/],
      [CLUSTER_QUEUES, cpu(-1), /resources\[0\]\.nominalQuota: -1 is not a quantity of 0 or more/],
      [CLUSTER_QUEUES, cpu('1 core'), /resources\[0\]\.nominalQuota: Invalid value/],
      [CLUSTER_QUEUES, cpu({ nominalQuota: 1, borrowingLimit: 1 }), /a borrowingLimit needs spec\.cohort/],
      [CLUSTER_QUEUES, { resourceGroups: [reordered] }, /exactly the coveredResources, in their order/],
      [CLUSTER_QUEUES, { resourceGroups: [wideGroup('a', 19, 27)] }, /at most 512 pairs/],
      [CLUSTER_QUEUES, five(1, 52), /at most 256 flavors/],
      [CLUSTER_QUEUES, five(52, 1), /at most 256 resources/],
      [CLUSTER_QUEUES, { preemption: { borrowWithinCohort: { policy: 'LowerPriority' } } }, /needs a reclaimWithinCohort/],
      [CLUSTER_QUEUES, { flavorFungibility: { preference: 'BorrowingOverPreemption' } }, /needs TryNextFlavor/],
      [COHORTS, cpu({ nominalQuota: 1, lendingLimit: 1 }), /a lendingLimit needs spec\.parentName/],
      [COHORTS, { fairSharing: { weight: '1n' } }, /spec\.fairSharing\.weight: must be 0, or above 1n/],
      [LOCAL_QUEUES, { clusterQueue: 'a', fairSharing: { weight: -1 } }, /spec\.fairSharing\.weight/],
      [TOPOLOGIES, levels('rack', 'rack'), /a label of its own/],
      [TOPOLOGIES, levels('kubernetes.io/hostname', 'rack'), /only be the last level/],
      [ADMISSION_CHECKS, { controllerName: 'kueue.x-k8s.io/multikueue' }, /does not support MultiKueue/],
      [WORKLOADS, { podSets: [] }, /spec\.podSets/],
      [WORKLOADS, podSets({}, {}), /spec\.podSets\[1\]: Duplicate value/],
      [WORKLOADS, podSets({ name: 'Main' }), /spec\.podSets\[0\]\.name/],
      [WORKLOADS, podSets({ count: 2, minCount: 3 }), /minCount: .*must not be above count/],
      [WORKLOADS, podSets({ template: { spec: { containers: 'main' } } }), /spec\.podSets\[0\]\.template\.spec\.containers: /],
      [WORKLOADS, { ...podSets({}), queueName: 'No queue' }, /spec\.queueName/],
    ];
    const ref = { group: 'kueue.x-k8s.io', kind: 'WorkloadPriorityClass', name: 'high' };
    // prettier-ignore
    const ofOneVersion = [
      [WORKLOADS, { ...podSets({}), priorityClassRef: ref }, /spec\.priority: .*must be set/],
      [WORKLOADS, { ...podSets({}), priority: 1, priorityClassRef: { ...ref, kind: 'PriorityClass' } }, /priorityClassRef\.kind/],
      [v1beta1(WORKLOADS), { ...podSets({}), priorityClassName: 'high' }, /spec\.priority: .*must be set/],
    ];
    const all = [...cases, ...cases.map(([kind, ...rest]) => [v1beta1(kind), ...rest]), ...ofOneVersion];
    await Promise.all(
      all.map(([kind, spec, fault]) => assert.rejects(given(kind, named(kind, spec)), fault)),
    );
  });

  it('fills in defaults, and keeps what is immutable', async () => {
    const [flavor, queue, local, topology, check, workload] = await Promise.all(
      [
        [
          RESOURCE_FLAVORS,
          { topologyName: 'racks', nodeLabels: { a: 'b' }, tolerations: [{ key: '', operator: 'Exists' }] },
        ],
        [CLUSTER_QUEUES, {}],
        [LOCAL_QUEUES, { clusterQueue: 'a' }],
        [TOPOLOGIES, { levels: [{ nodeLabel: 'rack' }, { nodeLabel: 'kubernetes.io/hostname' }] }],
        [ADMISSION_CHECKS, { controllerName: 'example.com/a' }],
        [WORKLOADS, { podSets: [{ template: { spec: { ...template.spec, initContainers: null } } }] }],
      ].map(([kind, spec]) => given(kind, named(kind, spec))),
    );
    assert.deepEqual([flavor.metadata.finalizers, queue.metadata.finalizers], [[IN_USE], [IN_USE]]);
    assert.deepEqual(queue.spec, {
      queueingStrategy: 'BestEffortFIFO',
      stopPolicy: 'None',
      flavorFungibility: { whenCanBorrow: 'MayStopSearch', whenCanPreempt: 'TryNextFlavor' },
      preemption: {
        reclaimWithinCohort: 'Never',
        withinClusterQueue: 'Never',
        borrowWithinCohort: { policy: 'Never' },
      },
    });
    const filled = podSpec({ cpu: 1 });
    filled.containers[0].resources.requests = { cpu: 1 };
    assert.deepEqual(workload.spec, {
      active: true,
      podSets: [{ name: 'main', count: 1, template: { spec: filled } }],
    });

    await Promise.all(
      [
        [RESOURCE_FLAVORS, flavor, { topologyName: null }],
        [RESOURCE_FLAVORS, flavor, { nodeLabels: { a: 'c' } }],
        [RESOURCE_FLAVORS, flavor, { tolerations: [{ operator: 'Exists' }] }],
        [LOCAL_QUEUES, local, { clusterQueue: 'b' }],
        [LOCAL_QUEUES, local, { clusterQueue: null }],
        [TOPOLOGIES, topology, { levels: [{ nodeLabel: 'rack' }] }],
        [ADMISSION_CHECKS, check, { controllerName: 'example.com/b' }],
      ].map(([kind, object, spec]) =>
        assert.rejects(merge(kind, targetOf(object), { spec }), /is immutable/),
      ),
    );
    await merge(RESOURCE_FLAVORS, targetOf(flavor), {
      spec: { nodeTaints: [{ key: 'a', effect: 'NoExecute' }] },
    });
  });

  it('freezes a Workload that holds quota, and no other', async () => {
    const queue = await givenQueue({ cpu: 2 }, { namespace: 'default', localName: unique('api') });
    const priorityClassRef = { group: 'scheduling.k8s.io', kind: 'PriorityClass', name: 'high' };
    const submit = (cpu) =>
      given(WORKLOADS, workloadIn(queue, unique('api'), { cpu }, { priority: 1, priorityClassRef }));
    const [held, waiting] = await Promise.all([submit(1).then(untilAdmitted), submit(3).then(untilWaiting)]);
    const edits = [
      [WORKLOADS, { podSets: [{ template: { spec: podSpec({ cpu: 4 }) } }] }, /only its count can change/],
      [WORKLOADS, { maximumExecutionTimeSeconds: 5 }, /spec\.maximumExecutionTimeSeconds: .*immutable/],
      [WORKLOADS, { priorityClassRef: { name: 'other' } }, /spec\.priorityClassRef: .*immutable/],
      [v1beta1(WORKLOADS), { priorityClassName: 'third' }, /spec\.priorityClassName: .*immutable/],
      [WORKLOADS, { queueName: 'other' }, /spec\.queueName: .*immutable/],
    ];
    for (const [kind, spec, fault] of edits) {
      await assert.rejects(merge(kind, targetOf(held), { spec }), fault);
      await merge(kind, targetOf(waiting), { spec });
    }
    await assert.rejects(
      mergeStatus(WORKLOADS, held, { admission: { clusterQueue: 'other' } }),
      /status\.admission: /,
    );
    await assert.rejects(
      mergeStatus(WORKLOADS, held, { admission: null }),
      /must be set while QuotaReserved/,
    );
    const conditions = [{ type: 'Own', status: 'True' }];
    await assert.rejects(mergeStatus(WORKLOADS, held, { conditions }), /status\.conditions\[0\]\.reason/);
    await merge(v1beta1(WORKLOADS), targetOf(held), { spec: { priority: 2 } });

    const fieldSelector = `status.admission.clusterQueue=${queue.clusterQueue}`;
    const { items } = await admin.list(WORKLOADS, { fieldSelector });
    assert.deepEqual(items.map(targetOf), [targetOf(held)]);
  });

  it('gives a ClusterQueue back as v1beta1 wrote it, until v1beta2 edits it', async () => {
    const old = v1beta1(CLUSTER_QUEUES);
    const target = { name: unique('api') };
    const apply = (spec) =>
      admin.patch(old, target, {
        type: 'apply',
        fieldManager: 'test',
        body: { apiVersion: 'kueue.x-k8s.io/v1beta1', kind: 'ClusterQueue', metadata: target, spec },
      });
    const spec = { cohort: 'all', admissionChecks: ['a'], flavorFungibility: { whenCanBorrow: 'Borrow' } };
    afterTest(() => remove(CLUSTER_QUEUES, target));
    await apply(spec);
    assert.ok(warnings.some((text) => text.includes('v1beta1 is deprecated')));

    // By then the coordinator has written the status, in v1beta2.
    const stored = await soon(async () => {
      const queue = await admin.get(CLUSTER_QUEUES, target);
      assert.ok(queue.status);
      return queue.spec;
    });
    assert.equal(stored.cohortName, 'all');
    assert.equal(stored.flavorFungibility.whenCanBorrow, 'MayStopSearch');
    assert.deepEqual(stored.admissionChecksStrategy, { admissionChecks: [{ name: 'a' }] });
    const again = await apply(spec);
    assert.deepEqual([again.metadata.generation, again.metadata.annotations], [1, undefined]);
    assert.deepEqual([again.spec.admissionChecks, again.spec.admissionChecksStrategy], [['a'], undefined]);

    await apply({ ...spec, admissionChecks: undefined });
    assert.equal((await admin.get(CLUSTER_QUEUES, target)).spec.admissionChecksStrategy, undefined);
    assert.equal((await admin.get(old, target)).spec.flavorFungibility.whenCanBorrow, 'Borrow');
    await merge(CLUSTER_QUEUES, target, { spec: { flavorFungibility: { whenCanBorrow: 'TryNextFlavor' } } });
    assert.equal((await admin.get(old, target)).spec.flavorFungibility.whenCanBorrow, 'TryNextFlavor');
  });

  it("keeps one version's own fields through writes of the other, to the status too", async () => {
    const topologyRequest = { podsetSliceRequiredTopologyConstraints: [{ topology: 'rack', size: 1 }] };
    const podSets = [{ template, topologyRequest }];
    const workload = await given(WORKLOADS, named(WORKLOADS, { queueName: NOWHERE, podSets }));
    await merge(v1beta1(WORKLOADS), targetOf(workload), { spec: { priority: 7 } });
    await mergeStatus(v1beta1(WORKLOADS), workload, { accumulatedPastExexcutionTimeSeconds: 5 });
    const { metadata, spec, status } = await admin.get(WORKLOADS, targetOf(workload));
    assert.deepEqual([spec.priority, spec.podSets[0].topologyRequest], [7, topologyRequest]);
    assert.deepEqual([status.accumulatedPastExecutionTimeSeconds, metadata.annotations], [5, undefined]);

    const old = v1beta1(ADMISSION_CHECKS);
    const check = await given(old, named(old, { controllerName: 'example.com/a', retryDelayMinutes: 3 }));
    await mergeStatus(ADMISSION_CHECKS, check, { conditions: [] });
    assert.equal((await admin.get(old, targetOf(check))).spec.retryDelayMinutes, 3);

    const local = await given(LOCAL_QUEUES, named(LOCAL_QUEUES, { clusterQueue: NOWHERE }));
    await mergeStatus(v1beta1(LOCAL_QUEUES), local, { flavors: [{ name: 'a' }] });
    await mergeStatus(LOCAL_QUEUES, local, { pendingWorkloads: 3 });
    assert.deepEqual((await admin.get(v1beta1(LOCAL_QUEUES), targetOf(local))).status.flavors, [
      { name: 'a' },
    ]);
  });
});
