import assert from 'node:assert/strict';
import { grantDevices, listDevices } from '../../../src/agent/kubelet/replies.ts';

const gpu = (id, more) => ({
  id,
  numaNode: 0,
  grant: { nodes: ['/dev/shared', `/dev/${id}`], env: { VISIBLE: id } },
  ...more,
});

describe("the kubelet's replies", () => {
  it('list NUMA node 0 as a node, and an unknown one as no hint', () => {
    assert.deepEqual(listDevices([gpu('b', { numaNode: null, fault: 'broken' }), gpu('a')]).devices, [
      { id: 'a', health: 'Healthy', topology: { nodes: [{ id: 0 }] } },
      { id: 'b', health: 'Unhealthy', topology: undefined },
    ]);
  });

  it('grant a shared node once, and list the devices in a fixed order', () => {
    const { env, devices } = grantDevices([gpu('a'), gpu('b'), gpu('c')], ['c', 'a', 'c']);
    assert.deepEqual(env, { VISIBLE: 'a,c' });
    assert.deepEqual(
      devices.map(({ hostPath }) => hostPath),
      ['/dev/shared', '/dev/a', '/dev/c'],
    );
  });

  it('refuse a device that is unknown or unhealthy', () => {
    const devices = [gpu('a', { fault: 'XID 79' })];
    assert.throws(() => grantDevices(devices, ['z']), /no device "z"/);
    assert.throws(() => grantDevices(devices, ['a']), /a is unhealthy: XID 79/);
  });
});
