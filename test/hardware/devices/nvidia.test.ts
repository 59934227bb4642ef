import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  H100,
  loadNvidiaDriver,
  NVML_LIBRARY,
  NVML_STATE,
  nvidiaGpu,
} from '../../../scripts/lab/hardware/nvidia.ts';
import { installOperatorToolkit } from '../../../scripts/lab/hardware/nvidia-toolkit.ts';
import { serverSlot } from '../../../scripts/lab/hardware/pci.ts';
import { NvmlProbe } from '../../../src/hardware/devices/nvidia/nvml-probe.ts';
import { eventually } from '../../support/eventually.ts';
import { emptyMachine, inspectRoot, installStandIn, skipAhead, watchMachine } from '../../support/machine.ts';
import { useNvml } from '../../support/nvml-child.ts';

const address = (index) => serverSlot(index, 4).address;
const state = (index) => `${NVML_STATE}/${address(index)}`;
const information = (index) => `/proc/driver/nvidia/gpus/${address(index)}`;

async function machineWith(options, { nvml = true } = {}) {
  const tree = emptyMachine();
  loadNvidiaDriver(tree);
  installOperatorToolkit(tree);
  if (nvml) await installStandIn(tree);
  const gpus = options.map((each, index) =>
    nvidiaGpu(tree, serverSlot(index, 4), { uuid: `GPU-${index}`, minor: index, ...each }),
  );
  for (const gpu of gpus) gpu.plug();
  return { tree, gpus };
}

/** Shortens the agent's 3 s wait for NVML. */
async function withoutPatience(act) {
  const { setTimeout } = globalThis;
  globalThis.setTimeout = (callback, ms, ...rest) => setTimeout(callback, ms === 3000 ? 1 : ms, ...rest);
  await act().finally(() => (globalThis.setTimeout = setTimeout));
}

