import assert from 'node:assert/strict';
import { plugDlb } from '../../../scripts/lab/hardware/dlb.ts';
import { intelDlbs } from '../../../src/hardware/devices/intel/dlb.ts';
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
});
