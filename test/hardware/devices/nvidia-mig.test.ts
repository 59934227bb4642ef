// Names and labels are those of NVIDIA's plugin and GPU feature discovery, and profiles those of its MIG guide.
import assert from 'node:assert/strict';
import { loadNvidiaDriver, NVML_STATE, nvidiaGpu } from '../../../scripts/lab/hardware/nvidia.ts';
import { installOperatorToolkit } from '../../../scripts/lab/hardware/nvidia-toolkit.ts';
import { serverSlot } from '../../../scripts/lab/hardware/pci.ts';
import { nvidiaGpus } from '../../../src/hardware/devices/nvidia/index.ts';
import { nvidiaLabels } from '../../../src/hardware/devices/nvidia/labels.ts';
import { divide, profileOf } from '../../../src/hardware/devices/nvidia/mig.ts';
import { emptyMachine, installStandIn, skipAhead, watchMachine } from '../../support/machine.ts';
import { useNvml } from '../../support/nvml-child.ts';

const named = (labels, prefix) =>
  Object.fromEntries(
    Object.entries(labels).flatMap(([key, value]) =>
      key.startsWith(`nvidia.com/${prefix}`) ? [[key.slice(`nvidia.com/${prefix}`.length), value]] : [],
    ),
  );

async function machineWith(layouts, config, { nvml = true, kernelLog = true } = {}) {
  const tree = emptyMachine();
  loadNvidiaDriver(tree);
  installOperatorToolkit(tree);
  if (nvml) await installStandIn(tree);
  const gpus = layouts.map((_, minor) =>
    nvidiaGpu(tree, serverSlot(minor, 2), { uuid: `GPU-${minor}`, minor }),
  );
  for (const gpu of gpus) gpu.plug();
  const instances = gpus.map((gpu, minor) => gpu.partition(layouts[minor]));
  if (!kernelLog) tree.remove('/dev/kmsg');
  const watched = await watchMachine(tree, { families: [nvidiaGpus], orders: { nvidia: { config } } });
  return { tree, gpus, instances, ...watched };
}

