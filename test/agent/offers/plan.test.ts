import assert from 'node:assert/strict';
import fc from 'fast-check';
import { isAvailable, keyOf } from '../../../src/agent/offers/offer.ts';
import { retainedResources } from '../../../src/agent/offers/retention.ts';
import { availableIds, card, gpu, holdingOf, I915, NVIDIA, plan, policy } from './builders.ts';

const sharedBy = (replicas) => [policy('p', { replicas })];

/** What is on offer once the policies have changed under pods that hold these IDs. */
function afterChange(devices, before, held, after) {
  const holdings = plan(devices, before)
    .offers.filter(({ id }) => held.includes(id))
    .map(holdingOf);
  assert.equal(holdings.length, held.length);
  return availableIds(plan(devices, after, { holdings }));
}

describe('a change of policy', () => {
  it('shares the free devices at once, and not one that a pod has to itself', () => {
    const offered = afterChange([card(0), card(1)], [], ['card0-0'], sharedBy(2));
    assert.deepEqual(offered, ['card0-0', 'card1-0', 'card1-1']);
    assert.deepEqual(afterChange([gpu('a'), gpu('b')], [], ['GPU-a'], sharedBy(2)), ['GPU-b::0', 'GPU-b::1']);
  });

  it('shares a device no further than its holders were told', () => {
    assert.deepEqual(afterChange([card(0)], sharedBy(2), ['card0-1'], sharedBy(4)), ['card0-0', 'card0-1']);
  });

  it('gives nobody a device for its own while a replica is held', () => {
    assert.deepEqual(afterChange([card(0)], sharedBy(4), ['card0-0', 'card0-3'], []), []);
    assert.deepEqual(afterChange([card(0)], sharedBy(4), ['card0-1'], sharedBy(2)), ['card0-0', 'card0-1']);
  });

  it('never leaves a device with more holders than one of them was told, or under two names', () => {
    const terms = fc.record({
      replicas: fc.integer({ min: 1, max: 3 }),
      resource: fc.constantFrom(undefined, 'example.com/x'),
      api: fc.constantFrom(undefined, undefined, 'DRA'),
    });
    const step = fc.oneof(fc.record({ terms }), fc.record({ take: fc.nat() }), fc.record({ free: fc.nat() }));
    fc.assert(
      fc.property(
        fc.constantFrom(card(0), gpu('a')),
        fc.array(step, { minLength: 20, maxLength: 40 }),
        (device, steps) => {
          let policies = [];
          const holdings = [];
          for (const { terms: spec, take, free } of steps) {
            if (spec) policies = [policy('p', spec)];
            if (free !== undefined) holdings.splice(free % (holdings.length + 1), 1);
            const untaken = plan([device], policies, { holdings })
              .offers.filter(isAvailable)
              .map(holdingOf)
              .filter((offer) => !holdings.some((held) => keyOf(held) === keyOf(offer)));
            if (holdings.length === 0) assert.equal(untaken.length, policies[0]?.spec.replicas ?? 1);
            if (take !== undefined && untaken.length > 0) holdings.push(untaken[take % untaken.length]);

            for (const held of holdings) assert.ok(holdings.length <= held.terms.replicas);
            assert.ok(new Set(holdings.map(({ resource }) => resource)).size <= 1);
          }
        },
      ),
      { numRuns: 300 },
    );
  });
});

describe('what another plugin gave out', () => {
  const beside = (devices, resource, id) => availableIds(plan(devices, [], { holdings: [{ resource, id }] }));
  const instance = (number) =>
    gpu('a', { id: `MIG-${number}`, place: `0000:a0:00.0/gi${number}`, aliases: ['GPU-a'] });

  it('withholds the device that it is a replica of', () => {
    assert.deepEqual(beside([card(1), card(11)], I915, 'card1-7'), ['card11-0']);
    assert.deepEqual(beside([gpu('a'), gpu('b')], `${NVIDIA}.shared`, 'GPU-a::3'), ['GPU-b']);
    assert.deepEqual(beside([gpu('a'), gpu('b')], 'example.com/anything', 'GPU-a'), ['GPU-b']);
  });

  it('withholds what it is a part of, and its parts', () => {
    assert.deepEqual(beside([gpu('a', { aliases: ['MIG-1'] }), gpu('b')], 'nvidia.com/mig-1g.5gb', 'MIG-1'), [
      'GPU-b',
    ]);
    assert.deepEqual(beside([instance(1), instance(2), gpu('b')], NVIDIA, 'GPU-a'), ['GPU-b']);
    assert.deepEqual(beside([instance(1), instance(11)], 'nvidia.com/mig-1g.5gb', 'MIG-1'), ['MIG-11']);
  });

  it('withholds nothing for an ID that is the same by chance, or a device that has gone', () => {
    assert.deepEqual(beside([card(0)], 'example.com/nic', 'card0-0'), ['card0-0']);
    assert.deepEqual(beside([gpu('a')], NVIDIA, 'GPU-gone'), ['GPU-a']);
  });

  it('withholds all Neuron devices unless it is plainly one of them', () => {
    const resource = 'aws.amazon.com/neuron';
    const devices = ['0', '1'].map((id) => ({ family: 'aws-neuron', resource, id, grant: { nodes: [] } }));
    assert.deepEqual(beside(devices, resource, '0'), ['0', '1']);
    assert.deepEqual(beside(devices, resource, 'device-a'), []);
    assert.deepEqual(beside(devices, `${resource}core`, '0'), []);
  });

  it('is not in the way of a device that takes nothing from anyone', () => {
    const enclave = card(0, { place: null });
    assert.equal(afterChange([enclave], [], ['card0-0'], sharedBy(3)).length, 3);
  });
});

