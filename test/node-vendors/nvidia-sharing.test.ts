// Resources, IDs and labels are those of NVIDIA's plugin and GPU feature discovery.
import assert from 'node:assert/strict';
import { agentPod } from '../../scripts/lab/agent.ts';
import { CONFIG_MAPS } from '../../src/kube/resources.ts';
import { byText } from '../../src/rules/text.ts';
import { merge, NAMESPACE, targetOf, untilEvent } from '../support/cluster.ts';
import { onOffer, untilOnOffer } from '../support/device-policies.ts';
import { afterTest } from '../support/kube-client.ts';
import { kubectl } from '../support/lab.ts';
import {
  chooseConfig,
  GPU,
  gpusOnNode,
  NODE,
  restoreNode,
  untilLabelled,
  untilProblems,
  useConfigs,
  uuidsOnNode,
  visibleIn,
} from '../support/nvidia.ts';
import { createPod, deletePods, deviceNodesIn, getNode, podStatus, runPod, soon } from '../support/pods.ts';

const SHARED_NODES = ['/dev/nvidiactl', '/dev/nvidia-uvm', '/dev/nvidia-uvm-tools'];
const sliced = (replicas) => `
version: v1
sharing:
  timeSlicing:
    failRequestsGreaterThanOne: true
    resources:
      - name: nvidia.com/gpu
        replicas: ${replicas}
`;
const replicasOf = (count) =>
  uuidsOnNode()
    .flatMap((uuid) => Array.from({ length: count }, (_, replica) => `${uuid}::${replica}`))
    .sort(byText);

describe("NVIDIA's MIG and time-slicing on a real kubelet", function () {
  this.timeout(120_000);
  afterEach(restoreNode);

  it('serve instances by profile, then as nvidia.com/gpu, and follow a repartitioning', async () => {
    const gpus = gpusOnNode();
    afterTest(() => gpus.forEach((gpu) => gpu.partition(undefined)));
    await useConfigs({ mixed: 'flags: {migStrategy: mixed}', single: 'flags: {migStrategy: single}' });
    await chooseConfig('mixed');
    await untilLabelled({ 'mig.strategy': 'mixed' });

    const [large, ...small] = gpus[0].partition(['3g.40gb', '1g.10gb', '1g.10gb']);
    const pod = await runPod(NODE, { 'nvidia.com/mig-3g.40gb': 1 });
    assert.equal(await visibleIn(pod), large.uuid);
    assert.deepEqual(await deviceNodesIn(pod), [...large.nodes, ...SHARED_NODES].sort(byText));
    assert.deepEqual(await onOffer(NODE, GPU), uuidsOnNode().slice(1).sort(byText));
    await untilLabelled({ 'mig-1g.10gb.count': '2', 'mig-3g.40gb.memory': '40448' });
    await untilOnOffer(NODE, 'nvidia.com/mig-1g.10gb', small.map(({ uuid }) => uuid).sort(byText));
    await deletePods();

    const instances = gpus.flatMap((gpu) => gpu.partition(['3g.40gb', '3g.40gb']));
    await chooseConfig('single');
    await untilOnOffer(NODE, GPU, instances.map(({ uuid }) => uuid).sort(byText));
    await untilLabelled({
      'gpu.product': 'NVIDIA-H100-80GB-HBM3-MIG-3g.40gb',
      'gpu.count': '16',
      'mig-1g.10gb.count': undefined,
    });
    const second = await runPod(NODE, { [GPU]: 1 });
    const visible = await visibleIn(second);
    const { nodes } = instances.find(({ uuid }) => uuid === visible);
    assert.deepEqual(await deviceNodesIn(second), [...nodes, ...SHARED_NODES].sort(byText));
  });

  it("withhold a GPU's instances while a pod holds it whole", async () => {
    const [gpu] = gpusOnNode();
    afterTest(() => gpu.partition(undefined));
    await useConfigs({ mixed: 'flags: {migStrategy: mixed}' });
    const [instance] = gpu.partition(['7g.80gb']);
    await runPod(NODE, { [GPU]: 8 });

    await chooseConfig('mixed');
    await soon(async () =>
      assert.equal((await getNode(NODE)).status.capacity['nvidia.com/mig-7g.80gb'], '1'),
    );
    assert.deepEqual(await onOffer(NODE, 'nvidia.com/mig-7g.80gb'), []);
    await deletePods();
    await untilOnOffer(NODE, 'nvidia.com/mig-7g.80gb', [instance.uuid]);
  });

  it('share GPUs as the label says, and keep to that through a bad edit, a restart and a wrong label', async () => {
    const stored = await useConfigs({ sliced: sliced(2) });
    await chooseConfig('sliced');
    await untilOnOffer(NODE, GPU, replicasOf(2));
    await untilLabelled({
      'gpu.product': 'NVIDIA-H100-80GB-HBM3-SHARED',
      'gpu.replicas': '2',
      'gpu.sharing-strategy': 'time-slicing',
    });
    const pods = await Promise.all([1, 2].map(() => runPod(NODE, { [GPU]: 1 })));
    const held = await Promise.all(pods.map(visibleIn));
    assert.equal(uuidsOnNode().filter((uuid) => held.includes(uuid)).length, 2);
    const greedy = await createPod(NODE, { [GPU]: 2 });
    await soon(async () => assert.equal((await podStatus(greedy)).reason, 'UnexpectedAdmissionError'));
    await deletePods();

    const edit = (text) => merge(CONFIG_MAPS, targetOf(stored), { data: { sliced: text } });
    await edit(sliced(3).replace('timeSlicing', 'mps'));
    assert.match((await untilEvent(stored, 'InvalidNvidiaConfig')).message, /"sliced".*sharing.mps: MPS/);
    await untilProblems(/sharing.mps: .* stays on the one that it had/);
    await kubectl('delete', 'pod', `--namespace=${NAMESPACE}`, (await agentPod(NODE)).metadata.name);
    // Only the new agent can report this.
    await chooseConfig('slcied');
    await untilProblems(/names "slcied", which does not exist; the node stays on the one that it had/);
    await untilOnOffer(NODE, GPU, replicasOf(2));

    await edit(sliced(3));
    await chooseConfig('sliced');
    await untilOnOffer(NODE, GPU, replicasOf(3));
  });
});
