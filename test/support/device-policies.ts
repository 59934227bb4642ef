// What tests of DevicePolicy need on real kubelets.
import assert from 'node:assert/strict';
import { agentHttp, agentPod } from '../../scripts/lab/agent.ts';
import { lookAtKubelet } from '../../src/agent/kubelet/kubelet.ts';
import { DEVICE_POLICIES, NODE_INVENTORIES } from '../../src/api/kinds.ts';
import { Host } from '../../src/hardware/host.ts';
import { admin, given, merge, NAMESPACE } from './cluster.ts';
import { kubectl, nodePath } from './lab.ts';
import { soon } from './pods.ts';

/** A DevicePolicy for one node, for the length of the test. */
export const givenPolicy = (name, node, spec) =>
  given(DEVICE_POLICIES, {
    metadata: { name },
    spec: { nodeSelector: { matchLabels: { 'kubernetes.io/hostname': node } }, ...spec },
  });

export const changePolicy = (name, spec) => merge(DEVICE_POLICIES, { name }, { spec });

/** Until a condition of the policy's current generation says this. */
export const untilPolicySays = (name, pattern) =>
  soon(async () => {
    const { metadata, status } = await admin.get(DEVICE_POLICIES, { name });
    const current = status.conditions.filter((each) => each.observedGeneration === metadata.generation);
    assert.match(current.map(({ message }) => message).join('\n'), pattern);
  });

export const inventoryOf = async (name) => (await admin.get(NODE_INVENTORIES, { name })).spec;

/** Asks the kubelet itself, which knows before the Node does and without the API server. */
export async function onOffer(node, resource) {
  const { allocatable } = await lookAtKubelet(new Host(nodePath(node, '/')), []);
  return [...new Set(allocatable.get(resource))].sort();
}

export const untilOnOffer = (node, resource, ids) =>
  soon(async () => assert.deepEqual(await onOffer(node, resource), ids.toSorted()));

/** Returns what fetches from the new agent, once that is ready. A new pod's first restart comes without a back-off. */
export async function replaceAgent(node) {
  await kubectl('delete', 'pod', `--namespace=${NAMESPACE}`, (await agentPod(node)).metadata.name);
  return soon(async () => {
    const get = await agentHttp(node);
    assert.equal((await get('/readyz')).status, 200);
    return get;
  });
}
