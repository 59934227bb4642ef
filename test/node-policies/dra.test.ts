import assert from 'node:assert/strict';
import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { agentPod } from '../../scripts/lab/agent.ts';
import { H100, NVML_STATE } from '../../scripts/lab/hardware/nvidia.ts';
import { serverSlot } from '../../scripts/lab/hardware/pci.ts';
import { Tree } from '../../scripts/lab/hardware/tree.ts';
import { DEVICE_POLICIES } from '../../src/api/kinds.ts';
import { PODS, RESOURCE_CLAIMS, RESOURCE_SLICES } from '../../src/kube/resources.ts';
import { admin, given, merge, remove } from '../support/cluster.ts';
import {
  changePolicy,
  givenPolicy,
  inventoryOf,
  onOffer,
  replaceAgent,
  untilOnOffer,
} from '../support/device-policies.ts';
import { afterTest, cleanUp } from '../support/kube-client.ts';
import {
  apply,
  fault,
  hardwareRoot,
  kubectl,
  nodePath,
  onNode,
  restart,
  start,
  stop,
} from '../support/lab.ts';
import { deletePods, deviceNodesIn, inPod, podStatus, runPod, soon, untilRunning } from '../support/pods.ts';

const NODE = 'node-2';
const GPU = 'nvidia.com/gpu';
const POLICY = 'claimed-gpus';
const CDI = nodePath(NODE, '/run/cdi');
const FACTS = "device.attributes['devices.berth.dev']";
/** By minor. Only the last has both the model and the memory. */
const REFITS = {
  1: { name: 'NVIDIA H200', memory: 70 * 2 ** 30 },
  2: { name: H100.name, memory: 141 * 2 ** 30 },
  5: { name: 'NVIDIA H200', memory: 141 * 2 ** 30 },
};

const stateOf = (minor) => `${NVML_STATE}/${serverSlot(Number(minor), 8).address}`;
const uuidOf = (minor) => readFileSync(`${hardwareRoot(NODE)}${stateOf(minor)}/uuid`, 'utf8').trim();
const allBut = (...taken) =>
  [0, 1, 2, 3, 4, 5, 6, 7]
    .map(uuidOf)
    .filter((uuid) => !taken.includes(uuid))
    .sort();

const slices = async () =>
  (await admin.list(RESOURCE_SLICES, { fieldSelector: `spec.nodeName=${NODE}` })).items;
const inSlices = async () =>
  (await slices())
    .flatMap(({ spec }) => spec.devices.map(({ attributes }) => attributes.id.string))
    .sort((a, b) => (a < b ? -1 : 1));
const untilInSlices = (uuids) => soon(async () => assert.deepEqual(await inSlices(), uuids));

const wish = (name, expression, count = 1) => ({
  name,
  exactly: { deviceClassName: POLICY, count, selectors: expression && [{ cel: { expression } }] },
});
const wishFor = (name, ...minors) =>
  wish(name, `${FACTS}.id in ${JSON.stringify(minors.map(uuidOf))}`, minors.length);

let made = 0;

/** `containers` has the request that each one names, or '' for the whole claim. */
async function runClaim(requests, containers = { main: '' }) {
  const name = `claimant-${made++}`;
  await given(RESOURCE_CLAIMS, { metadata: { name, namespace: 'default' }, spec: { devices: { requests } } });
  await apply({
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name, labels: { test: 'workload' } },
    spec: {
      terminationGracePeriodSeconds: 1,
      resourceClaims: [{ name: 'gpus', resourceClaimName: name }],
      containers: Object.entries(containers).map(([container, request]) => ({
        name: container,
        image: 'localhost/busybox:1',
        command: ['sh', '-c', 'trap exit TERM; sleep 9999 & wait'],
        resources: { claims: [{ name: 'gpus', request }] },
      })),
    },
  });
  return untilRunning(name);
}

