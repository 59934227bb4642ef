import assert from 'node:assert/strict';
import { intelGpu, intelNpu } from '../../../scripts/lab/hardware/intel.ts';
import { serverSlot } from '../../../scripts/lab/hardware/pci.ts';
import { enableSgx } from '../../../scripts/lab/hardware/sgx.ts';
import { emptyMachine, watchMachine } from '../../support/machine.ts';

/** Objects of one kind that select the node, by name, oldest first. */
const objects = (kind, byName) => ({
  intel: {
    [kind]: Object.entries(byName).map(([name, options]) => ({ kind, name, generation: 1, options })),
  },
});
const devicesUnder = async (tree, orders) => (await watchMachine(tree, { orders })).monitor.summary.devices;

/** A Flex 170 (0x56c0) as card0, and an Arc B580 (0xe20b) as card1. */
function twoCards() {
  const tree = emptyMachine();
  const cards = [intelGpu(tree, serverSlot(0, 4), 0), intelGpu(tree, serverSlot(2, 4), 1, 'xe')];
  for (const card of cards) card.plug();
  return { tree, cards };
}

describe("a GpuDevicePlugin's options", () => {
  let tree;
  before(() => ({ tree } = twoCards()));
  const gpus = (byName) => devicesUnder(tree, objects('Gpu', byName));

  it("share cards under Intel's IDs, and leave an unshared card to be chosen by topology", async () => {
    const sharing = async (options) => (await gpus({ a: options }))[1].sharing;
    const idPrefix = 'card1-';
    assert.deepEqual((await devicesUnder(tree, {}))[1].sharing, { replicas: 1, idPrefix, spread: undefined });
    assert.deepEqual(await sharing({ sharedDevNum: 3 }), { replicas: 3, idPrefix, spread: 'distinct' });
    assert.equal((await sharing({ sharedDevNum: 3, preferredAllocationPolicy: 'packed' })).spread, 'packed');
    assert.equal((await sharing({ preferredAllocationPolicy: 'none' })).spread, undefined);
  });

  it('give each card to the first object that admits it', async () => {
    const devices = await gpus({
      a: { allowIDs: '0x1234, 0xe20b', sharedDevNum: 2 },
      b: { sharedDevNum: 5 },
    });
    assert.deepEqual(
      devices.map(({ claimants, sharing }) => [claimants, sharing.replicas]),
      [
        [['GpuDevicePlugin/b'], 5],
        [['GpuDevicePlugin/a', 'GpuDevicePlugin/b'], 2],
      ],
    );
  });

  it('leave a card unserved if no object admits it, unless the cluster has none', async () => {
    const unwanted = (devices) => devices.map((device) => device.unwanted !== undefined);
    assert.deepEqual(unwanted(await gpus({ a: { denyIDs: '0x56c0' } })), [true, false]);
    assert.deepEqual(unwanted(await gpus({})), [true, true]);
    assert.deepEqual(unwanted(await devicesUnder(tree, objects('Npu', {}))), [false, false]);
  });

  it('admit by neither list a card whose ID cannot be read', async () => {
    const { tree, cards } = twoCards();
    tree.remove(`${cards[0].pci.directory}/device`);
    const [card] = await devicesUnder(tree, objects('Gpu', { a: { denyIDs: '0x1234' } }));
    assert.ok(card.unwanted);
  });

  it('mount no by-path link, or the whole folder', async () => {
    const mounts = async (bypathMode) => (await gpus({ a: { bypathMode } }))[0].grant.readOnlyMounts;
    assert.deepEqual(await mounts('none'), []);
    assert.deepEqual(await mounts('all'), ['/dev/dri/by-path']);
  });
});

describe('GPU monitoring', () => {
  const CARD0 = ['/dev/dri/card0', '/dev/dri/renderD128', '/dev/mei1'];
  const CARD1 = ['/dev/dri/card1', '/dev/dri/renderD129', '/dev/mei2'];
  const monitors = (devices) =>
    Object.fromEntries(
      devices
        .filter(({ id, place, fault }) => id === 'all' && place === null && !fault)
        .map(({ resource, grant }) => [resource.replace('gpu.intel.com/', ''), grant.nodes]),
    );
  const enabled = (options) => objects('Gpu', { a: { enableMonitoring: true, ...options } });

  it('is one device for all cards, or one for each driver, and only on request', async () => {
    const { tree } = twoCards();
    const under = async (orders) => monitors(await devicesUnder(tree, orders));
    assert.deepEqual(await under(objects('Gpu', { a: { monitoringMode: 'split' } })), {});
    assert.deepEqual(await under(enabled()), { monitoring: [...CARD0, ...CARD1] });
    assert.deepEqual(await under(enabled({ monitoringMode: 'split' })), {
      i915_monitoring: CARD0,
      xe_monitoring: CARD1,
    });
  });

  it('reaches no card that is denied, excluded, or had by an object without it', async () => {
    const { tree } = twoCards();
    const policies = [{ name: 'p', spec: { exclude: true, devices: { models: ['*Flex*'] } } }];
    for (const orders of [
      enabled({ denyIDs: '0x56c0' }),
      { ...enabled(), policies },
      objects('Gpu', { a: { allowIDs: '0x56c0' }, b: { enableMonitoring: true } }),
    ]) {
      assert.deepEqual(monitors(await devicesUnder(tree, orders)), { monitoring: CARD1 });
    }
  });

  it('goes on without a card that breaks', async () => {
    const { tree, cards } = twoCards();
    const { until } = await watchMachine(tree, { orders: enabled() });
    cards[0].setBroken(true);
    await until(({ devices }) => assert.deepEqual(monitors(devices), { monitoring: CARD1 }));
  });
});