describe('a chore', () => {
  const vf = (pf, number) => card(0, { id: `0000:${pf}:00.${number}`, place: `0000:${pf}:00.0/${number}` });
  const devices = [vf('6b', 1), vf('6b', 2), vf('70', 1)];
  const chores = [
    {
      family: 'intel-gpu',
      source: 'Q/x',
      purpose: 'reset it',
      domain: 'qat.intel.com',
      place: '0000:6b:00.0',
      ids: ['0000:6b:00.3'],
    },
  ];
  const waiting = (situation) => plan(devices, [], { chores, ...situation }).chores[0].waiting;

  it('withholds the devices at its place', () => {
    assert.deepEqual(availableIds(plan(devices, [], { chores })), ['0000:70:00.1']);
  });

  it('waits for whoever holds or serves any of that hardware, and for nobody else', () => {
    const holding = (resource, id) => ({ holdings: [{ resource, id }] });
    assert.equal(waiting(holding(I915, '0000:70:00.1')), undefined);
    assert.equal(waiting(holding(I915, '0000:6b:00.2')), 'a pod holds 0000:6b:00.2');
    assert.equal(waiting(holding('example.com/vm', '0000:6b:00.3')), 'a pod holds 0000:6b:00.3');
  });

  it("waits for its vendor's plugin, even where the family lists no device", () => {
    const rivalFor = ({ resource }) => (resource === 'qat.intel.com/' ? 'another serves it' : undefined);
    assert.equal(plan([], [], { chores, rivalFor }).chores[0].waiting, 'another serves it');
  });

  it("waits while either API's records cannot be read, as do offers through the other", () => {
    const policies = [policy('p', { devices: { ids: ['GPU-a'] }, api: 'DRA' })];
    const offered = (doubts) => plan([gpu('a'), gpu('b')], policies, { doubts }).offers.map(isAvailable);
    assert.deepEqual(offered({ devicePlugin: 'damaged' }), [false, true]);
    assert.deepEqual(offered({ dra: 'damaged' }), [true, false]);
    for (const api of ['devicePlugin', 'dra'])
      assert.equal(waiting({ doubts: { [api]: 'damaged' } }), 'damaged');
  });
});

describe('host devices', () => {
  const byPath = (id, ...nodes) => ({
    family: 'host',
    resource: 'example.com/raw',
    id,
    place: nodes.join(' '),
    grant: { nodes },
  });
  const held = (devices, policies, id) =>
    plan(devices, policies)
      .offers.filter((offer) => offer.id === id)
      .map(holdingOf);

  it('stay held as they were given, whatever their ID has come to mean', () => {
    const holdings = held([byPath('rig', '/dev/ttyUSB0')], [], 'rig');
    const devices = [byPath('rig', '/dev/ttyUSB1'), byPath('ttyUSB0', '/dev/ttyUSB0')];
    assert.deepEqual(availableIds(plan(devices, [], { holdings })), ['rig']);
  });

  it('withhold a device that is found later with their node', () => {
    const holdings = held([byPath('dri/card1', '/dev/dri/card1')], [], 'dri/card1');
    const devices = [card(0), card(1, { grant: { nodes: [] }, claimGrant: { nodes: ['/dev/dri/card1'] } })];
    assert.deepEqual(availableIds(plan(devices, [], { holdings })), ['card0-0']);
  });

  it("are not in each other's way for being nodes of one excluded device", () => {
    const nodes = ['/dev/dri/card1', '/dev/dri/renderD129'];
    const devices = [card(1, { grant: { nodes } }), byPath('a', nodes[0]), byPath('b', nodes[1])];
    const policies = [policy('off', { devices: { families: ['intel-gpu'] }, exclude: true })];
    assert.deepEqual(availableIds(plan(devices, policies, { holdings: held(devices, policies, 'a') })), [
      'a',
      'b',
    ]);
  });
});

describe('a resource with nothing in its list', () => {
  const retained = (holding) =>
    retainedResources(plan([gpu('a')], [policy('p', { api: 'DRA' })], { holdings: [holding] }));

  it('stays registered for a holder, under no name that another plugin chose', () => {
    assert.deepEqual(
      retained({ resource: 'example.com/old', id: 'GPU-a', terms: { place: 'x', replicas: 1 } }),
      ['example.com/old'],
    );
    assert.deepEqual(retained({ resource: `${NVIDIA}.shared`, id: 'GPU-a::1' }), [NVIDIA]);
    assert.deepEqual(retained({ resource: 'example.com/nic', id: '0' }), []);
  });
});
