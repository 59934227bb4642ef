// Names, IDs and default layouts are those of Intel's operator, and the driver's ways those of Linux's idxd.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { IdxdDevice } from '../../../scripts/lab/hardware/idxd.ts';
import { intelDsas, intelIaas } from '../../../src/hardware/devices/intel/idxd/index.ts';
import { describeWithShared, sharedPath } from '../../support/captures.ts';
import { skipAhead, watchMachine } from '../../support/machine.ts';
import { intelOrder, offersOf, ordersOf, provisionedMachine, reasonsOf } from '../../support/provisioned.ts';

const ADDRESS = '0000:6a:01.0';
const SHARED = { mode: 'shared', threshold: 8 };
const CRYPTO = { type: 'kernel', name: 'iaa_crypto', driver_name: 'crypto' };
const VFIO = { driver: 'vfio-pci' };

function machine(kind = 'Dsa', number = 0, size = { queues: 2, groups: 1 }) {
  const made = provisionedMachine(kind === 'Dsa' ? intelDsas : intelIaas, kind);
  const slot = { address: ADDRESS, numaNode: 1 };
  return Object.assign(made, {
    unit: new IdxdDevice(made.kernel, slot, kind === 'Dsa' ? 'dsa' : 'iax', number, size),
  });
}

/** One queue with one engine. */
function layout(queue = {}, dev = 'dsaX') {
  const wq = { dev: 'wqX.0', group_id: 0, size: 16, type: 'user', name: 'appX', mode: 'dedicated', ...queue };
  const group = {
    dev: 'groupX.0',
    grouped_workqueues: [wq],
    grouped_engines: [{ dev: 'engineX.0', group_id: 0 }],
  };
  return JSON.stringify([{ dev, groups: [group] }]);
}
const file = (text, name = 'dsa.conf') => ({ files: { [name]: text } });

