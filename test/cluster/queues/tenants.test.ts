import assert from 'node:assert/strict';
import { APP_WRAPPERS, WRAPPER_LABEL, WRAPPER_UID } from '../../../src/api/appwrapper.ts';
import { hasGate } from '../../../src/jobs/pods/marks.ts';
import { unlessNotFound } from '../../../src/kube/errors.ts';
import {
  DEPLOYMENTS,
  EVENTS,
  JOBS,
  PODS,
  REPLICA_SETS,
  RESOURCE_CLAIMS,
  RESOURCE_CLAIM_TEMPLATES,
  ROLE_BINDINGS,
} from '../../../src/kube/resources.ts';
import { wrapping } from '../../support/appwrappers.ts';
import { admin, remove, targetOf, useSettings } from '../../support/cluster.ts';
import { concurrently } from '../../support/concurrently.ts';
import { afterTest, cleanUp, clientFor } from '../../support/kube-client.ts';
import { labEntries } from '../../support/lab-client.ts';
import { soon } from '../../support/pods.ts';
import { givenQueue, jobIn, podSpec, queued, untilAdmitted, untilWaiting } from '../../support/queues.ts';

const CLAIMING = { resourceClaims: [{ name: 'gpu', resourceClaimTemplateName: 'gpus' }] };
/** It keeps the scheduler away for as long as the tenant likes. */
const OWN_GATE = { schedulingGates: [{ name: 'example.com/mine' }] };

const isHeld = (pod) => pod.spec.schedulingGates?.some(({ name }) => name.startsWith('kueue')) ?? false;
const untilListed = (kind, { namespace }, check = () => true) =>
  soon(
    async () => (await admin.list(kind, { namespace })).items.find(check) ?? assert.fail(`no ${kind.kind}`),
  );
const untilGone = (pod) => soon(() => assert.rejects(admin.get(PODS, targetOf(pod)), { code: 404 }));

/** A default queue, and someone with the role `edit` beside it. */
async function givenTenant(quotas) {
  const queue = await givenQueue(quotas, { localName: 'default' });
  const { namespace } = queue;
  await admin.create(ROLE_BINDINGS, {
    metadata: { name: 'edit', namespace },
    roleRef: { kind: 'ClusterRole', name: 'edit' },
    subjects: [{ kind: 'User', name: 'tenant' }],
  });
  const entries = await labEntries();
  const tenant = clientFor(entries.cluster, { ...entries.admin, as: 'tenant' });
  await soon(async () => {
    const probe = await tenant.create(PODS, {
      metadata: { generateName: 'probe-', namespace },
      spec: podSpec({ memory: '1' }),
    });
    await remove(PODS, targetOf(probe));
    assert.ok(hasGate(probe), 'the default queue is not in force yet');
    await untilGone(probe);
  });
  const edit = (kind, object, body) => tenant.patch(kind, targetOf(object), { type: 'merge', body });
  return { queue, namespace, tenant, edit };
}

const asking = (count) => ({
  devices: { requests: [{ name: 'gpu', exactly: { deviceClassName: 'gpu.example.com', count } }] },
});

async function setTemplate(tenant, namespace, count) {
  const metadata = { name: 'gpus', namespace };
  await remove(RESOURCE_CLAIM_TEMPLATES, metadata);
  await tenant.create(RESOURCE_CLAIM_TEMPLATES, { metadata, spec: { spec: asking(count) } });
}

/** Kubernetes takes a claim with the right owner and annotation for the pod's, when the pod next changes. */
async function replaceClaim(tenant, pod, claim, count) {
  const { namespace, annotations, ownerReferences } = claim.metadata;
  const metadata = { name: `own-${count}`, namespace, annotations, ownerReferences };
  const own = await tenant.create(RESOURCE_CLAIMS, { metadata, spec: asking(count) });
  await tenant.delete(RESOURCE_CLAIMS, targetOf(claim));
  await soon(async () => {
    const body = { metadata: { annotations: { touched: String(Date.now()) } } };
    const now = await tenant.patch(PODS, targetOf(pod), { type: 'merge', body }).catch(unlessNotFound);
    if (now) assert.equal(now.status.resourceClaimStatuses?.[0].resourceClaimName, metadata.name);
  });
  return own;
}

async function swappedTemplate() {
  const { queue, namespace, tenant } = await givenTenant({ gpus: 1 });
  await setTemplate(tenant, namespace, 8);
  const spec = { ...podSpec({}), ...CLAIMING, ...OWN_GATE };
  const pod = await tenant.create(PODS, { metadata: queued(queue, 'pod'), spec });
  const [dear] = await Promise.all([untilListed(RESOURCE_CLAIMS, queue), untilWaiting(pod)]);
  await setTemplate(tenant, namespace, 1);
  await untilAdmitted(pod);
  const fieldSelector = `involvedObject.uid=${pod.metadata.uid},reason=DoesNotFitWorkload`;
  await soon(async () => {
    const { items } = await admin.list(EVENTS, { namespace, fieldSelector });
    assert.ok(isHeld(await admin.get(PODS, targetOf(pod))), 'it started with 8 devices on a quota of 1');
    assert.match(items[0]?.message, /8 of gpus instead of 1/);
  });

  const cheap = await replaceClaim(tenant, pod, dear, 1);
  await untilListed(PODS, queue, (now) => !isHeld(now));
  await replaceClaim(tenant, pod, cheap, 8);
  await untilGone(pod);
}