describe("an Intel GPU's model and memory", () => {
  it('are given where they are known, and never guessed', async () => {
    const { tree, cards } = twoCards();
    const facts = async () =>
      (await devicesUnder(tree, {})).map(({ model, memoryBytes }) => [model, memoryBytes]);
    assert.deepEqual(await facts(), [
      ['Intel Data Center GPU Flex 170', undefined],
      ['Intel Arc B580', undefined],
    ]);

    const region = `drm/${cards[1].pci.address}`;
    tree.write('/sys/fs/cgroup', {
      'dmem.capacity': `${region}/vram0 8514437120\n${region}/stolen 67108864`,
    });
    tree.write('/sys/class/drm/card0', { lmem_total_bytes: 2 ** 34, 'gt/gt0/id': 0, 'gt/gt1/id': 1 });
    tree.write(cards[0].pci.directory, { device: '0x4905' });
    assert.deepEqual(await facts(), [
      [undefined, 2 ** 35],
      ['Intel Arc B580', 8514437120],
    ]);
  });

  it('name an integrated GPU after its processor', async () => {
    const { tree, cards } = twoCards();
    // As Linux's pciids.h has them.
    const processors = {
      '46d1': 'Alder',
      '3ea0': 'Whiskey',
      '3ea5': 'Coffee',
      '7d55': 'Meteor',
      '7d51': 'Arrow',
    };
    for (const [id, processor] of Object.entries(processors)) {
      tree.write(cards[0].pci.directory, { device: `0x${id}` });
      assert.equal((await devicesUnder(tree, {}))[0].model, `Intel ${processor} Lake iGPU`);
    }
  });
});

describe('an NpuDevicePlugin', () => {
  it('shares the NPUs of the nodes that it selects, and leaves the others unserved', async () => {
    const tree = emptyMachine();
    intelNpu(tree, { address: '0000:00:0b.0', numaNode: -1 }, 0).plug();
    const [{ model, sharing }] = await devicesUnder(tree, objects('Npu', { a: { sharedDevNum: 4 } }));
    assert.deepEqual([model, sharing.replicas, sharing.idPrefix], ['Intel Meteor Lake NPU', 4, 'accel0-']);
    assert.ok((await devicesUnder(tree, objects('Npu', {})))[0].unwanted);
  });
});

describe('SGX', () => {
  const withSgx = () => {
    const tree = emptyMachine();
    enableSgx(tree);
    return tree;
  };

  it('is not served without an object that selects the node, or without both device nodes', async () => {
    const tree = withSgx();
    assert.deepEqual(await devicesUnder(tree, {}), []);
    assert.deepEqual(await devicesUnder(tree, objects('Sgx', {})), []);
    tree.remove('/dev/sgx_provision');
    assert.deepEqual(await devicesUnder(tree, objects('Sgx', { a: {} })), []);
  });

  it("has the first object's limits, which default to 1", async () => {
    const devices = await devicesUnder(
      withSgx(),
      objects('Sgx', { a: { enclaveLimit: 110 }, b: { provisionLimit: 9 } }),
    );
    assert.deepEqual(
      devices.map(({ resource, sharing, grant }) => [
        resource,
        sharing.idPrefix,
        sharing.replicas,
        grant.nodes,
      ]),
      [
        ['sgx.intel.com/enclave', 'sgx-enclave-', 110, ['/dev/sgx_enclave']],
        ['sgx.intel.com/provision', 'sgx-provision-', 1, ['/dev/sgx_provision']],
      ],
    );
  });

  it('has a device for registration that is healthy only with EFI variables', async () => {
    const tree = withSgx();
    const { monitor, until, faults } = await watchMachine(tree, {
      orders: objects('Sgx', { a: { dcapInfraResources: true } }),
    });
    assert.deepEqual(monitor.summary.devices.map(({ id }) => id).slice(2), ['qe-1', 'registration-1']);
    assert.deepEqual(faults(), {});
    tree.remove('/sys/firmware');
    await until(() => assert.deepEqual(Object.keys(faults()), ['registration-1']));
  });
});
