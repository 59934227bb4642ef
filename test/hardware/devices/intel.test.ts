import assert from 'node:assert/strict';
import { intelGpu, intelNpu } from '../../../scripts/lab/hardware/intel.ts';
import { addClassDevice, PciFunction, serverSlot } from '../../../scripts/lab/hardware/pci.ts';
import { emptyMachine, inspectRoot } from '../../support/machine.ts';

const slot = (index) => serverSlot(index, 4);
const offers = ({ devices }) => devices.map(({ resource, id }) => `${resource} ${id}`);

describe('Intel GPUs', () => {
  it('are named after their driver and card, and come with their nodes and by-path links', async () => {
    const tree = emptyMachine();
    intelGpu(tree, slot(0), 0).plug();
    intelGpu(tree, slot(2), 1, 'xe').plug();
    tree.directory('/sys/class/drm/card0/device/drm/controlD64');

    const report = await inspectRoot(tree.root);
    assert.deepEqual(offers(report), ['gpu.intel.com/i915 card0-0', 'gpu.intel.com/xe card1-0']);
    assert.deepEqual(
      report.devices.map(({ numaNode }) => numaNode),
      [0, 1],
    );
    assert.deepEqual(report.devices[0].nodes, ['/dev/dri/card0', '/dev/dri/renderD128']);
    assert.deepEqual(report.devices[0].mounts, [
      '/dev/dri/by-path/pci-0000:13:00.0-card',
      '/dev/dri/by-path/pci-0000:13:00.0-render',
    ]);
  });

  it('are served with no NUMA node, class, device ID or driver link', async () => {
    const tree = emptyMachine();
    const gpu = intelGpu(tree, slot(0), 0);
    gpu.plug();
    tree.remove(...['numa_node', 'class', 'device', 'driver'].map((name) => `${gpu.pci.directory}/${name}`));

    const [{ resource, healthy, numaNode }] = (await inspectRoot(tree.root)).devices;
    assert.deepEqual([resource, healthy, numaNode], ['gpu.intel.com/i915', true, null]);
  });

  it('are not served while divided into virtual functions', async () => {
    const tree = emptyMachine();
    const gpu = intelGpu(tree, slot(0), 0);
    gpu.plug();
    tree.write(gpu.pci.directory, { sriov_numvfs: 2 });

    const { devices, problems } = await inspectRoot(tree.root);
    assert.deepEqual(devices, []);
    assert.match(problems[0].message, /0000:13:00\.0 .* SR-IOV/);
  });

  it('are reported when bound to another driver', async () => {
    const tree = emptyMachine();
    const { pci } = intelGpu(tree, slot(0), 0);
    pci.add();
    pci.bind('vfio-pci');

    const { problems } = await inspectRoot(tree.root);
    assert.match(problems[0].message, /bound to vfio-pci; it needs i915 or xe/);
  });
});

describe('Intel NPUs', () => {
  it("are told from other vendors' accel devices", async () => {
    const tree = emptyMachine();
    const gaudi = new PciFunction(tree, slot(0), { vendor: '1da3', device: '1020', class: '1200' });
    gaudi.add();
    gaudi.bind('habanalabs');
    addClassDevice(tree, gaudi.directory, 'accel', 'accel0');
    intelNpu(tree, { address: '0000:00:0b.0', numaNode: -1 }, 1).plug();

    const report = await inspectRoot(tree.root);
    assert.deepEqual(offers(report), ['npu.intel.com/accel accel1-0']);
    assert.deepEqual(report.devices[0].nodes, ['/dev/accel/accel1']);
    assert.equal(report.devices[0].numaNode, null);
    assert.match(report.problems[0].message, /1da3:1020.*HLML/);
  });
});
