// The lab has no NVIDIA runtime, so only containerd's own CDI support brings a library into a container.
import assert from 'node:assert/strict';
import {
  installOperatorToolkit,
  OPERATOR_TOOLKIT,
  TOOLKIT_SPEC,
  writeToolkitSpec,
} from '../../scripts/lab/hardware/nvidia-toolkit.ts';
import { Tree } from '../../scripts/lab/hardware/tree.ts';
import { RESOURCE_CLAIMS } from '../../src/kube/resources.ts';
import { byText } from '../../src/rules/text.ts';
import { given } from '../support/cluster.ts';
import { givenPolicy } from '../support/device-policies.ts';
import { afterTest } from '../support/kube-client.ts';
import { apply, hardwareRoot } from '../support/lab.ts';
import {
  chooseConfig,
  GPU,
  NODE,
  restoreNode,
  untilLabelled,
  untilProblems,
  useConfigs,
  uuidsOnNode,
  visibleIn,
} from '../support/nvidia.ts';
import { deviceNodesIn, inPod, runPod, untilRunning } from '../support/pods.ts';

const MOUNTED_LIST = '/var/run/nvidia-container-devices';
const SHARED_NODES = ['/dev/nvidia-uvm', '/dev/nvidia-uvm-tools', '/dev/nvidiactl'];

const listIn = (pod, pattern) => inPod(pod, 'sh', '-c', `ls ${pattern} 2>/dev/null | xargs printf '%s '`);

async function runClaimOfTwo(deviceClassName) {
  const name = 'two-gpus';
  const requests = [{ name: 'gpus', exactly: { deviceClassName, count: 2 } }];
  await given(RESOURCE_CLAIMS, { metadata: { name, namespace: 'default' }, spec: { devices: { requests } } });
  const container = {
    name: 'main',
    image: 'localhost/busybox:1',
    command: ['sh', '-c', 'trap exit TERM; sleep 9999 & wait'],
    // As in CUDA's images.
    env: [{ name: 'NVIDIA_VISIBLE_DEVICES', value: 'all' }],
    resources: { claims: [{ name }] },
  };
  await apply({
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name, labels: { test: 'workload' } },
    spec: { resourceClaims: [{ name, resourceClaimName: name }], containers: [container] },
  });
  return untilRunning(name);
}

/** Runs a pod with two GPUs, and tells what it has. */
async function receive(run = () => runPod(NODE, { [GPU]: 2 })) {
  const pod = await run();
  const nodes = await deviceNodesIn(pod);
  return {
    pod,
    minors: nodes.flatMap((node) => /nvidia(\d)$/.exec(node)?.[1] ?? []),
    shared: nodes.filter((node) => !/\d$/.test(node)),
    visible: await visibleIn(pod),
    hasLibrary: (await listIn(pod, '/usr/lib64/libcuda.so.*')).includes('libcuda.so.570.124.06'),
  };
}

describe('the ways to tell the runtime of NVIDIA GPUs, on a real kubelet', function () {
  this.timeout(120_000);
  afterEach(restoreNode);

  function writeSpec(tree, options) {
    afterTest(() => tree.remove(TOOLKIT_SPEC));
    const devices = uuidsOnNode().map((uuid, minor) => ({
      uuid,
      index: `${minor}`,
      nodes: [`/dev/nvidia${minor}`],
    }));
    writeToolkitSpec(tree, devices, options);
  }

  it("default to the toolkit's spec where NVIDIA's runtime is missing, unless that is out of date", async () => {
    const tree = new Tree(hardwareRoot(NODE));
    afterTest(() => installOperatorToolkit(tree));
    tree.remove(OPERATOR_TOOLKIT);
    writeSpec(tree, { version: '550.54.15' });
    await untilProblems(/nothing would add the driver's libraries.*it is for driver 550.54.15/);
    const without = await receive();
    assert.deepEqual([without.hasLibrary, without.minors.length], [false, 2]);

    writeSpec(tree);
    await untilProblems(/^$/);
    const { hasLibrary, minors } = await receive();
    assert.deepEqual([hasLibrary, minors.length], [true, 2]);
  });

  it("include a DRA claim, which gets the spec's entries", async () => {
    const tree = new Tree(hardwareRoot(NODE));
    writeSpec(tree);
    await useConfigs({ direct: 'flags: {migStrategy: mixed, gdrcopyEnabled: true}' });
    afterTest(() => tree.remove('/dev/gdrdrv'));
    tree.deviceNode('/dev/gdrdrv');
    await chooseConfig('direct');
    await untilLabelled({ 'mig.strategy': 'mixed' });
    await givenPolicy('claimed', NODE, { devices: { families: ['nvidia-gpu'] }, api: 'DRA' });

    const { pod, hasLibrary, visible, minors, shared } = await receive(() => runClaimOfTwo('claimed'));
    assert.deepEqual([hasLibrary, visible, shared], [true, 'void', ['/dev/gdrdrv', ...SHARED_NODES]]);
    assert.deepEqual(
      (await inPod(pod, 'env')).match(/(?<=^BERTH_DEVICE_\w+=).*/gm).sort(byText),
      minors.map((minor) => uuidsOnNode()[minor]).sort(byText),
    );
    assert.equal(minors.length, 2);
  });

  it('each give a container what they should', async () => {
    writeSpec(new Tree(hardwareRoot(NODE)));
    // Each has another MIG strategy than the last, so that a label shows when it is in force.
    const config = (migStrategy, plugin, flags = {}) =>
      JSON.stringify({ flags: { migStrategy, plugin, ...flags } });
    await useConfigs({
      cri: config('single', { deviceListStrategy: 'cdi-cri', passDeviceSpecs: false }),
      annotations: config('mixed', { deviceListStrategy: 'cdi-annotations', passDeviceSpecs: false }),
      mounts: config('single', { deviceListStrategy: ['envvar', 'volume-mounts'] }),
      indexes: config('mixed', { deviceIDStrategy: 'index' }, { gdsEnabled: true }),
    });
    const under = async (name, migStrategy) => {
      await chooseConfig(name);
      await untilLabelled({ 'mig.strategy': migStrategy });
      return receive();
    };

    for (const got of [await under('cri', 'single'), await under('annotations', 'mixed')]) {
      const { hasLibrary, visible, minors, shared } = got;
      assert.deepEqual([hasLibrary, visible, minors.length, shared], [true, 'void', 2, SHARED_NODES]);
    }

    const mounts = await under('mounts', 'single');
    assert.deepEqual([mounts.hasLibrary, mounts.visible], [false, MOUNTED_LIST]);
    assert.deepEqual(
      (await listIn(mounts.pod, MOUNTED_LIST)).trim().split(' '),
      mounts.minors.map((minor) => uuidsOnNode()[minor]).sort(byText),
    );

    const indexes = await under('indexes', 'mixed');
    assert.deepEqual([indexes.hasLibrary, indexes.visible.split(',').sort(byText)], [false, indexes.minors]);
    assert.match(await inPod(indexes.pod, 'env'), /^NVIDIA_GDS=enabled$/m);
  });
});