describe('Intel DSA and IAA', () => {
  it('serve each enabled queue for an object of their own kind, and replicate only shared ones', async () => {
    const { tree, kernel, unit } = machine();
    const iaa = new IdxdDevice(kernel, { address: '0000:6a:02.0', numaNode: 0 }, 'iax', 1, {
      queues: 1,
      groups: 1,
    });
    iaa.enableQueues(CRYPTO);
    const orders = ordersOf(intelOrder('Dsa', { sharedDevNum: 10 }));
    const { monitor, until } = await watchMachine(tree, { families: [intelDsas, intelIaas], orders });
    assert.deepEqual(monitor.summary.devices, []);
    assert.deepEqual(reasonsOf(monitor.summary), [`${ADDRESS}: dsa0 has no enabled work queue`]);

    unit.enableQueues({}, SHARED);
    skipAhead(5000);
    await until((summary) =>
      assert.deepEqual(offersOf(summary), [
        'dsa.intel.com/wq-user-dedicated wq-user-dedicated-wq0.0-0',
        'dsa.intel.com/wq-user-shared wq-user-shared-wq0.1-0',
      ]),
    );
    const [dedicated, shared] = monitor.summary.devices;
    assert.deepEqual([dedicated.sharing.replicas, shared.sharing.replicas], [1, 10]);
    assert.deepEqual([shared.sharing.idPrefix, shared.place], ['wq-user-shared-wq0.1-', `${ADDRESS}/wq0.1`]);
    assert.deepEqual(shared.grant, {
      nodes: ['/dev/dsa/wq0.1', '/dev/char/238:1'],
      nodeTargets: { '/dev/char/238:1': '/dev/dsa/wq0.1' },
    });

    monitor.order(ordersOf(intelOrder('Iaa')));
    await until((summary) =>
      assert.deepEqual(offersOf(summary), ['iaa.intel.com/wq-kernel-dedicated wq-kernel-dedicated-wq1.0-0']),
    );
    assert.deepEqual(monitor.summary.devices[0].grant, { nodes: [] });
  });

  it('are unhealthy while their device is halted', async () => {
    const { tree, unit } = machine();
    unit.enableQueues({});
    const { monitor, faults } = await watchMachine(tree, {
      families: [intelDsas],
      orders: ordersOf(intelOrder('Dsa')),
    });
    for (const [state, expected] of [
      ['halted', { 'wq-user-dedicated-wq0.0-0': 'dsa0 is halted' }],
      ['enabled', {}],
    ]) {
      unit.show({ state });
      skipAhead(5000);
      await monitor.tick();
      assert.deepEqual(faults(), expected);
    }
  });

  it('bind a DSA device to vfio-pci and back, only for an object that provisions', async () => {
    const { kernel, unit, discover, settle } = machine();
    kernel.loadPciDriver('vfio-pci');
    unit.enableQueues(SHARED);
    assert.deepEqual(reasonsOf(await settle(VFIO)), [`${ADDRESS}: it is bound to idxd; it needs vfio-pci`]);
    const [chore] = (await discover(VFIO, {})).chores;
    assert.equal(chore.place, ADDRESS);
    for (const id of [ADDRESS, 'wq-user-shared-wq0.0', 'wq-user-dedicated-wq0.1'])
      assert.ok(chore.ids.includes(id));
    unit.show({ clients: 1 });
    await assert.rejects(chore.perform(), /a process on the host has a work queue of dsa0 open/);
    unit.show({ clients: 0 });

    const whole = await settle(VFIO, {});
    assert.deepEqual(offersOf(whole), [`dsa.intel.com/vfio ${ADDRESS}`]);
    assert.deepEqual(whole.devices[0].grant, {
      nodes: ['/dev/vfio/900', '/dev/vfio/vfio'],
      numberedEnv: { VFIO_BDF: ADDRESS },
    });
    await settle({}, file(layout()));
    assert.deepEqual(unit.enabledQueues, ['wq0.0']);
  });

  it('keep their queues if vfio-pci would turn the device away', async () => {
    const { tree, kernel, unit, refusal, settle } = machine();
    kernel.loadPciDriver('vfio-pci');
    unit.enableQueues({});
    tree.write('/sys/module/vfio_pci/parameters', { disable_denylist: 'N' });
    assert.equal(
      await refusal(VFIO, {}),
      'vfio-pci must be loaded with disable_denylist=1 to take an 8086:0b25',
    );
    tree.write('/sys/module/vfio_pci/parameters', { disable_denylist: 'Y' });
    assert.deepEqual(offersOf(await settle(VFIO, {})), [`dsa.intel.com/vfio ${ADDRESS}`]);
  });

  describe('provisioning', () => {
    it('passes over what accel-config saves of settings that the device lacks', async () => {
      const { unit, settle } = machine('Iaa', 1);
      // Before Linux 6.2, an IAA device shows this limit, and its queues a size of 32.
      unit.show({ max_batch_size: 1 });
      for (const [size, batch] of [
        [16, 32],
        [32, 0],
      ]) {
        const text = layout({ size, max_batch_size: batch, ats_disable: -2, driver_name: '' }, 'iaxX');
        assert.equal((await settle({}, file(text, 'iaa.conf'))).refusals, undefined);
        assert.equal(unit.read('size', 'wq1.0'), String(size));
      }
    });

    it('sets a traffic class only where the driver takes one', async () => {
      const { tree, kernel, unit, settle } = machine();
      const order = [{}, file(layout().replace('"grouped_w', '"traffic_class_a": 0, "grouped_w'))];
      unit.show({ version: '0x200' });
      await settle(...order);
      assert.deepEqual(unit.enabledQueues, ['wq0.0']);

      tree.write('/sys/module/idxd/parameters', { tc_override: 'Y' });
      kernel.writable(`${unit.directory}/group0.0/traffic_class_a`);
      await settle(...order);
      assert.equal(unit.read('traffic_class_a', 'group0.0'), '0');
    });

    it('takes an engine out of its group once the file no longer has it', async () => {
      const { unit, settle } = machine('Dsa', 0, { queues: 1, groups: 2 });
      const second = '"grouped_engines":[{"dev":"engineX.1","group_id":0},';
      await settle({}, file(layout().replace('"grouped_engines":[', second)));
      assert.equal(unit.read('group_id', 'engine0.1'), '0');
      await settle({}, file(layout()));
      assert.equal(unit.read('group_id', 'engine0.1'), '-1');
    });

    it("goes by the node's own file, as people write them, and is done once", async () => {
      const { kernel, unit, settle } = machine('Dsa', 12);
      const text = layout({
        mode: 'shared',
        threshold: '15',
        block_on_fault: true,
        max_transfer_size: 5000,
        name: 'a,] // X',
      })
        .replace('"groups"', '/* The one */ "state": "enabled", "token_limit": 40, // group\r\n\t"groups"')
        .replace(/}]$/, ',\r\n},\r\n{ "dev": "iax1" },]');
      const files = { 'dsa.conf': 'not read', 'dsa-node-1.conf': `\uFEFF${text}` };
      assert.deepEqual(offersOf(await settle({}, { files })), [
        'dsa.intel.com/wq-user-shared wq-user-shared-wq12.0-0',
      ]);
      assert.deepEqual(
        ['threshold', 'block_on_fault', 'max_transfer_size', 'name'].map((key) => unit.read(key, 'wq12.0')),
        ['15', '1', '8192', 'a,] // 12'],
      );
      assert.equal(unit.read('read_buffer_limit'), '40');
      kernel.writes.length = 0;
      await settle({}, { files });
      assert.deepEqual(kernel.writes, []);
    });

    it('is finished after a crash at any step, even by another file', async () => {
      const made = machine();
      const [first, second] = [0, 1].map((queue) => file(layout({ dev: `wqX.${queue}`, size: 100 })));
      await made.settle({}, first);
      made.kernel.writes.length = 0;
      await made.settle({}, second);
      const steps = made.kernel.writes.length;
      assert.ok(steps >= 8);
      // The queues keep their driver_name, which saves later rounds one write.
      for (let step = 0; step < steps - 1; step++) {
        made.writesUntilCrash = step;
        await assert.rejects(made.settle({}, first), /crashed/);
        made.writesUntilCrash = Infinity;
        await made.settle({}, step % 2 ? first : second);
        assert.deepEqual(made.unit.enabledQueues, [step % 2 ? 'wq0.0' : 'wq0.1']);
        await made.settle({}, second);
      }
    });

    it("takes no queue from the host's processes or its kernel", async () => {
      const { kernel, unit, settle, refusal } = machine('Iaa', 1);
      unit.enableQueues(CRYPTO);
      const withFile = (queue) => [{}, file(layout(queue, 'iaxX'), 'iaa.conf')];
      assert.equal(
        await refusal(...withFile()),
        "iax1 is left as it is, because the kernel's crypto driver uses wq1.0",
      );
      unit.show({ clients: 1 });
      kernel.writes.length = 0;
      const larger = withFile({ ...CRYPTO, size: 32 });
      await assert.rejects(settle(...larger), /a process on the host has a work queue of iax1 open/);
      assert.deepEqual(kernel.writes, []);
      unit.show({ clients: 0 });
      await settle(...larger);
      assert.equal(unit.read('size', 'wq1.0'), '32');
    });

    it('refuses a bad file by its cause, and disables nothing for it', async () => {
      const { unit, refusal, discover } = machine();
      unit.enableQueues({ size: 8 });
      for (const [text, reason] of [
        ['', /^dsa.conf: it is not JSON/],
        ['/* '.repeat(80_000), /it is not JSON/],
        ['{}', /the file must be a list/],
        ['[]', /it describes no device/],
        [layout({}, 'iaxX'), /no device with a name like dsaX/],
        [layout({}, 'DSA-X'), /"dev" is "DSA-0" where a name like dsa0 belongs/],
        [layout({ dev: '../../power' }), /"dev" is "..\/..\/power" where a name like wq0.0 belongs/],
        [layout({ dev: 'wq2.0' }), /"dev" is "wq2.0"/],
        [layout({ sise: 8 }), /wq0.0 has the unknown key "sise"/],
        [layout({ constructor: 8 }), /unknown key "constructor"/],
        [layout({ size: 1.5 }), /size of wq0.0 is 1.5; it takes a whole number/],
        [layout({ name: undefined }), /wq0.0 needs a name/],
        [layout({ mode: 'shared' }), /needs a threshold from 1 to its size, 16/],
        [layout({ group_id: 1 }), /group 1, which has no engine/],
        [layout({ type: 'kernel', driver_name: '../../pci' }), /it takes a driver's name/],
        [layout({ type: 'kernel', driver_name: 'other' }), /driver other is not loaded/],
        [layout({ dev: 'wqX.7' }), /dsa0 has no wq0.7/],
        [layout({ size: 129 }), /sizes is 129, and dsa0 allows 128/],
        [layout({ max_batch_size: 2048 }), /is 2048, and dsa0 allows 1024/],
        [layout({ op_config: 'ff' }), /does not have the setting op_config/],
        [layout().replaceAll('X', '4'), /the node has no dsa4/],
      ])
        assert.match(await refusal({}, file(text)), reason);
      assert.equal(await refusal(VFIO, { fault: 'there is no ConfigMap a/b' }), 'there is no ConfigMap a/b');
      unit.show({ pasid_enabled: 0 });
      assert.match(await refusal({}, file(layout())), /need the IOMMU in scalable mode/);
      assert.equal((await discover({}, file('[]'))).devices.length, 1);
    });
  });
});

describeWithShared("Intel's own files for DSA and IAA", () => {
  for (const [kind, name, number, expected] of [
    ['Dsa', 'dsa.conf', 2, { name: 'dpdk_23', block_on_fault: '1', max_transfer_size: '2097152' }],
    ['Iaa', 'iaa.conf', 3, { name: 'iax33', block_on_fault: '0', max_transfer_size: '4194304' }],
  ]) {
    it(`${name} makes the same writes as no file does`, async () => {
      const text = readFileSync(sharedPath('corpus/devices', name), 'utf8');
      const [byFile, byDefault] = [0, 1].map(() => machine(kind, number, { queues: 5, groups: 4 }));
      assert.equal((await byFile.settle({}, file(text, name))).devices.length, 4);
      await byDefault.settle({}, {});
      assert.deepEqual(byDefault.kernel.writes, byFile.kernel.writes);
      for (const [key, value] of Object.entries({
        ...expected,
        mode: 'dedicated',
        size: '16',
        group_id: '3',
      }))
        assert.equal(byFile.unit.read(key, `wq${number}.3`), value, key);
    });
  }
});
