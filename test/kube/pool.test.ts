import assert from 'node:assert/strict';
import { once } from 'node:events';

import { NODES } from '../../src/kube/resources.ts';
import { pauseClock } from '../support/clock.ts';
import { afterTest, cleanUp, clientFor } from '../support/kube-client.ts';
import { startRelay } from '../support/relay.ts';
import { ok, scriptedServer } from '../support/scripted-server.ts';

const node = { name: 'a' };
const from = { resourceVersion: '1', timeoutSeconds: 60 };
const quickPings = { pingIntervalMs: 1, pingTimeoutMs: 15_000 };
const holdWatches = (call) => (call.query.watch ? call.accept() : ok(call));
const nextEvent = (events) => events[Symbol.asyncIterator]().next();
const object = { metadata: { resourceVersion: '2' } };

describe('connections', () => {
  afterEach(cleanUp);

  it('carries concurrent calls on one connection', async () => {
    const api = await scriptedServer(ok);
    const client = api.client();
    await Promise.all(Array.from({ length: 50 }, () => client.get(NODES, node)));
    assert.equal(api.sessions.length, 1);
  });

  it('opens another when watches hold every stream that the server allows', async () => {
    const api = await scriptedServer(holdWatches, { settings: { maxConcurrentStreams: 2 } });
    const client = api.client();
    await Promise.all(Array.from({ length: 4 }, () => client.watch(NODES, from)));
    assert.deepEqual(await client.get(NODES, node), { ok: true });
    assert.equal(api.sessions.length, 3);
  });

  it('does not spin on a server that allows no streams', async () => {
    const api = await scriptedServer(ok, { settings: { maxConcurrentStreams: 0 } });
    await assert.rejects(api.client().get(NODES, node, { timeoutMs: 250 }));
    assert.ok(api.sessions.length <= 4, `${api.sessions.length} connections`);
  });

  it('closes an idle connection, and opens one again when needed', async () => {
    const api = await scriptedServer(ok);
    const client = api.client(quickPings);
    await client.get(NODES, node);
    await once(api.sessions[0], 'close');
    assert.deepEqual(await client.create(NODES, {}), { ok: true });
  });

  it('keeps a quiet watch while PINGs are answered, even if this process stalls', async () => {
    const api = await scriptedServer(holdWatches);
    const realTimeout = setTimeout;
    const clock = pauseClock();
    const events = await api.client(quickPings).watch(NODES, from);
    const nextPing = () => clock.advanceUntil(once(api.sessions[0], 'ping'), 1);
    await nextPing();
    await nextPing();
    // The process stalls with the answer unread, and wakes to a timer that is overdue.
    const woken = new Promise((resolve) =>
      realTimeout(() => resolve(clock.advance(quickPings.pingTimeoutMs)), 1),
    );
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5);
    await woken;
    await nextPing();
    api.calls[0].emit('ADDED', object);
    assert.deepEqual((await nextEvent(events)).value.object, object);
  });

  for (const draining of [false, true]) {
    it(`gives up on a stalled link${draining ? ' that had a GOAWAY' : ''}, and connects afresh`, async () => {
      const api = await scriptedServer(holdWatches);
      const clock = pauseClock();
      const relay = await startRelay(api.cluster.server);
      afterTest(() => relay.close());
      const client = clientFor({ ...api.cluster, server: `https://127.0.0.1:${relay.port}` }, {}, quickPings);
      const events = (await client.watch(NODES, from))[Symbol.asyncIterator]();
      if (draining) api.sessions[0].goaway(0, 1);
      api.calls[0].emit('ADDED', object);
      await events.next();
      relay.freeze();
      await assert.rejects(clock.advanceUntil(events.next(), 1000), /did not answer a PING/);
      assert.deepEqual(await client.get(NODES, node), { ok: true });
    });
  }

  it('fails at once, naming the server, when nothing listens there', async () => {
    const api = await scriptedServer(ok);
    await new Promise((resolve) => api.server.close(resolve));
    await assert.rejects(api.client().get(NODES, node), {
      failure: 'unreachable',
      message: new RegExp(`^cannot reach the API server at ${api.cluster.server}: .*ECONNREFUSED`),
    });
  });
});
