import assert from 'node:assert/strict';

import fc from 'fast-check';

import { keyOf, Store } from '../../src/kube/store.ts';

// As on a server, a UID and a version determine the content.
const object = fc
  .record({
    namespace: fc.constantFrom('x', 'y'),
    name: fc.constantFrom('a', 'b'),
    uid: fc.constantFrom('1', '2'),
    resourceVersion: fc.constantFrom('2', '3', '4'),
  })
  .map((metadata) => ({ metadata: { ...metadata } }));
const tagsOf = ({ metadata }) => [metadata.uid, metadata.resourceVersion];
const write = fc.oneof(
  fc.record({ put: object }),
  fc.record({ remove: object }),
  fc.record({ replaceAll: fc.uniqueArray(object, { selector: keyOf, maxLength: 4 }) }),
);
const byKey = (objects) => new Map(objects.map((each) => [keyOf(each), each]));

function apply(store, model, { put, remove, replaceAll }) {
  if (put) model.set(keyOf(put), put);
  if (put) return store.put(put);
  if (remove) model.delete(keyOf(remove));
  if (remove) return store.remove(keyOf(remove));
  model.clear();
  for (const each of replaceAll) model.set(keyOf(each), each);
  return store.replaceAll(replaceAll);
}

describe('Store', () => {
  it('keeps its indexes, and anyone who follows its changes, in step with what was written', () => {
    fc.assert(
      fc.property(fc.array(write), (writes) => {
        const store = new Store([['tag', tagsOf]]);
        const [model, follower] = [new Map(), new Map()];
        for (const { before, after } of writes.flatMap((each) => apply(store, model, each))) {
          const key = keyOf(after ?? before);
          assert.equal(follower.get(key), before);
          assert.notDeepEqual(before, after);
          if (before && after) assert.equal(before.metadata.uid, after.metadata.uid);
          if (after) follower.set(key, after);
          else follower.delete(key);
        }
        assert.deepEqual(byKey(store.list()), model);
        assert.deepEqual(follower, model);
        for (const tag of ['1', '2', '3', '4']) {
          const expected = [...model.values()].filter((each) => tagsOf(each).includes(tag));
          assert.equal(store.byIndex('tag', tag).length, expected.length);
          assert.deepEqual(byKey(store.byIndex('tag', tag)), byKey(expected));
        }
      }),
    );
  });

  it('does not answer "none" for an index that it lacks', () => {
    assert.throws(() => new Store([]).byIndex('typo', 'a'), /no index named typo/);
  });
});