describe('NVIDIA GPUs', () => {
  useNvml();

  it('are served by UUID, with the node of their minor and the labels of GPU feature discovery', async () => {
    const { tree } = await machineWith([{ minor: 3 }, { minor: 0 }]);
    tree.write('/sys/class/dmi/id', { product_name: 'PowerEdge XE9680 (rev. 2).' });
    for (const index of [0, 1])
      tree.write(state(index), { clique: '7b968a6dc8aa45e19e07e1e51be99c31 32766' });

    const { devices, labels, problems } = await inspectRoot(tree.root);
    const { resource, id, nodes, env } = devices[0];
    assert.deepEqual([resource, id, env], ['nvidia.com/gpu', 'GPU-0', { NVIDIA_VISIBLE_DEVICES: 'GPU-0' }]);
    assert.deepEqual(nodes, ['/dev/nvidia3', '/dev/nvidiactl', '/dev/nvidia-uvm', '/dev/nvidia-uvm-tools']);
    const expected = {
      'gpu.product': 'NVIDIA-H100-80GB-HBM3',
      'gpu.count': '2',
      'gpu.memory': '81559',
      'gpu.family': 'hopper',
      'gpu.compute.major': '9',
      'gpu.compute.minor': '0',
      'gpu.mode': 'compute',
      'gpu.machine': 'PowerEdge-XE9680-rev.-2',
      'gpu.clique': '7b968a6d-c8aa-45e1-9e07-e1e51be99c31.32766',
      'cuda.driver-version.revision': '06',
      'cuda.runtime-version.full': '12.8',
      'mig.capable': 'true',
      'vgpu.present': 'false',
    };
    for (const [name, value] of Object.entries(expected))
      assert.equal(labels[`nvidia.com/${name}`], value, name);
    assert.deepEqual(problems, []);
  });

  it('are served without a memory size, and labelled as the most common model', async () => {
    const gb10 = { model: { device: '2e12', name: 'NVIDIA GB10', computeCapability: '12.1' } };
    const { tree } = await machineWith([{ model: H100 }, gb10, gb10]);

    const { devices, labels } = await inspectRoot(tree.root);
    assert.deepEqual(
      devices.map(({ healthy }) => healthy),
      [true, true, true],
    );
    const values = ['product', 'count', 'family', 'memory'].map((name) => labels[`nvidia.com/gpu.${name}`]);
    assert.deepEqual(values, ['NVIDIA-GB10', '2', 'blackwell', undefined]);
  });

  it('are served from /proc without NVML', async () => {
    const { tree } = await machineWith([{}], { nvml: false });

    const { devices, labels, problems } = await inspectRoot(tree.root);
    assert.deepEqual(
      [devices[0].id, devices[0].healthy, devices[0].nodes[0]],
      ['GPU-0', true, '/dev/nvidia0'],
    );
    assert.equal(labels['nvidia.com/cuda.driver-version.full'], '570.124.06');
    assert.equal(labels['nvidia.com/mig.capable'], undefined);
    assert.match(problems[0].message, /libnvidia-ml.so.1 was not found/);
  });

  it('take from NVML what /proc does not give', async () => {
    const { tree } = await machineWith([{}]);
    tree.write(information(0), {
      information: 'Model: \t\t Unknown\nGPU UUID: \t GPU-????????-????-????-????-????????????',
    });
    const identity = async () => (await inspectRoot(tree.root)).devices.map(({ id, model }) => [id, model]);
    assert.deepEqual(await identity(), [['GPU-0', H100.name]]);

    tree.remove('/proc/driver/nvidia');
    assert.deepEqual(await identity(), [['GPU-0', H100.name]]);
  });

  it('are grouped into islands through direct links and through switches', async () => {
    const links = [[address(1)], [address(0), address(2)], [address(1)], ['switch'], ['switch'], []];
    const { tree } = await machineWith(links.map((nvlinks) => ({ nvlinks })));

    const fabrics = (await inspectRoot(tree.root)).devices.map(({ fabric }) => fabric);
    assert.deepEqual(
      fabrics.map((fabric) => fabric && fabrics.indexOf(fabric)),
      [0, 0, 0, 3, 3, undefined],
    );
  });

  it('are unhealthy when NVML finds them lost, in need of a reset or out of spare memory', async () => {
    const { tree } = await machineWith([{}, {}, {}, {}]);
    tree.write(state(0), { status: 15 });
    tree.write(state(1), { recovery: 'reset' });
    tree.write(state(2), { remapping: 'failed' });
    tree.write(state(3), { recovery: 'none', remapping: 'done' });

    assert.deepEqual(
      (await inspectRoot(tree.root)).devices.map(({ reason }) => reason),
      [
        'it has fallen off the bus',
        'the driver asks for a GPU reset',
        'it has no spare memory rows left',
        undefined,
      ],
    );
  });

  it('are still served when NVML crashes', async () => {
    const { tree } = await machineWith([{}]);
    tree.write(NVML_STATE, { crash: 1 });

    const { devices, problems } = await inspectRoot(tree.root);
    assert.equal(devices[0].healthy, true);
    assert.match(problems[0].message, /ended by SIGABRT/);
  });

  it('are all unhealthy while the libraries do not match the kernel module', async () => {
    const { tree } = await machineWith([{}, {}]);
    tree.write(NVML_STATE, { status: 18 });
    const { monitor, faults } = await watchMachine(tree);
    const reason = "the NVIDIA driver's libraries do not match its loaded kernel module";
    assert.deepEqual(faults(), { 'GPU-0': reason, 'GPU-1': reason });

    tree.write(NVML_STATE, { status: 0 });
    skipAhead(30_000);
    await monitor.tick();
    assert.deepEqual(faults(), {});
  });

  for (const proc of ['visible', 'hidden']) {
    it(`stay unhealthy once bound to another driver, with /proc ${proc} and /dev/nvidiactl left behind`, async () => {
      const { tree, gpus } = await machineWith([{}]);
      if (proc === 'hidden') tree.remove('/proc/driver/nvidia');
      const { monitor, faults } = await watchMachine(tree);

      gpus[0].unbind();
      tree.remove('/proc/driver/nvidia');
      // NVML_ERROR_DRIVER_NOT_LOADED.
      tree.write(NVML_STATE, { status: 9 });
      gpus[0].pci.bind('vfio-pci');
      skipAhead(5 * 60_000);
      await monitor.tick();
      assert.deepEqual(faults(), { 'GPU-0': 'it is bound to vfio-pci; it needs nvidia' });
      const askedNvml = monitor.summary.problems.some(({ message }) => message.includes('Driver Not Loaded'));
      assert.equal(askedNvml, proc === 'hidden');
    });
  }

  it('are served while NVML is overdue, which is a problem, and its late answer starts no new process', async () => {
    const { tree } = await machineWith([{}, {}]);
    tree.write(state(1), { recovery: 'reset' });
    tree.write(NVML_STATE, { starts: '' });
    const starts = () => readFileSync(join(tree.root, NVML_STATE, 'starts'), 'utf8').match(/\d+/g).length;
    const { monitor, until, faults } = await watchMachine(tree);

    tree.write(NVML_STATE, { hang: 1 });
    skipAhead(30_000);
    await withoutPatience(() => monitor.tick());
    for (let retry = 0; retry < 2; retry++) {
      skipAhead(11_000);
      await monitor.tick();
    }
    assert.match(monitor.summary.problems[0].message, /NVML .* not answered for over 10 s/);
    assert.deepEqual(Object.keys(faults()), ['GPU-1']);

    tree.remove(`${NVML_STATE}/hang`);
    await until(({ problems }) => assert.deepEqual(problems, []));
    skipAhead(10_000);
    await monitor.tick();
    assert.equal(starts(), 2);
  });

  it('get a slow answer from NVML later, and give up on one that hangs', async () => {
    const { tree } = await machineWith([{}]);
    const library = join(tree.root, NVML_LIBRARY);
    tree.write(NVML_STATE, { hang: 1 });
    const impatient = new NvmlProbe({ patienceMs: 10_000, deadlineMs: 200 });
    assert.deepEqual(await impatient.ask(library, []), { failure: 'it did not answer within 0.2 s' });

    const probe = new NvmlProbe({ patienceMs: 1, deadlineMs: 15_000 });
    assert.equal(await probe.ask(library, []), undefined);
    tree.remove(`${NVML_STATE}/hang`);
    await eventually(() => assert.equal(probe.lateResults, 1));
    assert.equal((await probe.ask(library, [])).report.gpus[0].uuid, 'GPU-0');
  });

  describe('XIDs', () => {
    it("do not count when they are an application's fault, an all-clear, or quoted in another message", async () => {
      const { tree, gpus } = await machineWith([{}], { nvml: false });
      const { monitor, faults } = await watchMachine(tree);

      for (const code of [13, 31, 43, 45, 68, 109]) gpus[0].raiseXid(code);
      tree.kernelLog(
        'NVRM: Xid (PCI:0000:13:00): 154, GPU recovery action changed from 0x1 (GPU Reset Required) to 0x0 (None)',
      );
      tree.kernelLog('audit: name="NVRM: Xid (PCI:0000:13:00): 79"');
      await monitor.tick();
      assert.deepEqual(faults(), {});
    });

    it('mark one GPU on the next tick, until NVML finds it back on the bus', async () => {
      const { tree, gpus } = await machineWith([{}, {}]);
      const { monitor, until, faults } = await watchMachine(tree);

      gpus[1].setBroken(true);
      await monitor.tick();
      assert.deepEqual(faults(), { 'GPU-1': 'XID 79: fallen off the bus' });
      skipAhead(1000);
      await monitor.tick();
      assert.equal(monitor.summary.labels['nvidia.com/gpu.count'], '2');

      gpus[1].setBroken(false);
      skipAhead(30_000);
      await until(() => assert.deepEqual(faults(), {}));
    });

    it('that NVML cannot confirm pass after five quiet minutes, or when a pending repair is done', async () => {
      const { tree, gpus } = await machineWith([{}, {}]);
      const { monitor, faults } = await watchMachine(tree);
      tree.write(state(1), { remapping: 'pending' });
      for (const gpu of gpus) gpu.raiseXid(63);
      await monitor.tick();

      skipAhead(4 * 60_000);
      await monitor.tick();
      assert.deepEqual(Object.keys(faults()), ['GPU-0', 'GPU-1']);
      skipAhead(60_000);
      await monitor.tick();
      assert.deepEqual(Object.keys(faults()), ['GPU-1']);

      gpus[1].raiseXid(63);
      await monitor.tick();
      tree.write(state(1), { remapping: 'done' });
      skipAhead(30_000);
      await monitor.tick();
      assert.deepEqual(faults(), {});
    });

    it('that call for a reset outlast the quiet period, unless the driver says that none is needed', async () => {
      const codes = [64, 74, 95, 119, 120, 95];
      const { tree, gpus } = await machineWith(codes.map(() => ({})));
      tree.write(state(5), { recovery: 'none' });
      gpus[2].raiseXid(94);
      for (const [index, code] of codes.entries()) gpus[index].raiseXid(code);
      const { monitor, faults } = await watchMachine(tree);
      assert.equal(Object.keys(faults()).length, 6);
      assert.match(faults()['GPU-2'], /^XID 94.*, then XID 95/);

      skipAhead(3_600_000);
      await monitor.tick();
      assert.deepEqual(Object.keys(faults()), ['GPU-0', 'GPU-1', 'GPU-2', 'GPU-3', 'GPU-4']);
      assert.equal(faults()['GPU-2'], 'XID 95: uncontained ECC error');

      loadNvidiaDriver(tree);
      await monitor.tick();
      assert.deepEqual(faults(), {});
    });

    it('from before the agent started count by their age, and not from before the driver loaded', async () => {
      const { tree } = await machineWith([{}, {}, {}]);
      tree.write('/proc', { uptime: '10000.00 1.00' });
      tree.kernelLog('NVRM: Xid (PCI:0000:23:00): 48, pid=1', 9980);
      tree.kernelLog('NVRM: loading NVIDIA UNIX x86_64 Kernel Module  570.124.06', 9985);
      tree.kernelLog('NVRM: Xid (PCI:0000:13:00): 48, pid=1', 9000);
      tree.kernelLog('NVRM: Xid (PCI:0000:14:00): 48, pid=1', 9990);

      assert.deepEqual(
        (await inspectRoot(tree.root)).devices.map(({ healthy }) => healthy),
        [true, false, true],
      );
    });

    it('end without NVML when the GPU is bound again', async () => {
      const { tree, gpus } = await machineWith([{}], { nvml: false });
      const { monitor, faults } = await watchMachine(tree);

      gpus[0].raiseXid(79);
      gpus[0].raiseXid(119);
      skipAhead(3_600_000);
      await monitor.tick();
      assert.match(faults()['GPU-0'], /XID 79/);
      gpus[0].unbind();
      await monitor.tick();
      gpus[0].plug();
      await monitor.tick();
      assert.deepEqual(faults(), {});
    });

    it('come from a resident NVML listener where there is no kernel log, which ends with the agent', async () => {
      const { tree } = await machineWith([{}, {}]);
      tree.remove('/dev/kmsg');
      const { monitor, until, faults } = await watchMachine(tree);
      const listener = await eventually(
        () => /\d+/.exec(readFileSync(join(tree.root, NVML_STATE, 'listening'), 'utf8'))[0],
      );

      tree.append(`${NVML_STATE}/events`, `${address(0)} 31\n${address(1)} 74`);
      await until(() => assert.deepEqual(faults(), { 'GPU-1': 'XID 74: NVLink error' }));
      monitor.close();
      await eventually(() => assert.equal(existsSync(`/proc/${listener}`), false));
    });
  });
});
