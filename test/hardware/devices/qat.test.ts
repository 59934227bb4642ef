// Names, IDs and defaults are those of Intel's operator, and the driver's ways those of Linux's intel_qat.
import assert from 'node:assert/strict';
import { plugQat, plugQatVf } from '../../../scripts/lab/hardware/qat.ts';
import { intelQats } from '../../../src/hardware/devices/intel/qat/index.ts';
import { skipAhead, watchMachine } from '../../support/machine.ts';
import { intelOrder, offersOf, ordersOf, provisionedMachine, reasonsOf } from '../../support/provisioned.ts';

const [PF, VF1, VF2] = ['0000:6b:00.0', '0000:6b:00.1', '0000:6b:00.2'];
const file = (text) => ({ files: { 'qat.conf': text } });

function machine(options = {}) {
  const made = provisionedMachine(intelQats, 'Qat');
  const plug = (address, own) => plugQat(made.kernel, { address, numaNode: 1 }, { totalVfs: 2, ...own });
  for (const driver of ['vfio-pci', 'igb_uio']) made.kernel.loadPciDriver(driver);
  const card = plug(PF, options);
  return Object.assign(made, { card, plug, vf: (address) => `/sys/devices/pci0000:6b/${address}` });
}

describe('Intel QAT', () => {
  it('is served only while an object selects the node, and is claimed by all that do', async () => {
    const { tree, card } = machine();
    card.enableVfs('vfio-pci');
    const { monitor, until } = await watchMachine(tree, {
      families: [intelQats],
      orders: { intel: { Qat: [] } },
    });
    assert.deepEqual(monitor.summary.devices, []);

    const older = intelOrder('Qat', { preferredAllocationPolicy: 'balanced' }, undefined, 'older');
    monitor.order(ordersOf(older, intelOrder('Qat', { maxNumDevices: 1 })));
    await until((summary) =>
      assert.deepEqual(
        offersOf(summary),
        [VF1, VF2].map((id) => `qat.intel.com/cy ${id}`),
      ),
    );
    const { grant, place, numaNode, claimants, sharing } = monitor.summary.devices[0];
    assert.deepEqual(
      { grant, place, numaNode, claimants, sharing },
      {
        grant: { nodes: ['/dev/vfio/10701', '/dev/vfio/vfio'], numberedEnv: { QAT: VF1 } },
        place: `${PF}/${VF1}`,
        numaNode: 1,
        claimants: ['QatDevicePlugin/older', 'QatDevicePlugin/sample'],
        sharing: { spread: 'balanced' },
      },
    );
  });

  it('notices new functions that have no driver within five seconds', async () => {
    const { tree, card } = machine();
    const { monitor } = await watchMachine(tree, {
      families: [intelQats],
      orders: ordersOf(intelOrder('Qat', { maxNumDevices: 1 })),
    });
    // By now, the retries for a card that is not served are further apart than that.
    for (let tick = 0; tick < 3; tick++) {
      skipAhead(30_000);
      await monitor.tick();
    }
    card.enableVfs();
    skipAhead(5000);
    await monitor.tick();
    assert.deepEqual(
      monitor.summary.chores.map(({ purpose }) => purpose),
      [`bind ${VF1} to vfio-pci`],
    );
  });

  it('is named after its services, from debugfs where sysfs lacks them', async () => {
    const { tree, card, discover } = machine();
    card.enableVfs('vfio-pci');
    const resource = async () => (await discover()).devices[0].resource.split('/')[1];
    for (const [services, name] of Object.entries({
      'asym;sym': 'cy',
      dc: 'dc',
      'asym;sym;dc': 'asym-sym-dc',
    })) {
      tree.write(card.pci.directory, { 'qat/cfg_services': services });
      assert.equal(await resource(), name);
    }
    tree.remove(`${card.pci.directory}/qat`);
    assert.equal(await resource(), 'generic');
    tree.write(`/sys/kernel/debug/qat_4xxx_${PF}`, { dev_cfg: '[GENERAL]\nServicesEnabled = sym;dc\n' });
    assert.equal(await resource(), 'sym-dc');
  });

  it("takes the models and the functions that Intel's plugin would, and binds no others", async () => {
    const { card, plug, settle, host, vf } = machine({ totalVfs: 12 });
    card.enableVfs();
    plug('0000:70:00.0', { driver: 'c6xx', totalVfs: 1 }).enableVfs();
    plug('0000:75:00.0', { driver: '420xx', totalVfs: 1 }).enableVfs();
    assert.deepEqual(offersOf(await settle({ maxNumDevices: 4 })), [
      'qat.intel.com/generic 0000:70:00.1',
      // virtfn0, virtfn1 and virtfn10.
      ...[VF1, VF2, '0000:6b:01.3'].map((id) => `qat.intel.com/cy ${id}`),
    ]);
    assert.equal(host.linkName(`${vf('0000:6b:00.3')}/driver`), undefined);
    assert.deepEqual(offersOf(await settle({ kernelVfDrivers: ['420xxvf'] })), [
      'qat.intel.com/cy 0000:75:00.1',
    ]);
  });

  it('is found by its IDs in a virtual machine, which may have no IOMMU', async () => {
    const { kernel, tree, settle, refusal } = provisionedMachine(intelQats, 'Qat');
    const { directory } = plugQatVf(kernel, { address: '0000:00:05.0', numaNode: -1 });
    assert.equal(await refusal(), 'the driver vfio-pci is not loaded');
    kernel.loadPciDriver('vfio-pci');
    tree.remove(`${directory}/iommu_group`);
    assert.equal(await refusal(), 'vfio-pci needs the IOMMU, which is off');

    tree.link(`${directory}/iommu_group`, '/sys/kernel/iommu_groups/3');
    tree.write('/sys/kernel/iommu_groups/3', { name: 'vfio-noiommu' });
    const discovery = await settle();
    assert.deepEqual(offersOf(discovery), ['qat.intel.com/generic 0000:00:05.0']);
    assert.deepEqual(discovery.devices[0].grant.nodes, ['/dev/vfio/noiommu-3', '/dev/vfio/vfio']);
  });

  it('moves to igb_uio, but not a function that the host has open or has bound elsewhere', async () => {
    const { kernel, card, discover, settle, vf } = machine();
    card.enableVfs('vfio-pci');
    kernel.unbind(VF2);
    kernel.bind(VF2, 'pci-stub');
    const uio = { dpdkDriver: 'igb_uio' };
    const { chores } = await discover(uio);
    assert.deepEqual(
      chores.map(({ place, ids }) => [place, ids]),
      [[`${PF}/${VF1}`, [VF1]]],
    );
    kernel.set(vf(VF1), { enable: 1 });
    await assert.rejects(chores[0].perform(), /a process on the host has 0000:6b:00.1 open/);
    assert.deepEqual(kernel.writes, []);

    kernel.set(vf(VF1), { enable: 0 });
    const discovery = await settle(uio);
    const folder = '/sys/class/uio/uio10701/device';
    assert.deepEqual(
      discovery.devices.map(({ grant }) => grant),
      [
        {
          nodes: ['/dev/uio10701'],
          mounts: [{ hostPath: folder, containerPath: folder, readOnly: false }],
          numberedEnv: { QAT: VF1 },
        },
      ],
    );
    assert.deepEqual(reasonsOf(discovery), [`${VF2}: it is bound to pci-stub; it needs igb_uio`]);
  });

  it("is unhealthy after two failed heartbeats of its card's, unless a policy ignores them", async () => {
    const { tree, card, plug } = machine();
    for (const each of [card, plug('0000:70:00.0')]) each.enableVfs('vfio-pci');
    const orders = ordersOf(intelOrder('Qat'));
    const { monitor, faults } = await watchMachine(tree, { families: [intelQats], orders });
    const after = async (ms) => {
      skipAhead(ms);
      await monitor.tick();
      return Object.keys(faults());
    };
    card.setBroken(true);
    assert.deepEqual(await after(5000), []);
    // The driver fails a query that comes too soon after another, so none is made.
    assert.deepEqual(await after(0), []);
    assert.deepEqual(await after(1000), [VF1, VF2]);
    assert.equal(faults()[VF1], `the heartbeat of ${PF} has stopped`);

    const spec = { devices: { ids: [VF1] }, faults: { ignore: ['heartbeat'] } };
    monitor.order({ ...orders, policies: [{ name: 'lenient', spec }] });
    assert.deepEqual(await after(1000), [VF2]);
    card.setBroken(false);
    assert.deepEqual(await after(1000), []);
  });

  describe('provisioning', () => {
    it('happens only on request, in the order that the driver needs, and once', async () => {
      const { kernel, settle } = machine({ totalVfs: 1 });
      assert.deepEqual(reasonsOf(await settle()), [`${PF}: it has no SR-IOV virtual functions`]);
      assert.deepEqual(kernel.writes, []);

      const files = {
        'qat.conf': 'ServicesEnabled=sym',
        'qat-node-1.conf': '\uFEFF# Ours\r\n[GENERAL]\r\n ServicesEnabled = dc \r\nAutoresetEnabled=on\r\n',
      };
      assert.deepEqual(offersOf(await settle({}, { files })), [`qat.intel.com/dc ${VF1}`]);
      await settle({}, { files });
      assert.deepEqual(
        kernel.writes.map((write) => write.split('/').slice(-2).join('/')),
        [
          'qat/state=down',
          'qat/cfg_services=dc',
          `${PF}/sriov_numvfs=1`,
          'qat/auto_reset=on',
          `${VF1}/driver_override=vfio-pci`,
          `vfio-pci/bind=${VF1}`,
        ],
      );
    });

    it('takes services in any order, and names every function that a change would remove', async () => {
      const { card, discover } = machine();
      card.enableVfs('vfio-pci');
      assert.deepEqual((await discover({}, file('ServicesEnabled=asym;sym'))).chores, []);
      const { chores } = await discover({ maxNumDevices: 1 }, file('ServicesEnabled=dc'));
      assert.deepEqual(
        chores.map(({ place, ids }) => [place, ids]),
        [[PF, [VF1, VF2]]],
      );
    });

    it("keeps the first card's turn while its functions are yet to come", async () => {
      const { plug, discover } = machine();
      plug('0000:70:00.0').enableVfs('vfio-pci');
      assert.deepEqual(offersOf(await discover({ maxNumDevices: 3 }, {})), ['qat.intel.com/cy 0000:70:00.1']);
    });

    it('is finished after a crash at any step', async () => {
      const made = machine({ totalVfs: 1 });
      for (let step = 0; step < 5; step++) {
        const services = step % 2 ? 'sym' : 'dc';
        made.writesUntilCrash = step;
        await assert.rejects(made.settle({}, file(`ServicesEnabled=${services}`)), /crashed/);
        made.writesUntilCrash = Infinity;
        const discovery = await made.settle({}, file(`ServicesEnabled=${services}`));
        assert.deepEqual(offersOf(discovery), [`qat.intel.com/${services} ${VF1}`]);
      }
    });

    it('leaves a card alone that the host uses', async () => {
      const { kernel, card, settle, refusal, discover, vf } = machine();
      card.enableVfs('vfio-pci');
      const order = [{}, file('ServicesEnabled=dc')];
      card.setBusy(true);
      await assert.rejects(settle(...order), /EBUSY/);
      card.setBusy(false);
      kernel.set(vf(VF2), { enable: 1 });
      await assert.rejects(settle(...order), /a process on the host has 0000:6b:00.2 open/);
      kernel.unbind(VF2);
      kernel.bind(VF2, 'pci-stub');
      assert.match(await refusal(...order), /would take 0000:6b:00.2 from pci-stub/);
      assert.deepEqual(offersOf(await discover(...order)), [`qat.intel.com/cy ${VF1}`]);
    });

    it('is refused where sysfs is read-only, so that what works stays on offer', async () => {
      const { host, card, refusal, discover } = machine();
      card.enableVfs('vfio-pci');
      host.isWritable = (path) => path !== '/sys/devices';
      assert.match(await refusal({}, file('ServicesEnabled=dc')), /cannot write \/sys\/devices$/);
      assert.equal((await discover({}, file('ServicesEnabled=dc'))).devices.length, 2);
      assert.equal((await discover({}, file('ServicesEnabled=sym;asym'))).refusals, undefined);
    });

    it('refuses a bad file by its cause, and then binds nothing', async () => {
      const { card, refusal } = machine();
      card.enableVfs();
      for (const [provisioning, reason] of [
        [{ fault: 'there is no ConfigMap a/b' }, /^there is no ConfigMap a\/b$/],
        [{ files: { 'qat.cfg': '' } }, /has "qat.cfg", but no qat.conf/],
        [file('\nServiceEnabled=dc'), /^qat.conf, line 2: "ServiceEnabled" is not known/],
        [file('dc'), /"dc" is not of the form Key=value/],
        [file('ServicesEnabled='), /ServicesEnabled is ""/],
        [file('ServicesEnabled=sym,dc'), /ServicesEnabled is "sym,dc"/],
        [file('ServicesEnabled=dcc;sym'), /ServicesEnabled is "dcc;sym"/],
        [file('ServicesEnabled=dc\nServicesEnabled=sym'), /line 2: ServicesEnabled is set twice/],
        [file('ServicesEnabled=decomp'), /does not have the service decomp/],
        [file('ServicesEnabled=sym;asym;dc'), /at most 2 services/],
        [file('AutoresetEnabled=yes'), /it takes on or off/],
        [file(' '.repeat(300_000)), /larger than 256 KiB/],
      ])
        assert.match(await refusal({}, provisioning), reason);
    });
  });
});
