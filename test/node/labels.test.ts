import assert from 'node:assert/strict';
import { agentPod } from '../../scripts/lab/agent.ts';
import { PciFunction } from '../../scripts/lab/hardware/pci.ts';
import { Tree } from '../../scripts/lab/hardware/tree.ts';
import { hardwareRoot, kubectl, kubectlJson, onNode } from '../support/lab.ts';
import { getNode, soon } from '../support/pods.ts';
import { scratchDirectory } from '../support/scratch.ts';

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
    const tree = new Tree(hardwareRoot('node-1'));
    const cards = ['1b36', '1da3'].map(
      (vendor, index) =>
        new PciFunction(
          tree,
          { address: `0000:d${index}:00.0`, numaNode: 0 },
          { vendor, device: '0005', class: '1200' },
        ),
    );

    for (const card of cards.toReversed()) card.add();
    await untilLabel('node-1', ours, 'true');
    for (const card of cards.toReversed()) card.remove();
    await untilLabel('node-1', ours, undefined);
    const labels = await labelsOf('node-1');
    assert.deepEqual([labels[theirs], labels['nvidia.com/gpu.deploy.driver']], ['maybe', 'false']);
  });

  describe("with an agent's token", () => {
    let asAgent;
    let unbound;
    const tokenFor = async (...binding) => {
      const token = await kubectl('create', 'token', 'berth-agent', '--namespace=berth-system', ...binding);
      const { server, ...trust } = (await kubectlJson('config', 'view', '--raw', '--flatten', '--minify'))
        .clusters[0].cluster;
      const config = scratchDirectory({ ca: Buffer.from(trust['certificate-authority-data'], 'base64') });
      const flags = [
        '--kubeconfig=/dev/null',
        `--server=${server}`,
        `--certificate-authority=${config}/ca`,
        `--token=${token.trim()}`,
      ];
      return (node, patch) =>
        kubectl(
          ...flags,
          'patch',
          'node',
          node,
          '--type=merge',
          '--dry-run=server',
          '--patch',
          JSON.stringify(patch),
        );
    };
    before(async () => {
      const { name } = (await agentPod('node-1')).metadata;
      asAgent = await tokenFor('--bound-object-kind=Pod', `--bound-object-name=${name}`);
      unbound = await tokenFor();
    });
    const hardwareLabel = { metadata: { labels: { 'nvidia.com/gpu.count': '1' } } };

    it('can be set on its own Node alone', async () => {
      await asAgent('node-1', hardwareLabel);
      await assert.rejects(asAgent('node-2', hardwareLabel), /only the Node that it runs on/);
      await assert.rejects(unbound('node-1', hardwareLabel), /only the Node that it runs on/);
    });

    it('are all that can be changed', async () => {
      const owner = { apiVersion: 'v1', kind: 'Node', name: 'gone', uid: '0' };
      for (const [patch, message] of [
        [{ metadata: { labels: { 'node-role.kubernetes.io/control-plane': '' } } }, /only hardware labels/],
        [{ metadata: { labels: { 'kubernetes.io/hostname': null } } }, /only hardware labels/],
        [{ metadata: { annotations: { 'a.b/c': 'd' } } }, /only its own annotation/],
        [{ metadata: { finalizers: ['a.b/c'] } }, /spec, owners or finalizers/],
        [{ metadata: { ownerReferences: [owner] } }, /spec, owners or finalizers/],
        [{ spec: { unschedulable: true } }, /spec, owners or finalizers/],
      ]) {
        await assert.rejects(asAgent('node-1', patch), message);
      }
    });
  });
});
