import assert from 'node:assert/strict';
import fc from 'fast-check';
import { formatQuantity, formatResource, parseQuantity } from '../../src/api/quantity.ts';

describe('quantities', () => {
  it('are exact', () => {
    assert.equal(parseQuantity('9007199254740993').nanos, 9_007_199_254_740_993_000_000_000n);
    assert.equal(parseQuantity('0.1').nanos + parseQuantity('200m').nanos, parseQuantity('3e-1').nanos);
    assert.equal(parseQuantity('1.5Gi').nanos, 1_610_612_736_000_000_000n);
  });

  it('are written as Kubernetes writes them', () => {
    // prettier-ignore
    const cases = {
      '0Gi': '0', '-0': '0', '+007': '7', '1000': '1k', '1024': '1024', '1.5': '1500m', '.5': '500m', '1.G': '1G',
      '1.5Gi': '1536Mi', '1024Ki': '1Mi', '0.5Ki': '512', '1.0001Ki': '1024102400u', '-2048Mi': '-2Gi',
      '1E': '1E', '1E3': '1e3', '1e4': '10e3', '1e-1': '100e-3', '10e-1': '1', '1000E': '1e21',
      '0.1n': '1n', '-0.1n': '-1n', '9Ei': '9223372036854775807',
    };
    for (const [text, canonical] of Object.entries(cases))
      assert.equal(formatQuantity(parseQuantity(text)), canonical, text);
  });

  it('refuse other text, and sizes that would take long to work out', () => {
    for (const text of [
      '',
      ' 1',
      '1 ',
      '1\n',
      '1K',
      '1ki',
      '1Mb',
      '1,5',
      '1.1.1',
      '0x10',
      '1e',
      '1e1.5',
      'Gi',
      '.',
      '-',
      '1e999999999',
      '9'.repeat(200),
    ]) {
      assert.equal(parseQuantity(text), undefined, text);
    }
  });

  it('round up to a milli as resources', () => {
    const texts = ['1u', '1.0001', '1.953125Ki'].map((text) => formatResource(parseQuantity(text)));
    assert.deepEqual(texts, ['1m', '1001m', '2k']);
  });

  it('keep their value when written, and their text when a resource is written again', () => {
    const quantity = fc.record({
      nanos: fc
        .tuple(fc.bigInt(-99_999n, 99_999n), fc.constantFrom(1n, 10n ** 7n, 10n ** 9n, 2n ** 20n * 10n ** 9n))
        .map(([a, b]) => a * b),
      notation: fc.constantFrom('decimal', 'binary', 'exponent'),
    });
    fc.assert(
      fc.property(quantity, (each) => {
        assert.equal(parseQuantity(formatQuantity(each)).nanos, each.nanos);
        assert.equal(formatResource(parseQuantity(formatResource(each))), formatResource(each));
      }),
    );
  });
});