describe('MIG', () => {
  useNvml();

  it('mixed serves each instance by its profile, beside whole GPUs, and follows a repartitioning', async () => {
    const timeSlicing = { replicas: { 'nvidia.com/mig-3g.40gb': 2 }, renameByDefault: true };
    const config = { migStrategy: 'mixed', deviceIDStrategy: 'index', timeSlicing };
    const { gpus, instances, monitor, faults } = await machineWith(
      [undefined, ['3g.40gb', '1g.10gb+me']],
      config,
    );
    const [large, small] = instances[1];

    const { devices, labels, problems } = monitor.summary;
    assert.deepEqual(
      devices.map(({ resource, id, place, aliases, grant }) => [resource, id, place, aliases, grant.env]),
      [
        ['nvidia.com/gpu', 'GPU-0', '0000:13:00.0', [], { NVIDIA_VISIBLE_DEVICES: '0' }],
        [
          'nvidia.com/mig-3g.40gb.shared',
          large.uuid,
          '0000:14:00.0/gi1/ci0',
          ['GPU-1'],
          { NVIDIA_VISIBLE_DEVICES: '1:0' },
        ],
        [
          'nvidia.com/mig-1g.10gb.me',
          small.uuid,
          '0000:14:00.0/gi2/ci0',
          ['GPU-1'],
          { NVIDIA_VISIBLE_DEVICES: '1:1' },
        ],
      ],
    );
    // The driver gives gpu1/gi1/access the minor 147.
    const capabilities = [147, 148].map((minor) => `/dev/nvidia-caps/nvidia-cap${minor}`);
    assert.deepEqual(devices[1].grant.nodes.slice(0, 4), ['/dev/nvidia1', ...capabilities, '/dev/nvidiactl']);
    assert.deepEqual(named(labels, 'mig-3g.40gb.'), {
      product: 'NVIDIA-H100-80GB-HBM3-MIG-3g.40gb',
      count: '1',
      replicas: '2',
      'sharing-strategy': 'time-slicing',
      memory: '40448',
      multiprocessors: '60',
      'slices.gi': '3',
      'slices.ci': '3',
      'engines.copy': '3',
      'engines.decoder': '3',
      'engines.encoder': '0',
      'engines.jpeg': '3',
      'engines.ofa': '0',
    });
    assert.deepEqual(
      [labels['nvidia.com/gpu.count'], labels['nvidia.com/mig.strategy'], problems],
      ['2', 'mixed', []],
    );

    const { measurements } = await monitor.measure(() => 'a pod');
    assert.deepEqual(
      measurements.map(({ memoryUsedBytes, temperatureCelsius }) => [memoryUsedBytes, temperatureCelsius]),
      [
        [0, 31],
        [undefined, 31],
        [undefined, 31],
      ],
    );

    const [whole] = gpus[1].partition(['7g.80gb']);
    await monitor.tick();
    assert.deepEqual(Object.keys(faults()), [small.uuid]);
    skipAhead(3000);
    await monitor.tick();
    assert.deepEqual(
      monitor.summary.devices.map(({ id }) => id),
      ['GPU-0', whole.uuid],
    );
  });

  it('has an XID of one GPU instance mark that alone, unless it calls for a reset', async () => {
    const { gpus, instances, monitor, faults } = await machineWith([['3g.40gb', '3g.40gb']], {
      migStrategy: 'single',
    });
    const [first, second] = instances[0];
    gpus[0].raiseXid(94, second.gpuInstance);
    await monitor.tick();
    assert.deepEqual(faults(), { [second.uuid]: 'XID 94: contained ECC error' });

    gpus[0].raiseXid(95, second.gpuInstance);
    await monitor.tick();
    assert.equal(faults()[first.uuid], 'XID 95: uncontained ECC error');
  });

  it('has NVML name that instance where there is no kernel log', async () => {
    const { tree, instances, until, faults } = await machineWith(
      [['3g.40gb', '3g.40gb']],
      { migStrategy: 'single' },
      { kernelLog: false },
    );
    const [, { uuid, gpuInstance }] = instances[0];
    await until(() => assert.ok(tree.exists(`${NVML_STATE}/listening`)));
    tree.append(`${NVML_STATE}/events`, `0000:13:00.0 94 ${gpuInstance}`);
    await until(() => assert.deepEqual(Object.keys(faults()), [uuid]));
  });

  it('none serves the GPU whole, under the IDs of its instances too', async () => {
    const { instances, monitor } = await machineWith([['7g.80gb']], {});
    const [{ id, place, aliases }] = monitor.summary.devices;
    assert.deepEqual([id, place, aliases], ['GPU-0', '0000:13:00.0', [instances[0][0].uuid]]);
  });

  it('does not serve a partitioned GPU whole when NVML is missing', async () => {
    const { monitor } = await machineWith(
      [undefined, ['7g.80gb']],
      { migStrategy: 'mixed' },
      { nvml: false },
    );
    const { devices, unserved } = monitor.summary;
    assert.deepEqual(
      [devices.map(({ id }) => id), unserved.map(({ reason }) => reason)],
      [['GPU-0'], ['it has MIG instances, which NVML has not described']],
    );
  });

  it('names profiles as nvidia-smi does', () => {
    for (const [gpuMiB, memoryMiB, gi, ci, profileKind, name] of [
      [40_960, 4864, 1, 1, 0, '1g.5gb'],
      [40_960, 20_096, 3, 1, 2, '1c.3g.20gb'],
      [40_960, 40_192, 7, 7, 4, '7g.40gb'],
      [24_576, 11_968, 2, 2, 8, '2g.12gb.me'],
      [143_771, 16_384, 1, 1, 0, '1g.18gb'],
      [143_771, 71_424, 3, 3, 2, '3g.71gb'],
      [97_887, 24_192, 1, 1, 0x0a, '1g.24gb.gfx'],
      [97_887, 24_192, 1, 1, 0x0d, '1g.24gb-me'],
      [97_887, 48_512, 2, 2, 0x10, '2g.48gb.me.all'],
    ])
      assert.equal(
        profileOf({ memoryBytes: gpuMiB * 2 ** 20 }, { memoryMiB, slices: { gi, ci }, profileKind }),
        name,
      );
  });

  describe('single', () => {
    const instance = (gi) => ({
      uuid: 'MIG-0',
      gpuInstance: 1,
      computeInstance: 0,
      profileKind: 0,
      memoryMiB: 4864 * gi,
      slices: { gi, ci: gi },
      engines: {},
    });
    const gpu = (slices, more) => ({
      uuid: 'GPU-0',
      name: 'NVIDIA A100-SXM4-40GB',
      memoryBytes: 40 * 2 ** 30,
      mig: { enabled: Boolean(slices), instances: slices?.map(instance) ?? [] },
      ...more,
    });
    function served(gpus, more) {
      const division = divide(gpus, 'single');
      const labels = named(
        nvidiaLabels({ gpus, division, config: { migStrategy: 'single', ...more } }),
        'gpu.',
      );
      return [division.units.length, labels.product, labels.count, labels.memory, labels.replicas];
    }

    it('describes the instances as if they were the GPUs', () => {
      const timeSlicing = { replicas: { 'nvidia.com/gpu': 3 } };
      assert.deepEqual(served([gpu([1, 1]), gpu([1])], { timeSlicing }), [
        3,
        'NVIDIA-A100-SXM4-40GB-MIG-1g.5gb-SHARED',
        '3',
        '4864',
        '3',
      ]);
      assert.deepEqual(served([gpu(), gpu()]), [2, 'NVIDIA-A100-SXM4-40GB', '2', '40960', '1']);
    });

    it('serves nothing where one name would stand for two sizes', () => {
      for (const gpus of [[gpu([1, 2])], [gpu([1]), gpu()]])
        assert.deepEqual(served(gpus), [0, 'NVIDIA-A100-SXM4-40GB-MIG-INVALID', '0', '0', '0']);
    });

    it('is not upset by a GPU that is empty or lost', () => {
      const lost = gpu(undefined, { mig: undefined, fault: 'it has fallen off the bus' });
      assert.equal(served([gpu([1]), gpu([]), lost])[1], 'NVIDIA-A100-SXM4-40GB-MIG-1g.5gb');
    });

    it("passes over a DGX Station's display GPU", () => {
      const display = gpu(undefined, { mig: undefined, name: 'NVIDIA DGX Display' });
      assert.deepEqual(served([gpu([1, 1]), display]).slice(0, 3), [
        2,
        'NVIDIA-A100-SXM4-40GB-MIG-1g.5gb',
        '2',
      ]);
    });

    it('shortens a long product name, and not its suffixes', () => {
      const name = 'NVIDIA RTX PRO 6000 Blackwell Max-Q Workstation Edition';
      const [, product] = served([gpu([1], { name })], {
        timeSlicing: { replicas: { 'nvidia.com/gpu': 2 } },
      });
      assert.equal(product, 'NVIDIA-RTX-PRO-6000-Blackwell-Max-Q-Workstati-MIG-1g.5gb-SHARED');
    });
  });
});
