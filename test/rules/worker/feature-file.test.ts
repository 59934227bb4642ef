import assert from 'node:assert/strict';
import { parseFeatureFile } from '../../../src/rules/worker/feature-file.ts';

const NOW = Date.parse('2030-01-01T00:00:00Z');

function parse(...lines) {
  const { label, feature, ...rest } = parseFeatureFile(lines.join('\n'), NOW);
  return { label: Object.fromEntries(label), feature: Object.fromEntries(feature), ...rest };
}

describe('a feature file', () => {
  for (const [style, text] of Object.entries({
    'nothing unusual': 'a\nb=1=2\nc=\n',
    'CRLF and a byte order mark': '\uFEFFa\r\nb=1=2\r\nc=\r\n',
    'stray blanks': '\n  a \nb = 1=2\t\n\nc =',
    'comments and a repeated name': '# b=0\nb=0\na\n  #c\nb=1=2\nc=',
  })) {
    it(`is read with ${style}`, () => {
      const entries = { a: 'true', b: '1=2', c: '' };
      assert.deepEqual(parse(text), { label: entries, feature: entries, changesAt: Infinity, faults: [] });
    });
  }

  it('withholds only the next entry, and with it an earlier value', () => {
    const { label, feature } = parse('a=1', '# +no-label', '# why', 'a=2', '# +no-feature', 'b', 'c');
    assert.deepEqual(
      [label, feature],
      [
        { b: 'true', c: 'true' },
        { a: '2', c: 'true' },
      ],
    );
  });

  it('applies an expiry to the lines up to the next one', () => {
    const { label, changesAt } = parse(
      'a=1',
      '# +expiry-time=2030-01-01T00:59:59+01:00',
      'a=2',
      'b',
      '# +expiry-time=2031-01-01T00:00:00Z',
      'c',
      '# +expiry-time=2030-01-01T00:00:00.5Z',
      'd',
    );
    assert.deepEqual([label, changesAt], [{ a: '1', c: 'true', d: 'true' }, NOW + 500]);
  });

  it('passes over a directive that it cannot read, and names the line', () => {
    for (const directive of [
      'no-labels',
      'expiry-time',
      'expiry-time=2020-01-01',
      'expiry-time=2020-01-01T00:00:00',
      'expiry-time=2020-02-30T00:00:00Z',
    ]) {
      const { label, faults } = parse('a', `# +${directive}`, 'b');
      assert.deepEqual(label, { a: 'true', b: 'true' });
      assert.match(faults.join(), /^line 2: /, directive);
    }
  });
});
