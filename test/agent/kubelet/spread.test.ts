import assert from 'node:assert/strict';
import { entryOf } from '../../../src/agent/kubelet/entry.ts';
import { preferDevices } from '../../../src/agent/kubelet/preference.ts';
import { grantDevices } from '../../../src/agent/kubelet/replies.ts';
import { card, gpu, plan, policy } from '../offers/builders.ts';

const entriesOf = (devices, replicas) => plan(devices, [policy('p', { replicas })]).offers.map(entryOf);

describe('replicas', () => {
  function prefer(spread, size, { held = [], mustInclude = [] } = {}) {
    const entries = entriesOf(
      [0, 1].map((index) => card(index, { sharing: { idPrefix: `card${index}-`, spread } })),
      4,
    );
    const available = entries.map(({ id }) => id).filter((id) => !held.includes(id));
    return preferDevices(entries, { available, mustInclude, size });
  }
  const held = ['card0-0', 'card0-1', 'card0-2'];

  it('come from different devices by default, the least used first', () => {
    assert.deepEqual(prefer(undefined, 2, { held }), ['card1-0', 'card0-3']);
    assert.deepEqual(prefer(undefined, 2, { held, mustInclude: ['card1-2'] }), ['card1-2', 'card0-3']);
  });

  it('come from the device with the most free when balanced, and the lowest IDs when packed', () => {
    assert.deepEqual(prefer('balanced', 2, { held }), ['card1-0', 'card1-1']);
    assert.deepEqual(prefer('packed', 3, { held, mustInclude: ['card1-3'] }), [
      'card1-3',
      'card0-3',
      'card1-0',
    ]);
  });

  it('of one device are granted as that device', () => {
    const { env } = grantDevices(entriesOf([gpu('a'), gpu('b')], 2), ['GPU-a::0', 'GPU-b::1', 'GPU-a::1']);
    assert.deepEqual(env, { NVIDIA_VISIBLE_DEVICES: 'GPU-a,GPU-b' });
  });

  it('are refused in numbers where the family says so, while whole devices are not', () => {
    const devices = ['a', 'b'].map((letter) => gpu(letter, { sharing: { onePerContainer: true } }));
    assert.throws(
      () => grantDevices(entriesOf(devices, 2), ['GPU-a::0', 'GPU-b::0']),
      /one replica .* not 2/,
    );
    assert.ok(grantDevices(entriesOf(devices, 1), ['GPU-a', 'GPU-b']));
  });
});

describe('unshared parts of cards', () => {
  it('are balanced over the cards', () => {
    const parts = ['a/1', 'a/2', 'b/1', 'b/2'].map((place) => ({
      id: place,
      place,
      sharing: { spread: 'balanced' },
    }));
    const available = parts.map(({ id }) => id);
    assert.deepEqual(preferDevices(parts, { available, mustInclude: [], size: 2 }), ['a/1', 'b/1']);
  });
});

describe('devices that work only in runs', () => {
  const devices = [0, 1, 2, 3].map((position) =>
    card(position, { row: { position }, grant: { nodes: [], envUnlessAll: { MODULES: `${position}` } } }),
  );

  it('are preferred in runs when they are shared too', () => {
    const entries = entriesOf(devices, 2);
    const available = entries.map(({ id }) => id).filter((id) => id !== 'card1-0');
    const ids = preferDevices(entries, { available, mustInclude: [], size: 2 });
    assert.equal(grantDevices(entries, ids).env.MODULES, '0,1');
  });

  it('are not all of the node for being all of a list', () => {
    const entries = plan(devices, [policy('p', { devices: { ids: ['card1-0'] }, exclude: true })]).offers.map(
      entryOf,
    );
    assert.throws(() => grantDevices(entries, ['card0-0', 'card2-0', 'card3-0']), /consecutive/);
  });
});
