import assert from 'node:assert/strict';
import { plugDlb } from '../../../scripts/lab/hardware/dlb.ts';
import { intelDlbs } from '../../../src/hardware/devices/intel/dlb/index.ts';
import { watchMachine } from '../../support/machine.ts';
import { intelOrder, offersOf, ordersOf, provisionedMachine, reasonsOf } from '../../support/provisioned.ts';

describe('Intel DLB', () => {
  it('is served for an object, whole or as its virtual functions', async () => {
    const { kernel, tree } = provisionedMachine(intelDlbs, 'Dlb');
    plugDlb(kernel, { address: '0000:6d:00.0', numaNode: 0 }, 0);
    plugDlb(kernel, { address: '0000:ea:00.0', numaNode: 1 }, 1, { vfs: 1 });
    const { monitor, until } = await watchMachine(tree, { families: [intelDlbs] });
    assert.deepEqual([monitor.summary.devices, monitor.summary.unserved], [[], []]);

    monitor.order(ordersOf(intelOrder('Dlb')));
    await until((summary) =>
      assert.deepEqual(offersOf(summary), ['dlb.intel.com/pf /dev/dlb0', 'dlb.intel.com/vf /dev/dlb2']),
    );
    assert.deepEqual(
      monitor.summary.devices.map(({ place, grant }) => [place, grant]),
      [
        ['0000:6d:00.0', { nodes: ['/dev/dlb0'] }],
        ['0000:ea:00.0/0000:ea:00.1', { nodes: ['/dev/dlb2'] }],
      ],
    );
    assert.deepEqual(reasonsOf(monitor.summary), [
      '0000:ea:00.0: it is divided into SR-IOV virtual functions',
    ]);
  });

  it('is reported while it has no driver', async () => {
    const { kernel, discover } = provisionedMachine(intelDlbs, 'Dlb');
    plugDlb(kernel, { address: '0000:6d:00.0', numaNode: 0 }, 0);
    kernel.unbind('0000:6d:00.0');
    assert.deepEqual(reasonsOf(await discover()), ['0000:6d:00.0: no driver is bound to it; it needs dlb2']);
  });

  describe('provisioning', () => {
    const [PF, VF] = ['0000:6d:00.0', '0000:6d:00.1'];
    // Those of Intel's dlb-init.sh, in its order.
    const SHARES = `atomic_inflights=2048 dir_credits=2048 dir_ports=8 hist_list_entries=2048 ldb_credits=8192
      ldb_ports=4 ldb_queues=32 sched_domains=32 sn0_slots=2 sn1_slots=2`
      .split(/\s+/)
      .map((share) => `num_${share}`);

    function machine(options) {
      const made = provisionedMachine(intelDlbs, 'Dlb');
      const { directory } = plugDlb(made.kernel, { address: PF, numaNode: 0 }, 1, options);
      const writes = () => made.kernel.writes.map((write) => write.split('/').at(-1));
      return Object.assign(made, { directory, writes, shares: `${directory}/vf0_resources` });
    }

    it('gives the device with the lowest address one function, on request and once', async () => {
      const { kernel, discover, settle, writes } = machine();
      plugDlb(kernel, { address: '0000:ea:00.0', numaNode: 1 }, 0);
      assert.deepEqual((await discover()).chores, []);
      const [{ place, ids, domain }] = (await discover({}, {})).chores;
      assert.deepEqual([place, ids, domain], [PF, ['/dev/dlb1'], 'dlb.intel.com']);

      assert.deepEqual(offersOf(await settle({}, {})), [
        'dlb.intel.com/pf /dev/dlb0',
        'dlb.intel.com/vf /dev/dlb2',
      ]);
      assert.deepEqual(writes(), ['sriov_numvfs=1', `unbind=${VF}`, ...SHARES, `bind=${VF}`]);
    });

    it('is finished after a crash at any step', async () => {
      const made = machine();
      for (let step = 0; step < SHARES.length + 2; step++) {
        made.writesUntilCrash = 1;
        await assert.rejects(made.settle({}, {}), /crashed/);
      }
      made.writesUntilCrash = 1;
      assert.deepEqual(offersOf(await made.settle({}, {})), ['dlb.intel.com/vf /dev/dlb2']);
      assert.deepEqual(made.writes().slice(2, -1), SHARES);
    });

    it("leaves an admin's own division, and a model of unknown size", async () => {
      const [several, sized, passedOn, newer] = [2, 1, 1, 0].map((vfs) => machine({ vfs }));
      sized.kernel.set(sized.shares, { num_sched_domains: 4 });
      passedOn.kernel.unbind(VF);
      passedOn.kernel.bind(VF, 'vfio-pci');
      for (const { discover } of [several, sized, passedOn])
        assert.deepEqual((await discover({}, {})).chores, []);
      newer.tree.write(newer.directory, { device: '0x2714' });
      assert.match(await newer.refusal({}, {}), /is not an 8086:2710/);
    });
  });
});
