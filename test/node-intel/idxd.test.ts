import assert from 'node:assert/strict';
import { plugDlb } from '../../scripts/lab/hardware/dlb.ts';
import { IdxdDevice } from '../../scripts/lab/hardware/idxd.ts';
import {
  changeFiles,
  changePlugin,
  extrasIn,
  givenFiles,
  givenKernel,
  givenPlugin,
  NODE,
  restartAgent,
  untilNothingServed,
  untilOffered,
  untilOutcome,
} from '../support/intel-node.ts';
import { cleanUp } from '../support/kube-client.ts';
import { deletePods, runPod, untilAllocatable } from '../support/pods.ts';

const [DEDICATED, SHARED, WHOLE] = ['wq-user-dedicated', 'wq-user-shared', 'vfio'].map(
  (name) => `dsa.intel.com/${name}`,
);
const IAA = 'iaa.intel.com/wq-user-dedicated';
const initImage = 'intel/intel-idxd-config-initcontainer:0.36.0';
const ADDRESS = '0000:6a:01.0';
const ONE_SHARED_QUEUE = `[{ "dev": "dsaX", "groups": [{ "dev": "groupX.0",
  "grouped_engines": [{ "dev": "engineX.0", "group_id": 0 },],
  "grouped_workqueues": [
    { "dev": "wqX.1", "group_id": 0, "mode": "shared", "size": 64, "threshold": 48, "type": "user", "name": "appX" },
  ],
}]}]`;

const fourQueuesOf = (number) => [0, 1, 2, 3].map((queue) => `wq-user-dedicated-wq${number}.${queue}-0`);
const extrasWith = async (limits) => extrasIn(await runPod(NODE, limits));

describe('DSA, IAA and DLB on a real kubelet', function () {
  this.timeout(120_000);
  afterEach(cleanUp);

  it('are served and set up only for objects of their kinds, and not set up again by a new agent', async () => {
    const kernel = givenKernel();
    const dsa = new IdxdDevice(kernel, { address: ADDRESS, numaNode: 0 }, 'dsa', 0);
    const iaa = new IdxdDevice(kernel, { address: '0000:6a:02.0', numaNode: 0 }, 'iax', 1);
    for (const device of [dsa, iaa]) device.enableQueues({ size: 8 });
    plugDlb(kernel, { address: '0000:6d:00.0', numaNode: 0 }, 1);
    plugDlb(kernel, { address: '0000:ea:00.0', numaNode: 0 }, 0);
    kernel.writes.length = 0;
    await givenPlugin('Qat', {});
    await untilOutcome('source', /Qat/);
    await untilNothingServed();
    assert.deepEqual(kernel.writes, []);

    await Promise.all([
      givenPlugin('Dsa', { initImage }),
      givenPlugin('Iaa', { initImage }),
      givenPlugin('Dlb', { initImage }),
    ]);
    const untilSetUp = () =>
      Promise.all([
        untilOffered(DEDICATED, fourQueuesOf(0)),
        untilOffered(IAA, fourQueuesOf(1)),
        untilOffered('dlb.intel.com/vf', ['/dev/dlb2']),
      ]);
    await untilSetUp();
    kernel.writes.length = 0;
    await restartAgent();
    await untilSetUp();

    const [streaming, analytics, balancing] = await Promise.all(
      [{ [DEDICATED]: 4 }, { [IAA]: 4 }, { 'dlb.intel.com/pf': 1, 'dlb.intel.com/vf': 1 }].map(extrasWith),
    );
    const nodesOf = (major, minor, queue) =>
      [0, 1, 2, 3]
        .flatMap((index) => [`/dev/char/${major}:${minor + index}`, `/dev/${queue}.${index}`])
        .sort();
    assert.deepEqual(streaming, { nodes: nodesOf(238, 0, 'dsa/wq0'), env: [] });
    assert.deepEqual(analytics, { nodes: nodesOf(237, 8, 'iax/wq1'), env: [] });
    assert.deepEqual(balancing, { nodes: ['/dev/dlb0', '/dev/dlb2'], env: [] });
    assert.deepEqual(kernel.writes, []);
  });

  it('share a queue as a file lays it out, and go to vfio-pci only when no pod holds one', async () => {
    const kernel = givenKernel();
    const dsa = new IdxdDevice(kernel, { address: ADDRESS, numaNode: 0 }, 'dsa', 0);
    const provisioningConfig = await givenFiles({ 'dsa.conf': ONE_SHARED_QUEUE.replace('"size"', '"sise"') });
    await givenPlugin('Dsa', { initImage, provisioningConfig, sharedDevNum: 2 });
    await untilOutcome('problem', /dsa.conf: wq0.1 has the unknown key "sise"/);
    assert.deepEqual(kernel.writes, []);

    await changeFiles({ 'dsa.conf': ONE_SHARED_QUEUE });
    await untilOffered(SHARED, ['wq-user-shared-wq0.1-0', 'wq-user-shared-wq0.1-1']);
    for (const extras of await Promise.all([{ [SHARED]: 1 }, { [SHARED]: 1 }].map(extrasWith)))
      assert.deepEqual(extras, { nodes: ['/dev/char/238:1', '/dev/dsa/wq0.1'], env: [] });

    await changePlugin('Dsa', { driver: 'vfio-pci' });
    await untilOutcome('waiting', /bind 0000:6a:01.0 to vfio-pci: a pod holds/);
    assert.deepEqual(dsa.enabledQueues, ['wq0.1']);
    await deletePods();
    await untilAllocatable(NODE, WHOLE, 1);
    assert.deepEqual(await extrasWith({ [WHOLE]: 1 }), {
      nodes: ['/dev/vfio/900', '/dev/vfio/vfio'],
      env: [`VFIO_BDF0=${ADDRESS}`],
    });
  });
});
