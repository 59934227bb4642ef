import assert from 'node:assert/strict';
import { isValidLabel } from '../../src/rules/labels.ts';

const domainOf = (length) => `${'a.'.repeat(100)}${'b'.repeat(length - 200)}`;

describe('label syntax', () => {
  it('accepts what Kubernetes does, up to its length limits', () => {
    for (const key of ['a', '0', 'A-b_c.D', 'gpu.intel.com/family', 'k'.repeat(63), `${domainOf(253)}/a`]) {
      assert.ok(isValidLabel(key, 'true'), key);
    }
    for (const value of ['', '1', 'A-b_c.D', 'v'.repeat(63)]) assert.ok(isValidLabel('a', value), value);
  });

  it('refuses a malformed name, as a key and as a value', () => {
    for (const name of ['-a', 'a.', '_', 'a b', 'a+b', 'a\n', 'é', 'n'.repeat(64), 'a/b/c']) {
      assert.ok(!isValidLabel(name, 'true'), name);
      assert.ok(!isValidLabel(`example.com/${name}`, 'true'), name);
      assert.ok(!isValidLabel('a', name), name);
    }
  });

  it('refuses an empty name and a prefix that is no DNS subdomain', () => {
    for (const key of ['', 'a/', '/a', 'Example.com/a', 'a_b/c', 'a..b/c', 'a-.b/c', `${domainOf(254)}/a`]) {
      assert.ok(!isValidLabel(key, 'true'), key);
    }
  });
});