async function plantedClaim() {
  const { queue, namespace, tenant } = await givenTenant({ gpus: 1 });
  await setTemplate(tenant, namespace, 1);
  const job = jobIn(queue, 'job', {});
  Object.assign(job.spec.template.spec, CLAIMING, OWN_GATE);
  await tenant.create(JOBS, job);
  const pod = await untilListed(PODS, queue, ({ status }) => status.resourceClaimStatuses);
  await replaceClaim(tenant, pod, await untilListed(RESOURCE_CLAIMS, queue), 8);
  await untilGone(pod);
}

const serving = (cpu) => ({ ...podSpec({ cpu }), restartPolicy: 'Always' });
const web = (metadata) => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata,
  spec: {
    replicas: 1,
    selector: { matchLabels: { app: 'web' } },
    template: { metadata: { labels: { app: 'web' } }, spec: serving('1') },
  },
});

/** Returns the Deployment's first pod and its ReplicaSet, which its controller then leaves as it is edited. */
async function paused({ queue, namespace, edit }) {
  const pod = await untilListed(PODS, queue, (each) => !hasGate(each));
  await edit(DEPLOYMENTS, { metadata: { name: 'web', namespace } }, { spec: { paused: true } });
  return { pod, set: await untilListed(REPLICA_SETS, queue) };
}

async function givenWrapped() {
  const given = await givenTenant({ cpu: 1 });
  const wrapper = await admin.create(
    APP_WRAPPERS,
    wrapping([web({ name: 'web' })], {}, queued(given.queue, 'wrapper')),
  );
  afterTest(() => remove(APP_WRAPPERS, targetOf(wrapper)));
  return { ...given, ...(await paused(given)) };
}

/** Fails with the pods that the ReplicaSet did make. */
const untilRefused = (set, refusal) =>
  soon(async () => {
    const { items } = await admin.list(PODS, { namespace: set.metadata.namespace });
    const out = items.filter((pod) => !hasGate(pod)).map(({ spec }) => spec.containers[0].resources.limits);
    const { status } = await admin.get(REPLICA_SETS, targetOf(set));
    assert.match(status.conditions?.[0].message ?? `Not gated: ${JSON.stringify(out)}`, refusal);
  });

async function editedReplicaSet() {
  const { tenant, edit, pod, set } = await givenWrapped();
  await edit(REPLICA_SETS, set, { spec: { template: { spec: serving('8') } } });
  await tenant.delete(PODS, targetOf(pod));
  await untilRefused(set, /8 of cpu instead of 1/);
}

async function ownReplicaSet() {
  const { namespace, tenant, set } = await givenWrapped();
  const labels = { app: 'web', own: 'true' };
  const own = await tenant.create(REPLICA_SETS, {
    metadata: { name: 'own', namespace, labels, ownerReferences: set.metadata.ownerReferences },
    spec: {
      replicas: 3,
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: serving('1') },
    },
  });
  await untilRefused(own, /must be as the AppWrapper wrapper set it/);
}

async function scaledReplicaSet() {
  const { namespace, edit, set } = await givenWrapped();
  await edit(REPLICA_SETS, set, { spec: { replicas: 3 } });
  // Either the Deployment's controller takes it back, or the AppWrapper is reset.
  await soon(async () => {
    const { items } = await admin.list(REPLICA_SETS, { namespace });
    assert.ok(items.every(({ spec }) => spec.replicas === 1));
    assert.ok((await admin.list(PODS, { namespace })).items.length <= 1);
  });
}

async function hiddenPod() {
  const { edit, pod } = await givenWrapped();
  for (const metadata of [
    { annotations: { [WRAPPER_UID]: 'other' } },
    { labels: { [WRAPPER_LABEL.name]: null } },
  ])
    await assert.rejects(edit(PODS, pod, { metadata }), /counts its pods by/);
}

async function queuedDeployment() {
  const given = await givenTenant({ cpu: 1 });
  const { queue, tenant, edit } = given;
  await tenant.create(DEPLOYMENTS, web(queued(queue, 'web')));
  const { pod, set } = await paused(given);
  const { labels } = set.spec.template.metadata;
  const marks = Object.keys(labels).filter((key) => key.startsWith('kueue'));
  const metadata = { annotations: null, labels: Object.fromEntries(marks.map((key) => [key, null])) };
  await edit(REPLICA_SETS, set, { spec: { template: { metadata, spec: serving('8') } } });
  await tenant.delete(PODS, targetOf(pod));
  const next = await untilListed(PODS, queue, (each) => each.spec.containers[0].resources.limits.cpu === '8');
  await untilWaiting(next);
  assert.ok(hasGate(next));
}

describe("a tenant's edits", () => {
  before(async () => {
    const resources = { deviceClassMappings: [{ name: 'gpus', deviceClassNames: ['gpu.example.com'] }] };
    const integrations = {
      frameworks: ['batch/job', 'pod', 'deployment', 'workload.codeflare.dev/appwrapper'],
    };
    const config = {
      apiVersion: 'config.kueue.x-k8s.io/v1beta2',
      kind: 'Configuration',
      resources,
      integrations,
    };
    await useSettings({ queues: { config } });
  });
  after(cleanUp);

  concurrently('each in a namespace of its own', {
    'start and keep no pod whose claim is from a dearer template than it is charged for': swappedTemplate,
    "keep no Job's pod that was slipped a dearer claim": plantedClaim,
    "make no larger pod from a wrapped Deployment's ReplicaSet": editedReplicaSet,
    "keep no more pods by scaling a wrapped Deployment's ReplicaSet": scaledReplicaSet,
    'make no pod from a ReplicaSet that only names a wrapped Deployment': ownReplicaSet,
    'hide no pod from its AppWrapper': hiddenPod,
    "take no pod of a queued Deployment's ReplicaSet past the queue": queuedDeployment,
  });
});
