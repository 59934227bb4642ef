import assert from 'node:assert/strict';
import { intelFpga, NLB0, NLB3 } from '../../../scripts/lab/hardware/fpga.ts';
import { addClassDevice, PciFunction, serverSlot } from '../../../scripts/lab/hardware/pci.ts';
import { overlap } from '../../../src/agent/offers/offer.ts';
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
    const { monitor, until, faults } = await watchMachine(tree);

    fpga.load(NLB3.afuId);
    await monitor.tick();
    skipAhead(30_000);
    await until((summary) => {
      assert.deepEqual(offers(summary), [
        'fpga.intel.com/af-695.f7d.aVKNtusxV3qMNmj5-qCB9vffQFy9es9yIvFEsLk6zRg dfl-port.0',
      ]);
      assert.deepEqual(faults(), {});
    });
  });
});

describe("Intel FPGAs under Intel's objects", () => {
  const REGION = 'fpga.intel.com/region-69528db6eb31577a8c3668f9faa081f6';
  const plugin = (mode, name = 'sample') => ({
    kind: 'Fpga',
    name,
    generation: 1,
    created: '',
    options: { mode },
  });
  const inMode = (mode, fpgaMode) => ({ intel: { Fpga: [plugin(mode)] }, fpgaMode });

  async function machine(orders, options) {
    const tree = emptyMachine();
    const fpga = intelFpga(tree, slot(0), 0, options);
    fpga.plug();
    return { tree, fpga, ...(await watchMachine(tree, { orders })) };
  }

  for (const [prefix, opae] of [
    ['dfl', false],
    ['intel-fpga', true],
  ]) {
    it(`have each mode's resource, IDs, nodes and annotation with the ${prefix} driver`, async () => {
      const [fme, port0, port1] = ['fme.0', 'port.0', 'port.1'].map((name) => `${prefix}-${name}`);
      const nodes = (...names) => names.map((name) => `/dev/${name}`);
      const annotations = { 'com.intel.fpga.mode': 'fpga.intel.com/region' };
      const expected = {
        af: [port0, port1].map((port) => [NLB0.resource, port, { nodes: nodes(port) }, undefined]),
        region: [[REGION, fme, { nodes: nodes(port0, port1), annotations }, true]],
        regiondevel: [[REGION, fme, { nodes: nodes(port0, port1, fme) }, undefined]],
      };
      const { monitor, until } = await machine({}, { opae, portCount: 2 });
      for (const mode of ['region', 'regiondevel', 'af']) {
        monitor.order(inMode(mode));
        await until(({ devices }) =>
          assert.deepEqual(
            devices.map(({ resource, id, grant, needsPreStart }) => [resource, id, grant, needsPreStart]),
            expected[mode],
          ),
        );
      }
    });
  }

  it('take the mode of the first object, which is af if it names none', async () => {
    const { monitor } = await machine({
      intel: { Fpga: [plugin(undefined, 'old'), plugin('region', 'new')] },
    });
    assert.deepEqual(offers(monitor.summary), [`${NLB0.resource} dfl-port.0`]);
    assert.deepEqual(monitor.summary.devices[0].claimants, ['FpgaDevicePlugin/old', 'FpgaDevicePlugin/new']);
  });

  it('tell a policy that offers their regions through DRA that none would be programmed', async () => {
    const policy = (name, family) => ({ name, spec: { api: 'DRA', devices: { families: [family] } } });
    const policies = [policy('fpgas', 'intel-fpga'), policy('gpus', 'intel-gpu')];
    const { monitor, until } = await machine({ ...inMode('region'), policies });
    assert.deepEqual(Object.keys(monitor.summary.refusals), ['DevicePolicy/fpgas']);
    assert.match(monitor.summary.refusals['DevicePolicy/fpgas'], /not programmed for a DRA claim/);
    monitor.order({ ...inMode('regiondevel'), policies });
    await until(({ refusals }) => assert.deepEqual(refusals, {}));
  });

  it('are unwanted on a node that no object selects', async () => {
    const { monitor } = await machine({ intel: { Fpga: [] } });
    assert.match(monitor.summary.devices[0].unwanted, /selects it/);
  });

  it("follow the Node's annotation, and report one that names no mode", async () => {
    const { monitor, until } = await machine(inMode('af', ' region\n'));
    assert.deepEqual(offers(monitor.summary), [`${REGION} dfl-fme.0`]);
    assert.deepEqual(monitor.summary.problems, []);

    monitor.order(inMode('af', 'regions'));
    await until((summary) => {
      assert.deepEqual(offers(summary), [`${NLB0.resource} dfl-port.0`]);
      assert.match(summary.problems[0].message, /device-plugin-mode is "regions", not af.* stays af/);
    });
  });

  it("have a region overlap its own ports, a virtual function's included, and no others", async () => {
    const tree = emptyMachine();
    const physical = intelFpga(tree, slot(0), 0);
    physical.plug();
    intelFpga(tree, slot(2), 2).plug();
    const virtual = new PciFunction(tree, slot(1), { vendor: '8086', device: '09c5', class: '1200' });
    virtual.add();
    tree.link(`${virtual.directory}/physfn`, physical.pci.directory);
    tree.write(addClassDevice(tree, virtual.directory, 'fpga_region', 'region2'), {
      'dfl-port.1/afu_id': NLB3.afuId,
    });
    const devicesIn = async (mode) =>
      (await watchMachine(tree, { orders: inMode(mode) })).monitor.summary.devices;
    const [ports, regions] = [await devicesIn('af'), await devicesIn('region')];

    const overlapping = ({ place }, others) =>
      others.filter((other) => overlap(place, other.place)).map(({ id }) => id);
    assert.deepEqual(
      regions.map(({ aliases }) => aliases),
      [['dfl-port.0', 'dfl-port.1'], ['dfl-port.2']],
    );
    for (const region of regions) assert.deepEqual(overlapping(region, ports), region.aliases);
    for (const port of ports) {
      assert.deepEqual(overlapping(port, regions), port.aliases);
      assert.deepEqual(overlapping(port, ports), [port.id]);
    }
  });

  it('keep a region healthy whatever its port reads, but not when its interface shows a crash', async () => {
    const { tree, fpga, monitor, faults } = await machine(inMode('region'));
    for (const reading of ['', 'f'.repeat(32), NLB3.afuId]) {
      fpga.load(reading);
      await monitor.tick();
      assert.deepEqual([offers(monitor.summary), faults()], [[`${REGION} dfl-fme.0`], {}]);
    }
    tree.write('/sys/class/fpga_region/region1', { compat_id: 'f'.repeat(32) });
    await monitor.tick();
    assert.match(faults()['dfl-fme.0'], /crashed/);
  });
});
