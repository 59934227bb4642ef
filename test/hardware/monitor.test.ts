import assert from 'node:assert/strict';
import { renameSync } from 'node:fs';
import { amdGpu } from '../../scripts/lab/hardware/amd.ts';
import { intelFpga } from '../../scripts/lab/hardware/fpga.ts';
import { intelGpu, intelNpu } from '../../scripts/lab/hardware/intel.ts';
import { loadNvidiaDriver, nvidiaGpu } from '../../scripts/lab/hardware/nvidia.ts';
import { serverSlot } from '../../scripts/lab/hardware/pci.ts';
import { emptyMachine, skipAhead, watchMachine, wedge } from '../support/machine.ts';

const slot = (index) => serverSlot(index, 4);
const ids = ({ devices }) => devices.map(({ id }) => id);

describe('the hardware monitor', () => {
  it('finds a device that is plugged in later', async () => {
    const tree = emptyMachine();
    const { monitor } = await watchMachine(tree);
    assert.deepEqual(ids(monitor.summary), []);

    intelNpu(tree, slot(0), 0).plug();
    await monitor.tick();
    assert.deepEqual(ids(monitor.summary), ['accel0-0']);
    assert.equal(monitor.summary.labels['intel.feature.node.kubernetes.io/npu'], 'true');
  });

  it("holds a family's labels as unknown until its driver loads, and then serves it", async () => {
    const tree = emptyMachine();
    const gpu = nvidiaGpu(tree, slot(0), { uuid: 'GPU-0', minor: 0 });
    gpu.pci.add();
    const { monitor } = await watchMachine(tree);
    assert.match(monitor.summary.unserved[0].reason, /no driver is bound/);
    assert.deepEqual(monitor.summary.unknownLabels, ['nvidia.com/']);

    loadNvidiaDriver(tree);
    gpu.plug();
    await monitor.tick();
    assert.deepEqual([ids(monitor.summary), monitor.summary.unserved], [['GPU-0'], []]);
  });

  for (const [what, breakIt, reason] of [
    ['leaves its driver', (gpu) => gpu.unbind(), 'it is no longer bound to i915'],
    ['loses only its driver link', (gpu) => gpu.pci.unbind('i915'), 'it is no longer bound to i915'],
    ['leaves the bus', (gpu) => gpu.pci.remove(), 'it is gone from the PCI bus'],
    [
      'loses a device node',
      (_, tree) => tree.remove('/dev/dri/renderD129'),
      '/dev/dri/renderD129 does not exist',
    ],
  ]) {
    it(`keeps a device that ${what} as unhealthy, until it is back`, async () => {
      const tree = emptyMachine();
      const gpus = [0, 1].map((index) => intelGpu(tree, slot(index), index));
      for (const gpu of gpus) gpu.plug();
      const { monitor, faults } = await watchMachine(tree);

      breakIt(gpus[1], tree);
      await monitor.tick();
      assert.deepEqual(faults(), { 'card1-0': reason });
      skipAhead(60_000);
      await monitor.tick();
      assert.deepEqual(faults(), { 'card1-0': reason });

      gpus[1].plug();
      skipAhead(60_000);
      await monitor.tick();
      assert.deepEqual([ids(monitor.summary), faults()], [['card0-0', 'card1-0'], {}]);
    });
  }

  it('replaces a card that returns under another number', async () => {
    const tree = emptyMachine();
    const gpu = intelGpu(tree, slot(0), 0);
    gpu.plug();
    const { monitor } = await watchMachine(tree);

    gpu.unbind();
    await monitor.tick();
    intelGpu(tree, slot(0), 5).plug();
    await monitor.tick();
    assert.deepEqual(ids(monitor.summary), ['card5-0']);
  });

  it('announces nothing while nothing changes', async () => {
    const tree = emptyMachine();
    amdGpu(tree, slot(0), 0).plug();
    let changes = 0;
    const { monitor } = await watchMachine(tree, { onChange: () => changes++ });
    await monitor.tick();

    const settled = changes;
    for (let tick = 0; tick < 5; tick++) await monitor.tick();
    assert.equal(changes, settled);
  });

  it('confines a probe that hangs to its family, however many ticks pass', async () => {
    const tree = emptyMachine();
    const [fpga, otherFpga, intel] = [
      intelFpga(tree, slot(0), 0),
      intelFpga(tree, slot(1), 1),
      intelGpu(tree, slot(2), 16),
    ];
    for (const each of [fpga, otherFpga]) each.plug();
    const { monitor, until, faults } = await watchMachine(tree);

    const release = wedge(tree, '/sys/class/fpga_region/region0/dfl-port.0/afu_id');
    for (let tick = 0; tick < 10; tick++) void monitor.tick();
    skipAhead(11_000);
    intel.plug();
    await until((summary) => {
      assert.deepEqual(summary.troubled, ['intel-fpga']);
      assert.match(summary.problems[0].message, /not answered/);
      assert.deepEqual(ids(summary), ['card16-0', 'dfl-port.0', 'dfl-port.1']);
    });
    otherFpga.unbind();
    await until(() => assert.deepEqual(Object.keys(faults()), ['dfl-port.1']));

    release();
    await until((summary) => assert.deepEqual(summary.troubled, []));
  });

  it('confines a probe that throws to its family', async () => {
    const tree = emptyMachine();
    intelNpu(tree, slot(0), 0).plug();
    tree.link('/proc/driver/nvidia/gpus', '/proc/driver/nvidia/gpus');

    const { summary } = (await watchMachine(tree)).monitor;
    assert.deepEqual(
      [ids(summary), summary.troubled, summary.unknownLabels],
      [['accel0-0'], ['nvidia-gpu'], ['nvidia.com/']],
    );
    assert.match(summary.problems[0].message, /ELOOP/);
  });

  it('calls every label unknown when /sys cannot be seen', async () => {
    const tree = emptyMachine();
    amdGpu(tree, slot(0), 0).plug();
    const { monitor } = await watchMachine(tree);
    const labels = Object.keys(monitor.summary.labels);
    assert.ok(labels.includes('amd.com/gpu.vram'));

    renameSync(`${tree.root}/sys`, `${tree.root}/elsewhere`);
    await monitor.tick();
    const { unknownLabels } = monitor.summary;
    assert.deepEqual(
      labels.filter((key) => !unknownLabels.some((prefix) => key.startsWith(prefix))),
      [],
    );
  });
});
