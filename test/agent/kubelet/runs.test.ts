// The rules are those that AWS documents for its scheduler extension.
import assert from 'node:assert/strict';
import fc from 'fast-check';
import { preferDevices } from '../../../src/agent/kubelet/preference.ts';
import { grantDevices } from '../../../src/agent/kubelet/replies.ts';

const from = (first, count) => Array.from({ length: count }, (_, index) => first + index);
const chips = (count, blocks) =>
  from(0, count).map((position) => ({
    id: String(position),
    numaNode: null,
    grant: { nodes: [] },
    row: { position, blocks },
  }));
const RING = chips(12);
const TORUS = chips(16, [1, 4, 8, 16]);

const prefer = (devices, size, free, required = []) =>
  preferDevices(devices, { size, available: free.map(String), mustInclude: required.map(String) }).map(
    Number,
  );
const grant = (devices, positions) => grantDevices(devices, positions.map(String));

describe('devices that work only in runs', () => {
  it('come from the shortest stretch of a ring that fits', () => {
    assert.deepEqual(prefer(RING, 3, [0, 1, 2, 3, 4, 6, 7, 9, 10, 11]), [9, 10, 11]);
    assert.deepEqual(prefer(RING, 1, [0, 1, 2, 4, 6, 7]), [4]);
    assert.deepEqual(prefer(RING, 2, [0, 1, 4, 5, 6], [6]), [5, 6]);
  });

  it('come in aligned blocks of a torus, from the part that is already broken into', () => {
    assert.deepEqual(prefer(TORUS, 4, from(1, 15)), [4, 5, 6, 7]);
    assert.deepEqual(prefer(TORUS, 4, from(0, 15)), [8, 9, 10, 11]);
    assert.deepEqual(prefer(TORUS, 1, from(0, 15)), [12]);
  });

  it('avoid an unhealthy one', () => {
    assert.deepEqual(prefer(RING.with(1, { ...RING[1], fault: 'broken' }), 2, from(0, 4)), [2, 3]);
  });

  it('are refused, with the rule, when they cannot work together', () => {
    assert.throws(
      () => grant(RING, [0, 2, 4]),
      /devices 0, 2, 4 cannot work together: they must be consecutive$/,
    );
    assert.throws(() => grant(TORUS, [2, 3, 4, 5]), /starting at a multiple of 4/);
    assert.throws(() => grant(TORUS, from(0, 7)), /not 7/);
  });

  it('are preferred so that Allocate succeeds whenever any choice would', () => {
    const sizes = fc.integer({ min: 1, max: 12 });
    fc.assert(
      fc.property(fc.boolean(), fc.subarray(from(0, 12), { minLength: 6 }), sizes, (torus, free, size) => {
        fc.pre(size <= free.length);
        const devices = torus ? TORUS : RING;
        const starts = torus ? free.filter((start) => [1, 4, 8].includes(size) && start % size === 0) : free;
        const possible = starts.some((start) => from(start, size).every((each) => free.includes(each)));

        const chosen = prefer(devices, size, free);
        assert.equal(chosen.filter((each) => free.includes(each)).length, size);
        if (possible) grant(devices, chosen);
        else assert.throws(() => grant(devices, chosen));
      }),
    );
  });
});
