import assert from 'node:assert/strict';
import fc from 'fast-check';
import { preferDevices } from '../../../src/agent/kubelet/preference.ts';

function device(id, { numa = 0, fabric, card = id, behind = [], links, fault } = {}) {
  return { id, address: card, numaNode: numa, fabric, links, fault, pci: { upstream: behind } };
}
const idsOf = (devices) => devices.map(({ id }) => id);
const prefer = (devices, size, { available = idsOf(devices), mustInclude = [] } = {}) =>
  preferDevices(devices, { available, mustInclude, size }).sort();

describe('preferred allocation', () => {
  it('puts an island before a NUMA node', () => {
    const devices = [
      device('a', { fabric: 'x' }),
      device('b', { fabric: 'y' }),
      device('c', { fabric: 'y', numa: 1 }),
    ];
    assert.deepEqual(prefer(devices, 2), ['b', 'c']);
  });

  it('takes the peer with the most direct links within an island', () => {
    const devices = [
      device('a', { fabric: 'x', links: { b: 1, c: 2 } }),
      device('b', { fabric: 'x', links: { a: 1 } }),
      device('c', { fabric: 'x', links: { a: 2 }, numa: 1 }),
    ];
    assert.deepEqual(prefer(devices, 2), ['a', 'c']);
  });

  it('takes partitions of one card', () => {
    const devices = ['a1', 'b1', 'c1', 'b2'].map((id) => device(id, { fabric: 'hive', card: id[0] }));
    assert.deepEqual(prefer(devices, 2), ['b1', 'b2']);
  });

  it('stays behind one PCIe switch', () => {
    const devices = ['a1', 'b1', 'c1', 'b2'].map((id) => device(id, { behind: ['root', `port-${id[0]}`] }));
    assert.deepEqual(prefer(devices, 2), ['b1', 'b2']);
  });

  it('stays on one NUMA node even if the other has a closer, smaller group', () => {
    const close = ['a1', 'a2', 'a3'].map((id) => device(id, { behind: ['root0', 'switch'] }));
    const apart = ['b1', 'b2', 'b3', 'b4'].map((id) => device(id, { numa: 1, behind: ['root1', id] }));
    assert.deepEqual(prefer([...close, ...apart], 4), idsOf(apart));
  });

  it('breaks up the smallest group that is enough', () => {
    const devices = ['x1', 'x2', 'x3', 'x4', 'y1', 'y2'].map((id) => device(id, { fabric: id[0] }));
    assert.deepEqual(prefer(devices, 2), ['y1', 'y2']);
    assert.deepEqual(prefer(devices, 1), ['y1']);
  });

  it('builds around the devices that it must include', () => {
    const devices = ['x1', 'x2', 'x3', 'y1', 'y2'].map((id) => device(id, { fabric: id[0] }));
    assert.deepEqual(prefer(devices, 2, { mustInclude: ['x3'] }), ['x1', 'x3']);
  });

  it('answers whatever it is asked, without unhealthy devices', () => {
    const devices = [device('a', { fault: 'broken' }), device('b')];
    assert.deepEqual(prefer(devices, 5, { available: ['a', 'b', 'unknown'] }), ['b']);
    assert.deepEqual(prefer(devices, 2, { mustInclude: ['unknown'] }), ['b', 'unknown']);
    assert.deepEqual(prefer(devices, -1), []);
    assert.deepEqual(prefer([], 1), []);
  });

  const subsets = (items, size) =>
    size === 0
      ? [[]]
      : items.flatMap((item, index) =>
          subsets(items.slice(index + 1), size - 1).map((rest) => [item, ...rest]),
        );

  for (const [tier, place] of [
    ['fabric', (group) => ({ fabric: `island-${group}`, numa: group % 2 })],
    ['numaNode', (group) => ({ numa: group })],
  ]) {
    it(`spans as few groups by ${tier} as any choice could`, () => {
      const node = fc.array(fc.record({ group: fc.nat(3), required: fc.nat(5) }), {
        minLength: 1,
        maxLength: 9,
      });
      fc.assert(
        fc.property(node, fc.nat(8), (specs, extra) => {
          const devices = specs.map(({ group }, index) => device(`d${index}`, place(group)));
          const required = devices.filter((_, index) => specs[index].required === 0);
          const size = Math.min(devices.length, required.length + extra);
          const chosenIds = prefer(devices, size, { mustInclude: idsOf(required) });
          const chosen = devices.filter(({ id }) => chosenIds.includes(id));

          const span = (set) => new Set(set.map((each) => each[tier])).size;
          const valid = subsets(devices, size).filter((set) => required.every((each) => set.includes(each)));
          assert.equal(chosenIds.length, size);
          assert.ok(required.every((each) => chosen.includes(each)));
          assert.equal(span(chosen), Math.min(...valid.map(span)));
        }),
      );
    });
  }
});