const gpuNodesIn = async (pod) => (await deviceNodesIn(pod)).filter((path) => /\d$/.test(path));
const visibleIn = async (pod, container = 'main') =>
  (await kubectl('exec', pod, '-c', container, '--', 'sh', '-c', 'echo $NVIDIA_VISIBLE_DEVICES')).trim();

async function offerThroughDra() {
  await givenPolicy(POLICY, NODE, { devices: { families: ['nvidia-gpu'] }, api: 'DRA' });
  await untilInSlices(allBut());
}

/** Looks until it is told to stop, and then returns the GPUs that it saw on offer through both APIs at once. */
function lookForDoubles() {
  const doubles = new Set();
  let looking = true;
  const looked = (async () => {
    while (looking) {
      const [before, listed, after] = [await inSlices(), await onOffer(NODE, GPU), await inSlices()];
      for (const uuid of listed) if (before.includes(uuid) && after.includes(uuid)) doubles.add(uuid);
      await sleep(20);
    }
    return [...doubles];
  })();
  const finish = () => ((looking = false), looked);
  afterTest(finish);
  return finish;
}

describe('DRA with the real scheduler and kubelet', function () {
  this.timeout(150_000);

  async function refit(factsOf) {
    for (const minor of Object.keys(REFITS))
      new Tree(hardwareRoot(NODE)).write(stateOf(minor), factsOf(minor));
    await replaceAgent(NODE);
  }
  before(() => refit((minor) => REFITS[minor]));
  afterEach(async () => {
    await deletePods();
    await cleanUp();
    await untilOnOffer(NODE, GPU, allBut());
  });
  after(() => refit(() => ({ name: H100.name, memory: H100.memoryMiB * 2 ** 20 })));

  it('gives a container the one GPU that fits its claim, and takes an unhealthy one off offer', async () => {
    await offerThroughDra();
    const big = "device.capacity['devices.berth.dev'].memory.compareTo(quantity('100Gi')) >= 0";
    const [pod, trio] = await Promise.all([
      runClaim([wish('gpu', `${FACTS}.model == 'NVIDIA H200' && ${big}`)]),
      runClaim([wishFor('pair', 2, 3), wishFor('single', 4)], { all: '', two: 'pair', one: 'single' }),
    ]);
    assert.deepEqual(await deviceNodesIn(pod), [
      '/dev/nvidia-uvm',
      '/dev/nvidia-uvm-tools',
      '/dev/nvidia5',
      '/dev/nvidiactl',
    ]);
    assert.equal(await visibleIn(pod), uuidOf(5));
    assert.match(await inPod(pod, 'env'), new RegExp(`^BERTH_DEVICE_\\w+=${uuidOf(5)}$`, 'm'));
    for (const [container, minors] of Object.entries({ all: [2, 3, 4], two: [2, 3], one: [4] })) {
      assert.deepEqual((await visibleIn(trio, container)).split(',').sort(), minors.map(uuidOf).sort());
      const nodes = await kubectl('exec', trio, '-c', container, '--', 'sh', '-c', 'echo /dev/nvidia[0-9]');
      assert.equal(nodes.trim(), minors.map((minor) => `/dev/nvidia${minor}`).join(' '));
    }

    afterTest(() => fault(NODE, uuidOf(7), { clear: true }));
    fault(NODE, uuidOf(7));
    await untilInSlices(allBut(uuidOf(7)));
    fault(NODE, uuidOf(7), { clear: true });
    await untilInSlices(allBut());

    await soon(async () => {
      const { holders } = (await inventoryOf(NODE)).devices.find(({ id }) => id === uuidOf(5));
      assert.deepEqual(holders, [{ namespace: 'default', pod, container: 'main' }]);
    });
  });

  it("gives a container an Intel GPU's nodes and by-path links, and no other's", async () => {
    const address = '0000:23:00.0';
    await givenPolicy(POLICY, 'node-1', { devices: { addresses: [address] }, api: 'DRA' });
    const pod = await runClaim([wish('gpu')]);
    assert.deepEqual(await deviceNodesIn(pod), [
      `/dev/dri/by-path/pci-${address}-card`,
      `/dev/dri/by-path/pci-${address}-render`,
      '/dev/dri/card2',
      '/dev/dri/renderD130',
    ]);
    // A read-only mount must not keep a program from opening the node for writing.
    await inPod(pod, 'sh', '-c', `: <>/dev/dri/by-path/pci-${address}-render`);
  });

  it('survives restarts of the agent, the kubelet and the node', async () => {
    await offerThroughDra();
    const pod = await runClaim([wishFor('gpu', 0)]);
    const container = async () => (await podStatus(pod)).containerStatuses[0].containerID;
    const [first, published] = [await container(), await slices()];

    await replaceAgent(NODE);
    // A kubelet that has found no driver tries again only after a minute or more.
    const agent = (await agentPod(NODE)).metadata;
    await soon(async () =>
      assert.match(
        await kubectl('logs', `--namespace=${agent.namespace}`, agent.name),
        /registered the DRA driver/,
      ),
    );
    const later = await runClaim([wishFor('gpu', 1)]);
    assert.deepEqual(await slices(), published);

    // A kubelet that starts deletes its node's slices.
    await restart('kubelet', NODE);
    await soon(async () => assert.notEqual((await slices())[0].metadata.uid, published[0].metadata.uid));
    await untilInSlices(allBut());
    assert.equal(await container(), first);

    // One pod keeps its sandbox, for which the kubelet does not prepare the claim again.
    await stop('kubelet', NODE);
    const ctr = (...args) => onNode(NODE, 'ctr', '--namespace=k8s.io', ...args);
    const doomed = [first.split('//')[1]];
    for (const name of [later, (await agentPod(NODE)).metadata.name]) {
      const ids = await ctr('containers', 'list', '--quiet', `labels."io.kubernetes.pod.name"==${name}`);
      doomed.push(...ids.trim().split('\n'));
    }
    const running = await ctr('tasks', 'list', '--quiet');
    for (const id of doomed.filter((each) => running.includes(each)))
      await ctr('tasks', 'kill', '--signal=SIGKILL', id);
    for (const name of readdirSync(CDI)) rmSync(`${CDI}/${name}`);
    await start('kubelet', NODE);
    for (const [minor, name] of [pod, later].entries()) {
      await soon(async () => {
        // A kubelet that has found no driver tries again after a minute or more, or when the pod changes.
        await merge(
          PODS,
          { name, namespace: 'default' },
          { metadata: { annotations: { poke: `${Date.now()}` } } },
        );
        assert.equal((await podStatus(name)).containerStatuses[0].restartCount, 1);
        assert.deepEqual(await gpuNodesIn(name), [`/dev/nvidia${minor}`]);
      });
    }
    await untilInSlices(allBut());
  });

  it('moves a held GPU to the other API only once its pod has ended, in both directions', async () => {
    const finish = lookForDoubles();
    const held = await visibleIn(await runPod(NODE, { [GPU]: 1 }));
    await givenPolicy(POLICY, NODE, { devices: { families: ['nvidia-gpu'] }, api: 'DRA' });
    await untilInSlices(allBut(held));
    assert.deepEqual(await onOffer(NODE, GPU), []);
    await deletePods();
    await untilInSlices(allBut());

    await runClaim([wishFor('gpu', 6)]);
    await changePolicy(POLICY, { api: 'DevicePlugin' });
    await untilOnOffer(NODE, GPU, allBut(uuidOf(6)));
    assert.deepEqual(await slices(), []);
    await remove(DEVICE_POLICIES, { name: POLICY });
    await deletePods();
    await untilOnOffer(NODE, GPU, allBut());
    assert.deepEqual([await finish(), readdirSync(CDI)], [[], []]);
  });
});
