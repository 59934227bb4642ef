import assert from 'node:assert/strict';
import { intelFpga, NLB0 } from '../../../scripts/lab/hardware/fpga.ts';
import { addClassDevice, PciFunction, serverSlot } from '../../../scripts/lab/hardware/pci.ts';
import { emptyMachine, inspectRoot, skipAhead, watchMachine } from '../../support/machine.ts';

const slot = (index) => serverSlot(index, 4);
const offers = ({ devices }) => devices.map(({ resource, id }) => `${resource} ${id}`);

describe('Intel FPGAs', () => {
  it('are served as the function that is loaded, with the port node alone', async () => {
    const tree = emptyMachine();
    intelFpga(tree, slot(0), 0).plug();

    const report = await inspectRoot(tree.root);
    assert.deepEqual(offers(report), [`${NLB0.resource} dfl-port.0`]);
    assert.deepEqual(report.devices[0].nodes, ['/dev/dfl-port.0']);
  });

  it('are found under the OPAE driver', async () => {
    const tree = emptyMachine();
    const pci = new PciFunction(tree, slot(0), { vendor: '8086', device: '09c4', class: '1200' });
    pci.add();
    tree.write(addClassDevice(tree, pci.directory, 'fpga', 'intel-fpga-dev.0'), {
      'intel-fpga-port.0/afu_id': NLB0.afuId,
      'intel-fpga-fme.0/pr/interface_id': NLB0.interfaceId,
    });

    assert.deepEqual(offers(await inspectRoot(tree.root)), [`${NLB0.resource} intel-fpga-port.0`]);
  });

  it("take a virtual function's interface from the physical one", async () => {
    const tree = emptyMachine();
    const physical = intelFpga(tree, slot(0), 0);
    physical.plug();
    tree.remove('/sys/class/fpga_region/region0/dfl-port.0');
    const virtual = new PciFunction(tree, slot(1), { vendor: '8086', device: '09c5', class: '1200' });
    virtual.add();
    tree.link(`${virtual.directory}/physfn`, physical.pci.directory);
    tree.write(addClassDevice(tree, virtual.directory, 'fpga_region', 'region2'), {
      'dfl-port.1/afu_id': NLB0.afuId,
    });

    assert.deepEqual(offers(await inspectRoot(tree.root)), [`${NLB0.resource} dfl-port.1`]);
  });

  it('turn unhealthy under the same name when the firmware crashes, and recover', async () => {
    const tree = emptyMachine();
    const fpga = intelFpga(tree, slot(0), 0);
    fpga.plug();
    const { until, faults } = await watchMachine(tree);

    fpga.setBroken(true);
    skipAhead(5 * 60_000);
    await until((summary) => {
      assert.match(summary.unserved[0].reason, /crashed/);
      assert.deepEqual(offers(summary), [`${NLB0.resource} dfl-port.0`]);
      assert.match(faults()['dfl-port.0'], /crashed/);
    });
    fpga.setBroken(false);
    skipAhead(30_000);
    await until(() => assert.deepEqual(faults(), {}));
  });

  it('turn unhealthy on the next tick when only the interface ID shows the crash', async () => {
    const tree = emptyMachine();
    intelFpga(tree, slot(0), 0).plug();
    const { monitor, faults } = await watchMachine(tree);

    tree.write('/sys/class/fpga_region/region1', { compat_id: 'f'.repeat(32) });
    await monitor.tick();
    assert.match(faults()['dfl-port.0'], /crashed/);
  });

  it('move to another resource when they are reprogrammed', async () => {
    const tree = emptyMachine();
    const fpga = intelFpga(tree, slot(0), 0);
    fpga.plug();
    const { until, faults } = await watchMachine(tree);

    fpga.load('f7df405cbd7acf7222f144b0b93acd18');
    await until((summary) => {
      assert.deepEqual(offers(summary), [
        'fpga.intel.com/af-695.f7d.aVKNtusxV3qMNmj5-qCB9vffQFy9es9yIvFEsLk6zRg dfl-port.0',
      ]);
      assert.deepEqual(faults(), {});
    });
  });
});
