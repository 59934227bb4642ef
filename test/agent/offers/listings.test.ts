import assert from 'node:assert/strict';
import { entryOf } from '../../../src/agent/kubelet/entry.ts';
import { DEVICE_PLUGIN } from '../../../src/agent/kubelet/protocol.ts';
import { listDevices } from '../../../src/agent/kubelet/replies.ts';
import { outcomesOf } from '../../../src/agent/offers/outcomes.ts';
import { available, availableIds, card, gpu, I915, NVIDIA, plan, policy } from './builders.ts';

const outcomes = (devices, policies, intel) =>
  Object.fromEntries(
    outcomesOf({ policies, intel }, plan(devices, policies), {}).map(({ source, ...rest }) => [
      source,
      JSON.parse(JSON.stringify({ ...rest, generation: undefined })),
    ]),
  );

describe('device policies', () => {
  it('select by each fact, without regard to case, and by all that are given', () => {
    const devices = [
      card(0),
      card(1),
      gpu('a', { model: 'NVIDIA A100-SXM4-40GB' }),
      gpu('b', { model: 'Tesla T4' }),
    ];
    const excludedBy = (selector) =>
      plan(devices, [policy('p', { devices: selector, exclude: true })])
        .listings.filter(({ excluded }) => excluded)
        .map(({ device }) => device.id);
    assert.deepEqual(excludedBy({ models: ['*a100*'] }), ['GPU-a']);
    assert.deepEqual(excludedBy({ models: ['A100'] }), []);
    assert.deepEqual(excludedBy({ pciIds: ['8086:46A6'] }), ['card0-0']);
    assert.deepEqual(excludedBy({ addresses: ['0000:01:00.0', '0000:b0:*'] }), ['card1-0', 'GPU-b']);
    assert.deepEqual(excludedBy({ ids: ['GPU-b'] }), ['GPU-b']);
    assert.deepEqual(excludedBy({ resources: [I915], pciIds: ['*:56a0'] }), ['card1-0']);
    assert.deepEqual(excludedBy({ families: ['nvidia-gpu'], pciIds: ['8086:*'] }), []);
  });

  it("rename and share each device apart, under its vendor's IDs for replicas", () => {
    const policies = [
      policy('igpu', { devices: { pciIds: ['8086:46a6'] }, resource: 'example.com/igpu', replicas: 2 }),
      policy('t4', { devices: { ids: ['GPU-b'] }, replicas: 2 }),
    ];
    assert.deepEqual(available(plan([card(0), card(1), gpu('a'), gpu('b')], policies)), [
      'example.com/igpu card0-0',
      'example.com/igpu card0-1',
      `${I915} card1-0`,
      `${NVIDIA} GPU-a`,
      `${NVIDIA} GPU-b::0`,
      `${NVIDIA} GPU-b::1`,
    ]);
  });

  it("keep the family's own sharing unless they set another", () => {
    const shared = card(0, { sharing: { idPrefix: 'card0-', replicas: 3 } });
    assert.equal(plan([shared], [policy('p', { resource: 'example.com/x' })]).offers.length, 3);
    assert.deepEqual(availableIds(plan([shared], [policy('p', { replicas: 1 })])), ['card0-0']);
  });

  it('give a device to the first, but to an exclusion before all, and tell the losers', () => {
    const policies = [
      policy('first', { devices: { ids: ['card0-0', 'card1-0'] }, replicas: 2 }),
      policy('second', { resource: 'example.com/x' }),
      policy('last', { devices: { ids: ['card1-0'] }, exclude: true }),
      policy('faults', { faults: { ignore: ['*'] } }),
    ];
    const devices = [card(0), card(1), card(2)];
    assert.deepEqual(available(plan(devices, policies)), [
      `${I915} card0-0`,
      `${I915} card0-1`,
      'example.com/x card2-0',
    ]);
    assert.deepEqual(outcomes(devices, policies), {
      'DevicePolicy/first': { devices: 1, lostTo: 'DevicePolicy/last' },
      'DevicePolicy/second': { devices: 1, lostTo: 'DevicePolicy/first' },
      'DevicePolicy/last': { devices: 1 },
      'DevicePolicy/faults': { devices: 3 },
    });
  });

  it("serve nothing that Intel's objects leave out, and tell the loser among those", () => {
    const claimants = ['GpuDevicePlugin/a', 'GpuDevicePlugin/b'];
    const devices = [card(0, { claimants }), card(1, { unwanted: 'it is denied' })];
    const Gpu = ['a', 'b'].map((name) => ({ kind: 'Gpu', name, generation: 1 }));
    assert.deepEqual(availableIds(plan(devices, [policy('p', { replicas: 1 })])), ['card0-0']);
    assert.deepEqual(outcomes(devices, [], { Gpu }), {
      'GpuDevicePlugin/a': { devices: 1 },
      'GpuDevicePlugin/b': { devices: 0, lostTo: 'GpuDevicePlugin/a' },
    });
  });

  it('refuse a second device of one ID in a resource', () => {
    const devices = [card(0), card(1, { id: 'card0-0', resource: 'example.com/other' })];
    const policies = [policy('p', { resource: 'example.com/x' })];
    assert.deepEqual(availableIds(plan(devices, policies)), ['card0-0']);
    assert.match(
      outcomes(devices, policies)['DevicePolicy/p'].problem,
      /already has a device with the ID card0-0/,
    );
  });

  it('refuse a host path that is a node of a device that is served', () => {
    const byPath = card(0, {
      family: 'host',
      id: 'dri/card0',
      place: '/dev/dri/card0',
      claimants: ['DevicePolicy/raw'],
    });
    const raw = policy('raw', { devices: undefined, hostDevices: {}, resource: 'example.com/raw' });
    assert.deepEqual(availableIds(plan([card(0), byPath], [raw])), ['card0-0']);

    const policies = [raw, policy('off', { devices: { families: ['intel-gpu'] }, exclude: true })];
    assert.deepEqual(availableIds(plan([card(0), byPath], policies)), ['dri/card0']);
    const holdings = [{ resource: I915, id: 'card0-0' }];
    assert.deepEqual(availableIds(plan([card(0), byPath], policies, { holdings })), []);
  });
});

describe("the kubelet's limit of 4 MiB", () => {
  const long = (letter) => gpu(letter, { id: `GPU-${letter.repeat(200)}`, fault: 'broken', numaNode: 1 });

  it('is kept by the longest list that is served, and nearly reached', () => {
    const replicas = Math.floor(2 ** 22 / 2 / (24 + 210));
    const { offers } = plan([long('a'), long('b')], [policy('p', { replicas })]);
    const { length } = DEVICE_PLUGIN.ListAndWatch.responseSerialize(listDevices(offers.map(entryOf)));
    assert.ok(length <= 2 ** 22 && length > 0.98 * 2 ** 22, String(length));
  });

  it('leaves the devices unshared when it is passed, with the reason, and at once', () => {
    const policies = [policy('p', { replicas: 2 ** 31 - 1 })];
    assert.deepEqual(availableIds(plan([gpu('a'), gpu('b')], policies)), ['GPU-a', 'GPU-b']);
    assert.match(outcomes([gpu('a')], policies)['DevicePolicy/p'].problem, /nvidia.com\/gpu .* 4 MiB/);
  });
});
