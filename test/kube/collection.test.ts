import assert from 'node:assert/strict';

import { Collection } from '../../src/kube/collection.ts';
import { NODES } from '../../src/kube/resources.ts';
import { eventually } from '../support/eventually.ts';
import { cleanUp, describeChange, runCache } from '../support/kube-client.ts';
import { scriptedServer } from '../support/scripted-server.ts';

const node = (resourceVersion, uid = 'first', name = 'a') => ({ metadata: { name, resourceVersion, uid } });
const soon = (check) => eventually(check, { intervalMs: 2 });

/** A collection that has listed one node at version 8. `onWrite` answers all else. */
async function start(onWrite) {
  const api = await scriptedServer((call) => {
    if (call.headers[':method'] !== 'GET') onWrite(call);
    else if (call.query.watch) call.accept();
    else call.reply({ metadata: { resourceVersion: '8' }, items: [node('8')] });
  });
  const client = api.client();
  const { cache, changes } = runCache(client, NODES);
  await soon(() => assert.ok(cache.current));
  changes.length = 0;
  return {
    nodes: new Collection(client, NODES, cache),
    told: () => changes.map(describeChange),
    /** Resolves once the cache has taken the events. */
    emit: async (...events) => {
      for (const event of [...events, ['ADDED', node('20', 'last', 'last')]]) api.calls[1].emit(...event);
      await soon(() => assert.ok(cache.get('last')));
      changes.pop();
    },
  };
}

describe('Collection', () => {
  afterEach(cleanUp);

  it('shows a write at once, and neither the versions before it nor its echo', async () => {
    const { nodes, told, emit } = await start((call) => call.reply(node('10')));
    await nodes.replaceStatus(node('9'), {});
    assert.equal(nodes.get('a').metadata.resourceVersion, '10');
    await emit(['MODIFIED', node('9')], ['MODIFIED', node('10')]);
    assert.deepEqual(told(), ['changed a']);
  });

  it("keeps a new object through the late news of its namesake's deletion", async () => {
    const { nodes, told, emit } = await start((call) => call.reply(node('10', 'second')));
    await nodes.create(node());
    await emit(['DELETED', node('9')], ['ADDED', node('10', 'second')]);
    assert.deepEqual(told(), ['deleted a', 'added a']);
  });

  it('does not bring a deleted object back with an answer that comes late', async () => {
    const { nodes, emit } = await start(async (call) => {
      await emit(['MODIFIED', node('9')], ['DELETED', node('10')]);
      call.reply(node('9'));
    });
    await nodes.replaceStatus(node('8'), {});
    assert.equal(nodes.get('a'), undefined);
  });

  it('writes only to the object that it was shown, and takes a missing one for done', async () => {
    const bodies = [];
    const { nodes } = await start(async (call) => {
      bodies.push(JSON.parse(await call.body()));
      call.refuse(404);
    });
    await nodes.setFinalizer(node('8'), 'example.com/kept', false);
    await nodes.setFinalizer(node('8'), 'example.com/kept', true);
    await nodes.delete(node('8'));
    await assert.rejects(nodes.replaceStatus(node('8'), {}), { code: 404 });
    const [finalizer, deletion, status] = bodies;
    assert.deepEqual(finalizer.metadata, {
      uid: 'first',
      resourceVersion: '8',
      finalizers: ['example.com/kept'],
    });
    assert.deepEqual([deletion.preconditions, status.metadata], [{ uid: 'first' }, node('8').metadata]);
  });
});
