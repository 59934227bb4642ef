import assert from 'node:assert/strict';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { agentPid, agentPod } from '../../scripts/lab/agent.ts';
import { KUBELET_CONFIG } from '../../scripts/lab/node/config.ts';
import { fingerprintOf } from '../../src/agent/topology/fingerprint.ts';
import { NANOS_PER_UNIT, parseQuantity } from '../../src/api/quantity.ts';
import { replaceAgent } from '../support/device-policies.ts';
import { apply, kubectl, kubectlJson, nodePath, start, stop } from '../support/lab.ts';
import { deletePods, getNode, runPod, soon, untilAllocatable } from '../support/pods.ts';

const GPU = 'gpu.intel.com/i915';
const KIND = 'noderesourcetopologies';
const DISCOVERY = { apiVersion: 'nfd.kubernetes.io/v1', kind: 'NodeFeatureDiscovery' };

const switchTo = (topologyUpdater) =>
  apply({
    ...DISCOVERY,
    metadata: { name: 'topology', namespace: 'berth-system' },
    spec: { topologyUpdater },
  });

const topologyOf = (node) => kubectlJson('get', KIND, node);
const names = async () => (await kubectlJson('get', KIND)).items.map(({ metadata }) => metadata.name);
const attribute = ({ attributes }, name) => attributes.find((each) => each.name === name)?.value;
const problemsOf = async (node) =>
  (await kubectlJson('get', 'nodeinventories', node)).spec.problems.filter(
    ({ source }) => source === 'topology',
  );

const amount = (text) => Number(parseQuantity(text).nanos / NANOS_PER_UNIT);

/** Over all zones, since the lab has as many as its host. */
const total = ({ zones }, resource, field) =>
  zones
    .flatMap((zone) => zone.resources)
    .reduce((sum, it) => sum + (it.name === resource ? amount(it[field]) : 0), 0);

/** Two of the simulated GPUs claim to be on each of the nodes 0 and 1. */
const GPUS = existsSync('/sys/devices/system/node/node1') ? 4 : 2;

const leftByNfd = async (name) => {
  const { uid } = (await kubectlJson('get', 'namespace', 'default')).metadata;
  const ownerReferences = [{ apiVersion: 'v1', kind: 'Namespace', name: 'default', uid }];
  const metadata = { name, ownerReferences, labels: { team: 'a' } };
  await apply({
    apiVersion: 'topology.node.k8s.io/v1alpha2',
    kind: 'NodeResourceTopology',
    metadata,
    zones: [],
  });
};

/** Waits until the object accounts for the pods that the API server has on the node, as a scheduler does. */
const untilCurrent = (node) =>
  soon(async () => {
    const { items } = await kubectlJson(
      'get',
      'pods',
      '--all-namespaces',
      `--field-selector=spec.nodeName=${node}`,
    );
    const topology = await topologyOf(node);
    assert.equal(
      attribute(topology, 'nodeTopologyPodsFingerprint'),
      fingerprintOf(items.map((pod) => pod.metadata)),
    );
    return topology;
  });

async function restartAgent(node) {
  const restarts = async () => (await agentPod(node)).status.containerStatuses[0];
  const before = await restarts();
  process.kill(agentPid(node));
  await soon(async () => {
    const { restartCount, ready } = await restarts();
    assert.ok(restartCount > before.restartCount && ready);
  });
}

