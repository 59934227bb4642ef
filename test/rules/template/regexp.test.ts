import assert from 'node:assert/strict';
import { compileRegexp } from '../../../src/rules/regexp.ts';

const refuses = (pattern, message) =>
  assert.throws(() => compileRegexp(pattern), { name: 'RegexpError', message }, pattern.slice(0, 40));

describe("users' regular expressions", () => {
  it("match anywhere in the text, in Go's syntax", () => {
    assert.ok(compileRegexp('(?i)avx[[:digit:]]+').test('xAVX512F'));
    assert.ok(!compileRegexp('^AVX').test('xAVX'));
    refuses('(a)\\1', /invalid escape sequence/);
    refuses('[a', /^invalid regular expression `\[a`: missing closing \]/);
  });

  it('do not backtrack', () => {
    assert.ok(!compileRegexp('^(a+)+$').test(`${'a'.repeat(5000)}b`));
  });

  it('may list 800 device IDs, or repeat a class 1000 times', () => {
    const ids = Array.from({ length: 800 }, (_, n) => (0x1000 + n * 37).toString(16));
    assert.ok(compileRegexp(`^(${ids.join('|')})$`).test(ids[799]));
    assert.ok(compileRegexp('^[{(a-z0-9]{1,1000}$').test('a'.repeat(1000)));
    assert.ok(compileRegexp('(?i)[а-я]').test('Ж'));
  });

  it('are refused quickly past a limit', () => {
    const start = performance.now();
    refuses('a'.repeat(4097), /limit of 4096 characters/);
    for (const pattern of [
      'a{1000}'.repeat(11),
      'a{1000}'.repeat(580),
      `((${'ab'.repeat(600)}){10}){100}`,
      `(?i)${'[B-\u{1e942}]'.repeat(600)}`,
      `(?i)${'[B-\\x{1e942}]'.repeat(300)}`,
    ]) {
      refuses(pattern, /limit of 10000 instructions/);
    }
    assert.ok(performance.now() - start < 1000);
  });

  it('are cached, up to a count and a total size', () => {
    for (const [count, prefix] of [
      [128, 'small'],
      [5, 'a{1000}'.repeat(4)],
    ]) {
      const first = compileRegexp(`first${count}`);
      assert.equal(compileRegexp(`first${count}`), first);
      for (let n = 0; n < count; n++) compileRegexp(`${prefix}${n}`);
      assert.notEqual(compileRegexp(`first${count}`), first);
    }
  });
});
