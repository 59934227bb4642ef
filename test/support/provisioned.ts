import assert from 'node:assert/strict';
import { Kernel } from '../../scripts/lab/hardware/kernel.ts';
import { Host } from '../../src/hardware/host.ts';
import { emptyMachine } from './machine.ts';

export const intelOrder = (kind, options = {}, provisioning, name = 'sample') => ({
  kind,
  name,
  generation: 1,
  created: '2026-01-01T00:00:00Z',
  options,
  provisioning,
});

export const ordersOf = (...orders) => ({ intel: { [orders[0].kind]: orders } });

/** A machine whose drivers take each write at once, or refuse it with an error, as the kernel's do. */
export function provisionedMachine(create, kind) {
  const tree = emptyMachine();
  // A real node takes a process to make, and nothing here opens one.
  tree.deviceNode = (path) => tree.write('/', { [path]: '' });
  const kernel = new Kernel(tree, { watches: false });
  const host = new Host(tree.root);
  const machine = { tree, kernel, host, writesUntilCrash: Infinity };
  host.write = async (path, value) => {
    if (machine.writesUntilCrash-- <= 0) throw new Error('crashed');
    kernel.store(path, value);
  };

  /** Each is by a new agent, which remembers nothing. */
  machine.discover = (options, provisioning) => {
    const orders = ordersOf(intelOrder(kind, options, provisioning));
    return create(host, { resident: true, nodeName: 'node-1', orders: () => orders }).discover();
  };

  /** Performs chores until a discovery finds none, and returns that one. */
  machine.settle = async (...order) => {
    for (let round = 0; round < 4; round++) {
      const discovery = await machine.discover(...order);
      if (discovery.chores.length === 0) return discovery;
      for (const chore of discovery.chores) await chore.perform();
    }
    assert.fail('the chores do not end');
  };

  /** Why the order is refused, given that it changes nothing. */
  machine.refusal = async (...order) => {
    const { chores, refusals } = await machine.discover(...order);
    assert.deepEqual(chores, []);
    return refusals[`${kind}DevicePlugin/sample`];
  };
  return machine;
}

export const offersOf = ({ devices }) => devices.map(({ resource, id }) => `${resource} ${id}`);
export const reasonsOf = ({ unserved }) => unserved.map(({ address, reason }) => `${address}: ${reason}`);
