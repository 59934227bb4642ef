import assert from 'node:assert/strict';
import fc from 'fast-check';
import { compact, expand } from '../../../src/api/kueue/topology-assignment.ts';

describe('a topology assignment', () => {
  it('says once what its domains have in common', () => {
    const domains = ['n-1.pool', 'n-22.pool'].map((node) => ({ values: ['rack', node], count: 4 }));
    assert.deepEqual(compact({ levels: ['a', 'b'], domains }).slices, [
      {
        domainCount: 2,
        valuesPerLevel: [
          { universal: 'rack' },
          { individual: { prefix: 'n-', suffix: '.pool', roots: ['1', '22'] } },
        ],
        podCounts: { universal: 4 },
      },
    ]);
  });

  it('gives back the same domains in the same order', () => {
    const value = fc.string({ unit: fc.constantFrom('a', 'b'), maxLength: 4 });
    const domain = fc.record(
      { values: fc.tuple(value, value), count: fc.integer({ min: 1, max: 2 }) },
      { noNullPrototype: true },
    );
    fc.assert(
      fc.property(fc.array(domain, { maxLength: 4 }), (domains) => {
        const assignment = { levels: ['a', 'b'], domains };
        assert.deepEqual(expand(compact(assignment)), assignment);
      }),
      { examples: [[[1, 2].map(() => ({ values: ['a', 'a'], count: 1 }))]] },
    );
  });

  it('expands to no more domains than it lists', () => {
    const slices = [{ domainCount: 2e9, valuesPerLevel: [{ universal: 'a' }], podCounts: { universal: 1 } }];
    assert.deepEqual(expand({ levels: ['a'], slices }).domains, [{ values: ['a'], count: 2e9 }]);
  });
});
