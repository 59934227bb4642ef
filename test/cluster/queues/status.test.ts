import assert from 'node:assert/strict';
import { GATEWAY } from '../../../scripts/lab/layout.ts';
import {
  CLUSTER_QUEUES,
  COHORTS,
  LOCAL_QUEUES,
  RESOURCE_FLAVORS,
  WORKLOADS,
} from '../../../src/api/kueue/kinds.ts';
import { DEVICE_CLASSES, JOBS, RESOURCE_CLAIM_TEMPLATES } from '../../../src/kube/resources.ts';
import { admin, given, remove, targetOf, untilEvent, useSettings } from '../../support/cluster.ts';
import { cleanUp } from '../../support/kube-client.ts';
import { soon } from '../../support/pods.ts';
import {
  givenQueue,
  jobIn,
  resourceGroup,
  unique,
  untilAdmitted,
  untilWaiting,
  workloadIn,
  workloadOf,
} from '../../support/queues.ts';

const scrape = async () => (await fetch(`http://${GATEWAY}:9441/metrics`)).text();
const untilStatus = (resource, target, check) =>
  soon(async () => check((await admin.get(resource, target)).status));
const untilGone = (resource, target) =>
  soon(() => assert.rejects(admin.get(resource, target), { code: 404 }));
const counts = (status) => [status.pendingWorkloads, status.reservingWorkloads, status.admittedWorkloads];
const usageOf = ({ status }) => status.admission.podSetAssignments[0].resourceUsage;

describe("the queues' statuses, metrics and Events", function () {
  this.timeout(60_000);
  afterEach(cleanUp);

  it('follow Jobs, and keep what is in use from vanishing', async () => {
    const queue = await givenQueue({ cpu: 2 });
    const [cluster, flavor] = [{ name: queue.clusterQueue }, { name: queue.flavor }];
    const runs = await given(JOBS, jobIn(queue, 'runs', { cpu: '1500m' }));
    const workload = await untilAdmitted(runs);
    const waits = await given(WORKLOADS, workloadIn(queue, 'waits', { cpu: 1 }));
    await Promise.all([
      untilStatus(CLUSTER_QUEUES, cluster, (status) => {
        assert.deepEqual(counts(status), [1, 1, 1]);
        assert.deepEqual(status.flavorsUsage, [
          { ...flavor, resources: [{ name: 'cpu', total: '1500m', borrowed: '0' }] },
        ]);
      }),
      untilStatus(LOCAL_QUEUES, targetOf({ metadata: queue }), (status) =>
        assert.deepEqual([status.conditions[0].reason, ...counts(status)], ['Ready', 1, 1, 1]),
      ),
      untilEvent(workload, 'Admitted'),
      untilEvent(runs, 'Started'),
      untilEvent(waits, 'Pending'),
    ]);
    assert.match(
      await scrape(),
      RegExp(`^kueue_admitted_workloads_total{cluster_queue="${cluster.name}".* 1$`, 'm'),
    );

    await Promise.all([remove(CLUSTER_QUEUES, cluster), remove(RESOURCE_FLAVORS, flavor)]);
    await untilStatus(CLUSTER_QUEUES, cluster, ({ conditions }) =>
      assert.equal(conditions[0].reason, 'Terminating'),
    );
    assert.ok((await admin.get(RESOURCE_FLAVORS, flavor)).metadata.deletionTimestamp);
    await admin.delete(JOBS, targetOf(runs), { propagationPolicy: 'Background' });
    await Promise.all([untilGone(CLUSTER_QUEUES, cluster), untilGone(RESOURCE_FLAVORS, flavor)]);
    assert.doesNotMatch(await scrape(), RegExp(cluster.name));
  });

  it('show shares, sampled usage and DRA devices where the configuration asks for them', async () => {
    const [gpu, partition, cohort] = [unique('gpu'), unique('partition'), unique('cohort')];
    const deviceSelector = { cel: { expression: "device.driver == 'gpu.example.com'" } };
    const counter = { name: 'memory', driver: 'gpu.example.com', deviceSelector };
    const config = {
      apiVersion: 'config.kueue.x-k8s.io/v1beta2',
      kind: 'Configuration',
      fairSharing: { preemptionStrategies: ['LessThanInitialShare'] },
      admissionFairSharing: { usageHalfLifeTime: '1s', usageSamplingInterval: '1s' },
      metrics: { enableClusterQueueResources: true },
      resources: {
        deviceClassMappings: [
          { name: 'gpus', deviceClassNames: [gpu] },
          { name: 'gpu.memory', deviceClassNames: [partition], sources: [{ counter }] },
        ],
      },
    };
    await useSettings({ queues: { config } });
    const queue = await givenQueue({ gpus: 2 }, { cohortName: cohort });
    const resourceGroups = [resourceGroup(queue.flavor, { gpus: 6 })];
    await given(COHORTS, { metadata: { name: cohort }, spec: { resourceGroups } });
    await given(DEVICE_CLASSES, { metadata: { name: partition }, spec: {} });
    await soon(async () => assert.match(await scrape(), /^kueue_cluster_queue_nominal_quota/m));

    const givenTemplate = (name, exactly) =>
      given(RESOURCE_CLAIM_TEMPLATES, {
        metadata: { name, namespace: queue.namespace },
        spec: { spec: { devices: { requests: [{ name: 'gpu', exactly }] } } },
      });
    const givenClaiming = (name) => {
      const job = jobIn(queue, name, {}, { parallelism: 2 });
      job.spec.template.spec.resourceClaims = [{ name: 'gpu', resourceClaimTemplateName: name }];
      return given(JOBS, job);
    };
    await givenTemplate('partition', { deviceClassName: partition });
    const [pair, counted] = await Promise.all(['pair', 'partition'].map(givenClaiming));
    await Promise.all([
      untilWaiting(pair, /ResourceClaimTemplate pair does not exist/),
      untilWaiting(counted, /selects no device of gpu.example.com/),
    ]);
    await givenTemplate('pair', { deviceClassName: gpu, count: 2 });
    assert.deepEqual(usageOf(await untilAdmitted(pair)), { gpus: '4' });

    await Promise.all([
      // It borrows two of the cohort's eight.
      untilStatus(CLUSTER_QUEUES, { name: queue.clusterQueue }, ({ fairSharing, flavorsUsage }) => {
        assert.deepEqual(flavorsUsage[0].resources, [{ name: 'gpus', total: '4', borrowed: '2' }]);
        assert.equal(fairSharing.weightedShare, 250);
      }),
      untilStatus(COHORTS, { name: cohort }, ({ fairSharing }) => assert.equal(fairSharing.weightedShare, 0)),
      untilStatus(LOCAL_QUEUES, targetOf({ metadata: queue }), ({ fairSharing }) =>
        assert.match(fairSharing.admissionFairSharingStatus.consumedResources.gpus, /^[1-9]/),
      ),
    ]);

    await admin.delete(RESOURCE_CLAIM_TEMPLATES, { name: 'pair', namespace: queue.namespace });
    await givenTemplate('pair', { deviceClassName: gpu, count: 3 });
    await soon(async () => {
      const workload = await workloadOf(pair);
      assert.equal(workload.status.schedulingStats.evictions[0].reason, 'ClaimTemplateReplaced');
      assert.deepEqual(usageOf(workload), { gpus: '6' });
    });
    assert.match(await scrape(), /^kueue_workload_creation_latency_seconds_count{job_kind="Job".* 2$/m);
  });
});
