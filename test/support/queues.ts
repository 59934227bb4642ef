// Queues and workloads for the length of a test, in any lab.
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { CLUSTER_QUEUES, LOCAL_QUEUES, RESOURCE_FLAVORS, WORKLOADS } from '../../src/api/kueue/kinds.ts';
import { LABEL } from '../../src/api/kueue/names.ts';
import { conditionOf } from '../../src/api/kueue/workload-state.ts';
import { NAMESPACES } from '../../src/kube/resources.ts';
import { admin, given, targetOf } from './cluster.ts';
import { soon } from './pods.ts';

/** Deleting a queue takes a while, so no two tests share a name. */
export const unique = (prefix) => `${prefix}-${randomUUID().slice(0, 6)}`;

export async function givenNamespace(labels = {}) {
  const name = unique('team');
  await given(NAMESPACES, { metadata: { name, labels } });
  const accounts = { group: '', version: 'v1', plural: 'serviceaccounts', kind: 'ServiceAccount' };
  await soon(() => admin.get(accounts, { name: 'default', namespace: name }));
  return name;
}

export async function givenFlavor(spec = {}) {
  return (await given(RESOURCE_FLAVORS, { metadata: { name: unique('flavor') }, spec })).metadata.name;
}

/** A quota is a quantity, or a resource's fields. */
export const resourceGroup = (flavor, quotas) => ({
  coveredResources: Object.keys(quotas),
  flavors: [
    {
      name: flavor,
      resources: Object.entries(quotas).map(([name, quota]) =>
        typeof quota === 'object' ? { name, ...quota } : { name, nominalQuota: quota },
      ),
    },
  ],
});

/** A ClusterQueue, and a LocalQueue for it in a namespace of its own. */
export async function givenQueue(quotas, { flavor, namespace, localName = 'queue', ...spec } = {}) {
  flavor ??= await givenFlavor();
  namespace ??= await givenNamespace();
  const clusterQueue = unique('cq');
  await given(CLUSTER_QUEUES, {
    metadata: { name: clusterQueue },
    spec: { namespaceSelector: {}, resourceGroups: [resourceGroup(flavor, quotas)], ...spec },
  });
  await given(LOCAL_QUEUES, { metadata: { name: localName, namespace }, spec: { clusterQueue } });
  return { namespace, name: localName, clusterQueue, flavor };
}

export const podSpec = (limits, script = 'true') => ({
  restartPolicy: 'Never',
  terminationGracePeriodSeconds: 0,
  containers: [
    { name: 'main', image: 'localhost/busybox:1', command: ['sh', '-c', script], resources: { limits } },
  ],
});

export const queued = ({ namespace, name: queue }, name, labels = {}) => ({
  name,
  namespace,
  labels: { [LABEL.queueName]: queue, ...labels },
});

export const jobIn = (queue, name, limits, { script, labels, ...spec } = {}) => ({
  metadata: queued(queue, name, labels),
  spec: { template: { spec: podSpec(limits, script) }, ...spec },
});

export const workloadIn = (queue, name, limits, { count = 1, ...spec } = {}) => ({
  metadata: { name, namespace: queue.namespace },
  spec: { queueName: queue.name, podSets: [{ count, template: { spec: podSpec(limits) } }], ...spec },
});

/** The Workload itself, or the one that this object owns. */
export async function workloadOf(object) {
  if (object.kind === WORKLOADS.kind) return admin.get(WORKLOADS, targetOf(object));
  const { namespace, name, uid } = object.metadata;
  const { items } = await admin.list(WORKLOADS, { namespace });
  const owned = items.find(({ metadata }) => metadata.ownerReferences?.some((owner) => owner.uid === uid));
  return owned ?? assert.fail(`${name} has no Workload`);
}

/** Returns the Workload once its condition has these fields. A field may be a pattern. */
export function untilCondition(object, type, fields = {}) {
  return soon(async () => {
    const workload = await workloadOf(object);
    const condition = conditionOf(workload, type) ?? assert.fail(`${workload.metadata.name} has no ${type}`);
    for (const [name, wanted] of Object.entries({ status: 'True', ...fields })) {
      if (wanted instanceof RegExp) assert.match(condition[name], wanted);
      else assert.equal(condition[name], wanted, `${type}.${name}: ${JSON.stringify(condition)}`);
    }
    return workload;
  });
}

export const untilAdmitted = (object) => untilCondition(object, 'Admitted');
export const untilWaiting = (object, message = /./) =>
  untilCondition(object, 'QuotaReserved', { status: 'False', message });
