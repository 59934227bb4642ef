import assert from 'node:assert/strict';

import { KubeClient } from '../../../src/kube/client.ts';
import { loadKubeConfig } from '../../../src/kube/config.ts';
import { isExpired } from '../../../src/kube/errors.ts';
import { eventually } from '../../support/eventually.ts';
import { afterTest, cleanUp, CONFIG_MAPS, describeChange, runCache } from '../../support/kube-client.ts';
import { newNamespace, relayedClient } from '../../support/lab-client.ts';
import { kubectl, restart, start, stop } from '../../support/lab.ts';

const names = (objects) => objects.map((object) => object.metadata.name).sort();

describe('WatchCache on a real API server', function () {
  this.timeout(90_000);
  let admin, namespace;

  const create = (name, team = 'red') =>
    admin.create(CONFIG_MAPS, { metadata: { name, namespace, labels: { team } } });
  const relabel = (name, team) =>
    admin.patch(
      CONFIG_MAPS,
      { name, namespace },
      { type: 'merge', body: { metadata: { labels: { team } } } },
    );
  const remove = (name) => admin.delete(CONFIG_MAPS, { name, namespace });

  async function follow(client, options) {
    const running = runCache(client, CONFIG_MAPS, { namespace, labelSelector: 'team', ...options });
    await eventually(() => assert.ok(running.cache.current));
    running.changes.length = 0;
    const announced = (...expected) =>
      eventually(() => assert.deepEqual(running.changes.map(describeChange), expected));
    return { ...running, announced };
  }

  /** The options of each call to one of a client's methods. The calls still go through. */
  function record(client, method) {
    const [calls, original] = [[], client[method].bind(client)];
    client[method] = (resource, options) => {
      calls.push(options);
      return original(resource, options);
    };
    return calls;
  }

  beforeEach(async () => {
    admin = new KubeClient(loadKubeConfig());
    afterTest(() => admin.close());
    namespace = await newNamespace();
    afterTest(() => kubectl('delete', 'namespace', namespace, '--wait=false'));
  });
  afterEach(cleanUp);

  it('gathers every page, then follows changes and keeps its index in step', async () => {
    for (const name of ['a', 'b', 'c', 'd', 'e']) await create(name);
    const lists = record(admin, 'list');
    const indexes = { team: (map) => [map.metadata.labels.team] };
    const { cache, announced } = await follow(admin, { pageSize: 2, indexes });
    assert.ok(lists.length >= 3);
    assert.deepEqual(names(cache.list()), ['a', 'b', 'c', 'd', 'e']);

    const moved = await relabel('a', 'blue');
    await relabel('b', null);
    await remove('c');
    await create('f', 'blue');
    await announced('changed a', 'deleted b', 'deleted c', 'added f');
    assert.deepEqual(cache.get('a'), moved);
    assert.deepEqual(names(cache.byIndex('team', 'red')), ['d', 'e']);
    assert.deepEqual(names(cache.byIndex('team', 'blue')), ['a', 'f']);
  });

  it('holds only what its field selector matches', async () => {
    await create('other');
    const { cache, announced } = await follow(admin, { fieldSelector: 'metadata.name=mine' });
    await relabel('other', 'blue');
    await create('mine');
    await announced('added mine');
    assert.deepEqual(names(cache.list()), ['mine']);
  });

  it('is carried past changes it does not select by bookmarks, and renews its watch quietly', async () => {
    const watches = record(admin, 'watch');
    const { changes, logged } = await follow(admin, { labelSelector: 'team=blue', watchSeconds: 4 });
    const unselected = await create('a', 'red');
    await eventually(() => assert.equal(watches.length, 2));
    assert.ok(BigInt(watches[1].resourceVersion) >= BigInt(unselected.metadata.resourceVersion));
    assert.deepEqual([changes, logged], [[], []]);
  });

  it('notices a stalled link and catches up with no full list', async () => {
    const { client, relay } = await relayedClient({ pingIntervalMs: 200, pingTimeoutMs: 1000 });
    const { logged, announced } = await follow(client);
    const lists = record(client, 'list');
    relay.freeze();
    await create('a');
    await announced('added a');
    assert.match(logged[0].error, /did not answer a PING/);
    assert.deepEqual(
      lists.filter((options) => options.limit !== 1),
      [],
    );
  });

  it('lists again when the server turns out to be behind it, as after a restore of etcd', async () => {
    const { client, relay } = await relayedClient();
    const list = client.list.bind(client);
    // Restoring etcd would derail the rest of the lab, so the first list is moved into the future instead.
    client.list = async (...call) => {
      client.list = list;
      return { ...(await list(...call)), metadata: { resourceVersion: '999999999' } };
    };
    const { cache, announced } = await follow(client);
    relay.block();
    await eventually(() => assert.ok(!cache.current));
    await create('a');
    relay.unblock();
    await announced('added a');
  });

  it('serves what it knew while the API server is down, and resumes when it is back', async () => {
    await create('a');
    const { cache, announced } = await follow(admin);
    afterTest(() => start('apiserver'));
    await stop('apiserver');
    await eventually(() => assert.ok(!cache.current));
    assert.deepEqual([cache.synced, names(cache.list())], [true, ['a']]);

    await start('apiserver');
    await create('b');
    await announced('added b');
    await eventually(() => assert.ok(cache.current));
  });

  it('works out what it missed once the server has forgotten its version', async () => {
    for (const name of ['edited', 'gone', 'reborn', 'same']) await create(name);
    const { client, relay } = await relayedClient();
    const watches = record(client, 'watch');
    const { announced } = await follow(client);
    relay.block();
    await relabel('edited', 'blue');
    await remove('gone');
    await remove('reborn');
    await create('reborn');

    // A server's memory of changes begins when it starts.
    await restart('apiserver');
    const resume = async () => (await admin.watch(CONFIG_MAPS, watches[0]))[Symbol.asyncIterator]().next();
    await assert.rejects(resume, isExpired);
    relay.unblock();
    await announced('deleted gone', 'changed edited', 'deleted reborn', 'added reborn');
  });
});
