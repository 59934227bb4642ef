import assert from 'node:assert/strict';
import fc from 'fast-check';
import { patchBetween } from '../../../src/coordinator/webhooks/json-patch.ts';
import { judgeAt } from '../../../src/coordinator/webhooks/judges.ts';
import { review } from '../../../src/coordinator/webhooks/review.ts';

/** RFC 6902, strictly: a step whose target is not as it expects throws. */
function applyPatch(document, patch) {
  const root = { '': JSON.parse(JSON.stringify(document)) };
  for (const { op, path, value } of patch) {
    const keys = path.split('/').map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~'));
    const last = keys.pop();
    const parent = keys.reduce((reached, key) => reached[key], root);
    if (op !== 'add') assert.ok(Object.hasOwn(parent, last), path);
    if (Array.isArray(parent)) {
      assert.ok(Number(last) <= parent.length, path);
      parent.splice(Number(last), op === 'add' ? 0 : 1, ...(op === 'remove' ? [] : [value]));
    } else if (op === 'remove') delete parent[last];
    else Object.defineProperty(parent, last, { value, enumerable: true, configurable: true, writable: true });
  }
  return root[''];
}

describe('a derived patch', () => {
  // With so few keys and values, two documents have parts in common.
  const key = fc.constantFrom('a', 'a/b', '~1', '0', '', '__proto__', 'constructor');
  const { json } = fc.letrec((tie) => ({
    json: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(null, 1, 'x'),
      fc.array(tie('json'), { maxLength: 4 }),
      fc.array(fc.tuple(key, tie('json')), { maxLength: 4 }).map(Object.fromEntries),
    ),
  }));

  it('turns any document into any other', () => {
    fc.assert(
      fc.property(json, json, (before, after) => {
        assert.deepEqual(applyPatch(before, patchBetween(before, after)), after);
        assert.deepEqual(patchBetween(before, structuredClone(before)), []);
      }),
      { numRuns: 500 },
    );
  });
});

describe('a review of a new pod', () => {
  const pod = { spec: { containers: [{ name: 'a', fromTheFuture: 1, env: [{ name: 'A' }] }] } };
  async function answer(mutator, fields = {}) {
    const about = { kind: { group: '', kind: 'Pod' }, resource: { group: '', resource: 'pods' } };
    const request = { uid: '1', namespace: 'team', userInfo: {}, object: pod, ...about, ...fields };
    return (await review(JSON.stringify({ request }), 'mutate', mutator, {})).answer.response;
  }
  const addVariable = ({ object, namespace }) => object.spec.containers[0].env.push({ name: namespace });

  it('patches only what the mutator changed', async () => {
    const { allowed, patchType, patch } = await answer(async (...args) => (addVariable(...args), {}));
    assert.deepEqual([allowed, patchType], [true, 'JSONPatch']);
    assert.deepEqual(JSON.parse(atob(patch)), [
      { op: 'add', path: '/spec/containers/0/env/1', value: { name: 'team' } },
    ]);
  });

  it('has no patch if nothing changed, or if the pod is denied', async () => {
    assert.equal((await answer(() => ({}))).patchType, undefined);
    const denial = await answer((...args) => (addVariable(...args), { errors: ['no', 'never'] }));
    assert.deepEqual([denial.allowed, denial.status.message, denial.patch], [false, 'no; never', undefined]);
  });

  it('is left to the failure policy if the mutator fails, or the object is no pod', async () => {
    await assert.rejects(
      answer(() => Promise.reject(new Error('no answer'))),
      /no answer/,
    );
    await assert.rejects(
      answer(judgeAt('/mutate/devices/sgx'), { kind: { group: '', kind: 'Secret' } }),
      /not about a pod/,
    );
  });
});
