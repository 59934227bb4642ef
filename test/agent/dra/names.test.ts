import assert from 'node:assert/strict';
import fc from 'fast-check';
import { draName } from '../../../src/agent/dra/names.ts';
import { attributeText } from '../../../src/api/berth/attributes.ts';

const [A, B] = ['0000:3b:00.0', '0000:5e:00.0'];
const nameOf = (id, address, fields) => draName({ id, address, resource: 'a.b/c', ...fields }, 'intel-gpu');

describe("a device's name in DRA", () => {
  const id = fc.string({ unit: 'grapheme', maxLength: 80, size: 'max' });
  const replica = fc.option(fc.nat(2 ** 31 - 1), { nil: undefined });

  it('is a DNS label, and no two devices or replicas share one', () => {
    fc.assert(
      fc.property(id, id, replica, replica, (a, b, i, j) => {
        const [first, second] = [draName({ id: a }, 'gaudi', i), draName({ id: b }, 'gaudi', j)];
        assert.match(first, /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/);
        assert.equal(first === second, a === b && i === j);
      }),
      {
        examples: [
          ['ttyS0', 'ttys0', 1, 1],
          ['a/b', 'a-b', 0, 0],
          ['a-1', 'a', undefined, 1],
        ],
      },
    );
  });

  it('follows a card that the kernel renumbers', () => {
    for (const [before, after] of [
      ['card0-0', 'card1-0'],
      ['accel0-0', 'accel10-0'],
      ['/dev/dlb0', '/dev/dlb1'],
      ['wq-user-shared-wq0.1-0', 'wq-user-shared-wq2.1-0'],
    ]) {
      assert.equal(nameOf(before, A), nameOf(after, A));
      assert.notEqual(nameOf(before, A), nameOf(before, B));
    }
  });

  it("tells a card's parts apart, and never passes to another card's", () => {
    for (const [one, other] of [
      ['wq-user-shared-wq0.1-0', 'wq-user-shared-wq0.2-0'],
      ['amdgpu_xcp_0', 'amdgpu_xcp_1'],
      ['dfl-port.0', 'dfl-port.1'],
    ]) {
      assert.notEqual(nameOf(one, A), nameOf(other, A));
      assert.notEqual(nameOf(one, A), nameOf(one, B));
    }
  });

  it('follows a UUID to another address and resource', () => {
    assert.equal(nameOf('GPU-1f', A), nameOf('GPU-1f', B, { resource: 'a.b/d' }));
  });

  it('differs for the monitoring devices of two drivers', () => {
    const monitor = (resource) => nameOf('all', undefined, { resource, place: null });
    assert.notEqual(monitor('gpu.intel.com/i915_monitoring'), monitor('gpu.intel.com/xe_monitoring'));
  });

  it("goes by a host device's paths, and not by the policy's name that a group has for an ID", () => {
    const host = (id, ...nodes) => draName({ id, grant: { nodes } }, 'host');
    assert.notEqual(host('sound', '/dev/snd/a'), host('sound', '/dev/snd/b'));
    assert.notEqual(host('kvm', '/dev/kvm'), host('kvm', '/dev/vhost-net'));
    assert.equal(host('one', '/dev/a', '/dev/b'), host('other', '/dev/b', '/dev/a'));
  });

  it('is the one that allocated claims already hold', () => {
    // printf '["intel-gpu","0000:3b:00.0",""]' | sha256sum
    assert.equal(nameOf('card0-0', A), 'intel-gpu-0000-3b-00-0-769afc0d');
  });
});

describe("an attribute's text", () => {
  it('is cut only past 64 bytes, between characters, and stays distinct', () => {
    assert.equal(attributeText('x'.repeat(64)), 'x'.repeat(64));
    for (const start of ['x'.repeat(64), 'é'.repeat(32), '🚢'.repeat(16)]) {
      const [a, b] = [attributeText(`${start}a`), attributeText(`${start}b`)];
      assert.ok(Buffer.byteLength(a) <= 64 && a.isWellFormed(), a);
      assert.notEqual(a, b);
    }
  });
});