describe('the topology of a node with a real kubelet', function () {
  this.timeout(120_000);
  const configFile = nodePath('node-2', KUBELET_CONFIG);
  let config;

  async function reconfigureKubelet(settings) {
    await stop('kubelet', 'node-2');
    writeFileSync(configFile, JSON.stringify({ ...JSON.parse(config), ...settings }));
    for (const manager of ['cpu', 'memory'])
      rmSync(nodePath('node-2', `/var/lib/kubelet/${manager}_manager_state`));
    await start('kubelet', 'node-2');
  }

  before(async () => {
    config = readFileSync(configFile, 'utf8');
    // A test ends this agent, which a back-off would then keep away.
    await Promise.all([replaceAgent('node-1'), soon(() => leftByNfd('node-1'))]);
    await soon(() => switchTo(true));
  });
  afterEach(deletePods);
  after(async () => {
    await kubectl(
      'delete',
      'nodefeaturediscoveries.nfd.kubernetes.io',
      'topology',
      '--namespace=berth-system',
    );
    await kubectl('delete', KIND, '--all');
    if (readFileSync(configFile, 'utf8') !== config) await reconfigureKubelet({});
    await untilAllocatable('node-2', GPU, 4);
  });

  it('is made for each node, or taken over from NFD', async () => {
    for (const name of ['node-1', 'node-2']) {
      const topology = await untilCurrent(name);
      const { uid } = (await getNode(name)).metadata;
      assert.deepEqual(topology.metadata.ownerReferences, [{ apiVersion: 'v1', kind: 'Node', name, uid }]);
      assert.deepEqual(topology.topologyPolicies, ['None']);
      const [zone] = topology.zones;
      assert.deepEqual(
        [zone.name, zone.type, zone.costs[0]],
        ['node-0', 'Node', { name: 'node-0', value: 10 }],
      );
      assert.deepEqual(zone.resources, [{ name: GPU, capacity: '2', allocatable: '2', available: '2' }]);
    }
    assert.equal((await topologyOf('node-1')).metadata.labels.team, 'a');
  });

  it('follows a pod that takes devices and gives them back', async () => {
    await runPod('node-1', { [GPU]: 4 });
    const taken = await untilCurrent('node-1');
    assert.deepEqual([total(taken, GPU, 'available'), total(taken, GPU, 'allocatable')], [0, GPUS]);
    await deletePods();
    assert.equal(total(await untilCurrent('node-1'), GPU, 'available'), GPUS);
  });

  it('is not written when the agent restarts', async () => {
    const before = await untilCurrent('node-1');
    await restartAgent('node-1');
    // The one write for this pod shows that the new agent is at work.
    await runPod('node-1', {});
    assert.equal((await untilCurrent('node-1')).metadata.generation, before.metadata.generation + 1);
  });

  it('stands while the kubelet is away, and the inventory says why', async () => {
    const before = await untilCurrent('node-2');
    await stop('kubelet', 'node-2');
    try {
      await soon(async () => assert.match((await problemsOf('node-2'))[0].message, /cannot ask the kubelet/));
    } finally {
      await start('kubelet', 'node-2');
    }
    await soon(async () => assert.deepEqual(await problemsOf('node-2'), []));
    await runPod('node-2', {});
    assert.equal((await untilCurrent('node-2')).metadata.generation, before.metadata.generation + 1);
  });

  it("follows the kubelet's policy, and counts exclusive CPUs and memory", async () => {
    await reconfigureKubelet({
      topologyManagerPolicy: 'single-numa-node',
      topologyManagerScope: 'pod',
      cpuManagerPolicy: 'static',
      kubeReserved: { cpu: '100m' },
      memoryManagerPolicy: 'Static',
      reservedMemory: [{ numaNode: 0, limits: { memory: '1Mi' } }],
    });
    await soon(async () =>
      assert.deepEqual((await topologyOf('node-2')).topologyPolicies, ['SingleNUMANodePodLevel']),
    );
    await runPod('node-2', { cpu: 1, memory: '64Mi' });
    const topology = await untilCurrent('node-2');
    const gap = (resource, from, to) => total(topology, resource, from) - total(topology, resource, to);
    assert.deepEqual([gap('cpu', 'capacity', 'allocatable'), gap('cpu', 'allocatable', 'available')], [1, 1]);
    assert.equal(gap('memory', 'allocatable', 'available'), 64 * 2 ** 20);
  });

  it('goes when it is switched off', async () => {
    await switchTo(false);
    await soon(async () => assert.deepEqual(await names(), []));
  });
});
