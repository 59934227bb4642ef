// Attributes and states are those of AWS's driver.
import assert from 'node:assert/strict';
import { awsNeuron, INFERENTIA2, TRAINIUM1 } from '../../../scripts/lab/hardware/neuron.ts';
import { PciFunction, serverSlot } from '../../../scripts/lab/hardware/pci.ts';
import { grantDevices } from '../../../src/agent/kubelet/replies.ts';
import { emptyMachine, inspectRoot, skipAhead, watchMachine } from '../../support/machine.ts';

const attributes = (index) => `/sys/class/neuron_device/neuron${index}`;

function machineWith(indexes, model) {
  const tree = emptyMachine();
  const chips = indexes.map((index) => awsNeuron(tree, serverSlot(index, 16), index, model));
  for (const chip of chips) chip.plug();
  return { tree, chips };
}

describe('AWS Neuron devices', () => {
  it('are known by their index, in its order, and say that cores are not served', async () => {
    const { tree } = machineWith([8, 9, 10], INFERENTIA2);
    tree.write('/sys/class/neuron_device', { node_id: 0 });

    const { devices } = (await watchMachine(tree)).monitor.summary;
    assert.deepEqual(
      devices.map(({ resource, id, model }) => `${resource} ${id} ${model}`),
      [8, 9, 10].map((index) => `aws.amazon.com/neuron ${index} Inferentia2`),
    );
    const grant = grantDevices(devices, ['10', '9']);
    assert.deepEqual(
      grant.devices.map(({ hostPath }) => hostPath),
      ['/dev/neuron9', '/dev/neuron10'],
    );
    assert.deepEqual(grant.env, { AWS_NEURON_VISIBLE_DEVICES: '9,10' });
  });

  it("are served with no attribute at all, and keep Trainium's rule", async () => {
    const { tree } = machineWith([0, 1, 2], TRAINIUM1);
    for (const index of [0, 1, 2])
      tree.remove(...['core_count', 'reset', 'info', 'stats'].map((name) => `${attributes(index)}/${name}`));

    const { devices } = (await watchMachine(tree)).monitor.summary;
    assert.equal(grantDevices(devices, ['0', '1', '2']).devices.length, 3);
    assert.throws(() => grantDevices(devices, ['0', '1']), /1, 4, 8, 16 or all of these devices, not 2/);
  });

  it('are unhealthy after a failed reset but not during one, on a memory error, and when gone', async () => {
    const { tree, chips } = machineWith([0, 1, 2, 3]);
    const { until, faults } = await watchMachine(tree);
    tree.write(attributes(0), { reset: 2 });
    tree.write(attributes(1), { reset: 0 });
    tree.write(attributes(2), { 'stats/hardware/mem_ecc_uncorrected': 3 });
    chips[3].unbind();
    skipAhead(31_000);
    await until(() =>
      assert.deepEqual(faults(), {
        0: 'its last reset failed',
        2: 'its memory has uncorrectable errors: 3',
        3: 'its driver no longer lists it',
      }),
    );

    for (const chip of chips) chip.plug();
    await until(() => assert.deepEqual(faults(), {}));
  });

  it("are reported without their driver, unlike EC2's disks and network cards", async () => {
    const tree = emptyMachine();
    awsNeuron(tree, serverSlot(0, 4), 0).pci.add();
    new PciFunction(tree, serverSlot(1, 4), { vendor: '1d0f', device: '8061', class: '0108' }).add();
    new PciFunction(tree, serverSlot(2, 4), { vendor: '1d0f', device: 'ec20', class: '0200' }).add();
    new PciFunction(tree, serverSlot(3, 4), { vendor: '1234', device: '7164', class: '0880' }).add();

    const { devices, problems } = await inspectRoot(tree.root);
    assert.deepEqual(devices, []);
    assert.equal(problems.length, 1);
    assert.match(problems[0].message, /1d0f:7164.*no driver is bound to it; it needs neuron-driver/);
  });
});
