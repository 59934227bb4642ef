import assert from 'node:assert/strict';
import { PciFunction } from '../../scripts/lab/hardware/pci.ts';
import { Tree } from '../../scripts/lab/hardware/tree.ts';
import { hardwareRoot, kubectl, onNode } from '../support/lab.ts';
import { getNode, soon } from '../support/pods.ts';

const labelsOf = async (node) => (await getNode(node)).metadata.labels;
const untilLabel = (node, key, value) => soon(async () => assert.equal((await labelsOf(node))[key], value));

describe("a Node's labels", function () {
  this.timeout(120_000);

  it("include the vendor's and NFD's", async () => {
    const labels = await labelsOf('node-1');
    const expected = {
      'intel.feature.node.kubernetes.io/gpu': 'true',
      'intel.feature.node.kubernetes.io/npu': 'true',
      'intel.feature.node.kubernetes.io/fpga-arria10': 'true',
      'gpu.intel.com/product': 'Flex_170',
      'gpu.intel.com/device-id.0380-56c0.count': '4',
      'feature.node.kubernetes.io/pci-0380_8086.present': 'true',
      'feature.node.kubernetes.io/kernel-version.major': (await onNode('node-1', 'uname', '-r')).split(
        '.',
      )[0],
      'feature.node.kubernetes.io/system-os_release.ID': await onNode(
        'node-1',
        'sh',
        '-c',
        '. /etc/os-release; printf $ID',
      ),
    };
    for (const [key, value] of Object.entries(expected)) assert.equal(labels[key], value, key);
    assert.match(labels['feature.node.kubernetes.io/cpu-hardware_multithreading'], /^(true|false)$/);
  });

  it('come back when deleted or changed', async () => {
    await kubectl(
      'label',
      'node',
      'node-1',
      '--overwrite',
      'gpu.intel.com/product-',
      'gpu.intel.com/family=Other',
    );
    await untilLabel('node-1', 'gpu.intel.com/product', 'Flex_170');
    await untilLabel('node-1', 'gpu.intel.com/family', 'Flex_Series');
  });

  it("follow the hardware, while an admin's stay as they are", async () => {
    const [ours, theirs] = ['1200_1b36', '1200_1da3'].map(
      (id) => `feature.node.kubernetes.io/pci-${id}.present`,
    );
    await kubectl('label', 'node', 'node-1', `${theirs}=maybe`, 'nvidia.com/gpu.deploy.driver=false');
    const card = new PciFunction(
      new Tree(hardwareRoot('node-1')),
      { address: '0000:d0:00.0', numaNode: 0 },
      { vendor: '1b36', device: '0005', class: '1200' },
    );

    card.add();
    await untilLabel('node-1', ours, 'true');
    card.remove();
    await untilLabel('node-1', ours, undefined);
    const labels = await labelsOf('node-1');
    assert.deepEqual([labels[theirs], labels['nvidia.com/gpu.deploy.driver']], ['maybe', 'false']);
  });
});
