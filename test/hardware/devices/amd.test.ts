import assert from 'node:assert/strict';
import { amdGpu, MI300X } from '../../../scripts/lab/hardware/amd.ts';
import { serverSlot } from '../../../scripts/lab/hardware/pci.ts';
import { emptyMachine, inspectRoot, skipAhead, watchMachine, wedge } from '../../support/machine.ts';

function machineWith(...options) {
  const tree = emptyMachine();
  const gpus = options.map((each, index) => amdGpu(tree, serverSlot(index, 2), index, each));
  for (const gpu of gpus) gpu.plug();
  return { tree, gpus };
}
const KFD_NODES = '/sys/class/kfd/kfd/topology/nodes';
const ids = ({ devices }) => devices.map(({ id }) => id);

describe('AMD GPUs', () => {
  it('are named by address, and their partitions by platform device, leaving out the unused ones', async () => {
    const { tree } = machineWith({ partitions: 2 }, { partitions: 2 });

    const report = await inspectRoot(tree.root);
    assert.deepEqual(ids(report), ['0000:13:00.0', 'amdgpu_xcp_0', '0000:14:00.0', 'amdgpu_xcp_7']);
    const { resource, nodes, numaNode, memoryBytes } = report.devices[3];
    assert.deepEqual([resource, numaNode, memoryBytes], ['amd.com/gpu', 1, 96 * 2 ** 30]);
    assert.deepEqual(nodes, ['/dev/kfd', '/dev/dri/card9', '/dev/dri/renderD137']);
    assert.equal(report.labels['amd.com/gpu.compute-memory-partition'], 'dpx_nps1');
    assert.deepEqual(report.problems, []);
  });

  it('tell apart hives whose IDs differ only beyond 53 bits', async () => {
    const { tree } = machineWith({ hive: '15188982192727901047' }, { hive: '15188982192727901048' });
    const [first, second] = (await inspectRoot(tree.root)).devices;
    assert.notEqual(first.fabric, second.fabric);
  });

  it('are all served when partitioned unequally, with counted labels and a warning', async () => {
    const { tree } = machineWith({ partitions: 1 }, { partitions: 2 });

    const { devices, labels, problems } = await inspectRoot(tree.root);
    assert.equal(devices.length, 3);
    assert.deepEqual([labels['amd.com/gpu.vram.192G'], labels['amd.com/gpu.vram.96G']], ['1', '2']);
    assert.equal(labels['amd.com/gpu.vram'], undefined);
    assert.equal(labels['amd.com/gpu.family'], 'AI');
    assert.match(problems[0].message, /partitioned unequally/);
  });

  it('go by their partitioning under mixed naming, also while a reset hides it', async () => {
    const { tree, gpus } = machineWith({ partitions: 1 }, { partitions: 2 }, {});
    const modeFile = (index) => `${gpus[index].pci.directory}/current_compute_partition`;
    tree.remove(modeFile(2));
    const { monitor } = await watchMachine(tree, { orders: { amdNaming: 'mixed' } });
    const offers = () => monitor.summary.devices.map(({ resource, place }) => `${resource} ${place}`).sort();
    const expected = [
      'amd.com/dpx_nps1 0000:14:00.0/0000:14:00.0',
      'amd.com/dpx_nps1 0000:14:00.0/amdgpu_xcp_7',
      `amd.com/gpu ${gpus[2].pci.address}`,
      'amd.com/spx_nps1 0000:13:00.0',
    ];
    assert.deepEqual([offers(), monitor.summary.problems], [expected, []]);

    tree.remove(modeFile(1));
    skipAhead(5 * 60_000);
    await monitor.tick();
    assert.deepEqual(offers(), expected);
  });

  it('get their mixed name within seconds if the agent started during a reset', async () => {
    const { tree, gpus } = machineWith({ partitions: 1 });
    const modeFile = `${gpus[0].pci.directory}/current_compute_partition`;
    tree.remove(modeFile);
    tree.directory(modeFile);
    const { monitor } = await watchMachine(tree, { orders: { amdNaming: 'mixed' } });

    tree.remove(modeFile);
    tree.write('/', { [modeFile]: 'SPX' });
    skipAhead(2000);
    await monitor.tick();
    assert.equal(monitor.summary.devices[0].resource, 'amd.com/spx_nps1');
  });

  it('are served with no memory size, NUMA node or name', async () => {
    const { tree, gpus } = machineWith({ partitions: 2 });
    tree.remove(
      ...['numa_node', 'mem_info_vram_total', 'product_name'].map(
        (name) => `${gpus[0].pci.directory}/${name}`,
      ),
    );
    tree.remove('/sys/class/kfd/kfd/topology/nodes/2/mem_banks');

    const { devices } = await inspectRoot(tree.root);
    assert.deepEqual(
      devices.map(({ healthy, numaNode }) => [healthy, numaNode]),
      [
        [true, null],
        [true, null],
      ],
    );
  });

  it("take a missing name from libdrm's list", async () => {
    const { tree, gpus } = machineWith({ model: { ...MI300X, device: '73df', name: '' } });
    tree.write(gpus[0].pci.directory, { revision: '0xc1' });
    tree.write('/usr/share/libdrm', {
      'amdgpu.ids': '1.0.0\n73DF,\tC0,\tOther\n73DF,\tC1,\tAMD Radeon (TM) RX 6700 XT',
    });

    assert.equal(
      (await inspectRoot(tree.root)).labels['amd.com/gpu.product-name'],
      'AMD_Radeon_TM_RX_6700_XT',
    );
  });

  it('drop the old partitions when a card is partitioned anew', async () => {
    const { tree } = machineWith({ partitions: 2 });
    const { until } = await watchMachine(tree);

    tree.remove('/sys/class/kfd/kfd/topology/nodes/3');
    await until((summary) => assert.deepEqual(ids(summary), ['0000:13:00.0']));
  });

  it('are not served when the compute driver leaves them out', async () => {
    const { tree } = machineWith({}, {});
    tree.remove(`${KFD_NODES}/10`);

    const report = await inspectRoot(tree.root);
    assert.deepEqual(ids(report), ['0000:13:00.0']);
    assert.match(report.problems[0].message, /0000:14:00\.0 .*compute driver does not list it/);
  });

  describe('whose KFD properties cannot be read', () => {
    function makeUnreadable(tree, node) {
      tree.remove(`${KFD_NODES}/${node}/properties`);
      tree.directory(`${KFD_NODES}/${node}/properties`);
    }

    it('keep their partitions and labels', async () => {
      const { tree } = machineWith({ partitions: 2 });
      const { monitor, faults } = await watchMachine(tree);
      const { labels } = monitor.summary;

      makeUnreadable(tree, 3);
      for (let discovery = 0; discovery < 2; discovery++) {
        skipAhead(5 * 60_000);
        await monitor.tick();
      }
      const { summary } = monitor;
      assert.deepEqual([ids(summary), faults()], [['0000:13:00.0', 'amdgpu_xcp_0'], {}]);
      assert.deepEqual(summary.labels, labels);
      assert.ok(summary.unknownLabels.includes('amd.com/gpu.'));
      assert.match(summary.problems[0].message, /cannot read .*nodes\/3\/properties/);
    });

    it('are not taken to be left out', async () => {
      const { tree } = machineWith({});
      makeUnreadable(tree, 2);
      assert.deepEqual(ids(await inspectRoot(tree.root)), ['0000:13:00.0']);
    });
  });

  describe('RAS errors', () => {
    const count = (tree, gpu, block, text) =>
      tree.write(`${gpu.pci.directory}/ras`, { [`${block}_err_count`]: text });

    it('mark every partition of that card alone, until the counter is cleared', async () => {
      const { tree, gpus } = machineWith({ partitions: 2 }, { partitions: 2 });
      const { monitor, faults } = await watchMachine(tree);

      count(tree, gpus[0], 'umc', 'ue: 2\nce: 0');
      await monitor.tick();
      const reason = 'uncorrectable RAS errors: 2 in umc';
      assert.deepEqual(faults(), { '0000:13:00.0': reason, amdgpu_xcp_0: reason });

      count(tree, gpus[0], 'umc', 'Query currently inaccessible');
      await monitor.tick();
      assert.equal(faults().amdgpu_xcp_0, reason);

      count(tree, gpus[0], 'umc', 'ue: 0\nce: 900');
      await monitor.tick();
      assert.deepEqual(faults(), {});
    });

    it('are read from the ACA counters where the driver has those instead', async () => {
      const { tree, gpus } = machineWith({ aca: true }, { aca: true });
      tree.write(`${gpus[1].pci.directory}/ras`, { aca_xgmi_wafl: 'ue: 3\nce: 0\nde: 0' });
      const { monitor, faults } = await watchMachine(tree);

      tree.write(`${gpus[0].pci.directory}/ras`, { aca_umc: 'ue: 1\nce: 0\nde: 0' });
      await monitor.tick();
      assert.deepEqual(faults(), {
        '0000:13:00.0': 'uncorrectable RAS errors: 1 in umc',
        '0000:14:00.0': 'uncorrectable RAS errors: 3 in xgmi_wafl',
      });
    });

    const OVERDUE = 'its RAS counters cannot be read: it has not answered for over 5 s';

    it('of one card are seen while the read of another hangs, which in time marks that card', async () => {
      const { tree, gpus } = machineWith({}, {});
      const { monitor, until, faults } = await watchMachine(tree);

      const release = wedge(tree, `${gpus[0].pci.directory}/ras/umc_err_count`);
      count(tree, gpus[1], 'umc', 'ue: 1\nce: 0');
      await monitor.tick();
      assert.deepEqual(Object.keys(faults()), ['0000:14:00.0']);

      // More ticks than the thread pool has threads.
      for (let tick = 0; tick < 6; tick++) {
        skipAhead(6000);
        await monitor.tick();
      }
      assert.deepEqual([faults()['0000:13:00.0'], monitor.summary.troubled], [OVERDUE, []]);
      release();
      await until(() => assert.deepEqual(Object.keys(faults()), ['0000:14:00.0']));
    });

    it('that hang from the start hide no card, and leave none wrongly healthy', async () => {
      const { tree, gpus } = machineWith({}, {});
      wedge(tree, `${gpus[0].pci.directory}/ras/umc_err_count`);
      const { monitor, until, faults } = await watchMachine(tree, { wait: false });

      const clock = setInterval(() => skipAhead(100), 5);
      await monitor.tick().finally(() => clearInterval(clock));
      assert.deepEqual(ids(monitor.summary), ['0000:13:00.0', '0000:14:00.0']);
      assert.equal(faults()['0000:13:00.0'], OVERDUE);
      await until(() => assert.equal(faults()['0000:14:00.0'], undefined));
    });

    it('in other blocks are seen at once when the driver logs them, and otherwise by the next sweep', async () => {
      const { tree, gpus } = machineWith({}, {});
      const { monitor, faults } = await watchMachine(tree);

      count(tree, gpus[0], 'gfx', 'ue: 1\nce: 0');
      tree.kernelLog('amdgpu 0000:13:00.0: amdgpu: 1 uncorrectable hardware errors detected in gfx block');
      await monitor.tick();
      assert.deepEqual(Object.keys(faults()), ['0000:13:00.0']);

      count(tree, gpus[1], 'sdma', 'ue: 1\nce: 0');
      skipAhead(31_000);
      await monitor.tick();
      assert.match(faults()['0000:14:00.0'], /1 in sdma/);
    });
  });
});
