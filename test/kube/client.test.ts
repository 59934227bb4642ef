import assert from 'node:assert/strict';
import { getEventListeners, once } from 'node:events';
import { constants } from 'node:http2';
import { inspect } from 'node:util';

import { NODES } from '../../src/kube/resources.ts';
import { pauseClock } from '../support/clock.ts';
import { eventually } from '../support/eventually.ts';
import { cleanUp, clientFor, CONFIG_MAPS } from '../support/kube-client.ts';
import { inTurn, ok, scriptedServer, silence } from '../support/scripted-server.ts';

const node = { name: 'a' };
const from = { resourceVersion: '1', timeoutSeconds: 60 };

async function drain(events) {
  const all = [];
  for await (const event of await events) all.push(event);
  return all;
}

describe('KubeClient', () => {
  afterEach(cleanUp);

  describe('paths', () => {
    it('keeps names and selectors as text, under the prefix in the server URL', async () => {
      const api = await scriptedServer((call) => call.reply({ metadata: {}, items: [] }));
      const client = clientFor({ ...api.cluster, server: `${api.cluster.server}/k8s/clusters/c1/` }, {});
      await client.get(CONFIG_MAPS, { namespace: 'n', name: 'a?b#c é', subresource: 'status' });
      await client.list(NODES, { labelSelector: 'a in (b,c)&watch=1' });
      assert.equal(
        api.calls[0].headers[':path'],
        '/k8s/clusters/c1/api/v1/namespaces/n/configmaps/a%3Fb%23c%20%C3%A9/status',
      );
      assert.deepEqual(api.calls[1].query, { labelSelector: 'a in (b,c)&watch=1' });
    });

    it('sends nothing for a name that would address something else', async () => {
      const api = await scriptedServer(ok);
      const client = api.client();
      for (const name of ['', '.', '..', 'a/status', 'a%2Fb', undefined]) {
        await assert.rejects(client.delete(NODES, { name }), /is not a valid name/);
      }
      await assert.rejects(client.list(CONFIG_MAPS, { namespace: '' }), /"" is not a valid namespace/);
      assert.equal(api.calls.length, 0);
    });
  });

  describe('answers', () => {
    it('joins characters and events that arrive a byte at a time', async () => {
      const event = { type: 'ADDED', object: { metadata: { name: 'é世🚢', resourceVersion: '2' } } };
      const api = await scriptedServer(async (call) => {
        const line = `${JSON.stringify(event)}\n`;
        for (const byte of Buffer.from(call.query.watch ? line + line : line)) {
          await new Promise((resolve) => call.accept().write(Buffer.of(byte), resolve));
        }
        call.stream.end();
      });
      assert.deepEqual(await api.client().get(NODES, node), event);
      assert.deepEqual(await drain(api.client().watch(NODES, from)), [event, event]);
    });

    it('hands over each warning, unquoted', async () => {
      const warning = ['299 - "unknown field \\"a, b\\""', Buffer.from('299 - "é"').toString('latin1')];
      const api = await scriptedServer((call) => call.reply({}, { warning }));
      const warnings = [];
      await api.client({ onWarning: (text) => warnings.push(text) }).get(NODES, node);
      assert.deepEqual(warnings, ['unknown field "a, b"', 'é']);
    });

    it('quotes nothing of an answer that is not from Kubernetes, which may echo the token', async () => {
      const echo = (code) => (call) => call.accept({ ':status': code }).end(call.headers.authorization);
      const api = await scriptedServer(inTurn(echo(502), echo(200)));
      const client = clientFor(api.cluster, { token: 's3cret' });
      const get = () => client.get(NODES, node).catch((error) => error);
      const errors = [
        await get(),
        await get(),
        await drain(client.watch(NODES, from)).catch((error) => error),
      ];
      assert.deepEqual(
        errors.map((error) => error.message),
        [
          'the API server answered 502 Bad Gateway',
          'the API server answered with something other than a JSON object',
          'the watch ended in the middle of an event',
        ],
      );
      assert.doesNotMatch(inspect(errors, { depth: null }), /s3cret/);
    });

    it('does not take just any object for an empty list', async () => {
      const api = await scriptedServer(ok);
      await assert.rejects(api.client().list(NODES), /is not a list/);
    });
  });

  describe('deadlines', () => {
    for (const [stage, script] of [
      ['never starts', silence],
      ['never ends', (call) => call.accept().write('{')],
    ] as const) {
      it(`gives up on an answer that ${stage}, and frees its stream`, async () => {
        const api = await scriptedServer(inTurn(script, ok));
        const clock = pauseClock();
        const client = api.client();
        const failed = assert.rejects(client.get(NODES, node, { timeoutMs: 50 }), {
          name: 'DeadlineError',
          message: 'GET /api/v1/nodes/a did not finish within 0.05 s',
        });
        await once(api.server, 'stream');
        // By the end of a later call, whatever was sent for the first has arrived.
        await client.get(NODES, node);
        clock.advance(50);
        await failed;
        await eventually(() => assert.ok(api.calls[0].stream.closed));
      });
    }

    it('ends a watch that the server lets run past its timeout', async () => {
      const api = await scriptedServer((call) => call.accept());
      const clock = pauseClock();
      const events = await api.client().watch(NODES, { ...from, timeoutMs: 200 });
      clock.advance(60_200);
      await assert.rejects(drain(events), { name: 'DeadlineError', message: /within 60.2 s/ });
    });

    it("rejects with the signal's reason, before or during a call", async () => {
      const aborter = new AbortController();
      const api = await scriptedServer(() => aborter.abort(new Error('enough')));
      const get = () => api.client().get(NODES, node, { signal: aborter.signal });
      await assert.rejects(get(), { message: 'enough' });
      await assert.rejects(get(), { message: 'enough' });
      assert.equal(api.calls.length, 1);
    });

    it('leaves no listener on a signal that outlives its calls', async () => {
      const api = await scriptedServer(
        inTurn(
          ok,
          (call) => call.refuse(403),
          (call) => call.accept().end(),
        ),
      );
      const client = api.client();
      const { signal } = new AbortController();
      await client.get(NODES, node, { signal });
      await assert.rejects(client.watch(NODES, { ...from, signal }), { code: 403 });
      await drain(client.watch(NODES, { ...from, signal }));
      assert.deepEqual(getEventListeners(signal, 'abort'), []);
    });

    it('closes the stream when the reader leaves a watch', async () => {
      const api = await scriptedServer((call) => call.emit('ADDED', { metadata: { resourceVersion: '2' } }));
      for await (const _ of await api.client().watch(NODES, from)) break;
      await eventually(() => assert.ok(api.calls[0].stream.closed));
    });

    it('fails open watches and later calls once closed, and hangs up', async () => {
      const api = await scriptedServer((call) => call.accept());
      const client = api.client();
      const events = await client.watch(NODES, from);
      client.close();
      await assert.rejects(drain(events), /client is closed/);
      await assert.rejects(client.get(NODES, node), /client is closed/);
      await eventually(() => assert.ok(api.sessions[0].destroyed));
    });
  });

  describe('retries', () => {
    const busy = (code, seconds) => (call) => call.refuse(code, {}, { 'retry-after': seconds });
    const create = (api, options) => api.client().create(NODES, { metadata: node }, options);

    it('waits as long as Retry-After asks, and sends the same body again', async () => {
      const echo = async (call) => call.reply(JSON.parse(await call.body()));
      const api = await scriptedServer(inTurn(busy(429, '1'), busy(503, '0'), echo));
      assert.deepEqual(await create(api), { apiVersion: 'v1', kind: 'Node', metadata: node });
      assert.ok(api.calls[1].at - api.calls[0].at >= 999);
    });

    it("returns the server's refusal at once if the wait would pass the deadline", async () => {
      const api = await scriptedServer(busy(429, '60'));
      await assert.rejects(create(api), { code: 429, retryAfterMs: 60_000 });
    });

    it('can be aborted while it waits', async () => {
      const api = await scriptedServer(busy(429, '25'));
      await assert.rejects(create(api, { signal: AbortSignal.timeout(100) }), { name: 'TimeoutError' });
    });

    it('stops after ten retries', async () => {
      const api = await scriptedServer(busy(429, '0'));
      await assert.rejects(create(api), { code: 429 });
      assert.equal(api.calls.length, 11);
    });

    it('repeats neither a server error without Retry-After nor a client error with it', async () => {
      const api = await scriptedServer(inTurn((call) => call.refuse(500), busy(403, '0'), ok));
      await assert.rejects(create(api), { code: 500 });
      await assert.rejects(create(api), { code: 403 });
    });

    it('repeats a write whose stream was refused', async () => {
      const api = await scriptedServer(
        inTurn((call) => call.stream.close(constants.NGHTTP2_REFUSED_STREAM), ok),
      );
      assert.deepEqual(await create(api), { ok: true });
    });

    for (const code of ['NGHTTP2_NO_ERROR', 'NGHTTP2_INTERNAL_ERROR']) {
      it(`repeats a write that a GOAWAY with ${code} left out, on a new connection`, async () => {
        const api = await scriptedServer(
          inTurn(ok, (call) => call.stream.session.goaway(constants[code], 1), ok),
        );
        const client = api.client();
        await client.get(NODES, node);
        assert.deepEqual(await client.create(NODES, {}), { ok: true });
        assert.equal(api.sessions.length, 2);
      });
    }

    it('lets a write that a GOAWAY covers finish, while new calls go elsewhere', async () => {
      const api = await scriptedServer(inTurn(silence, ok));
      const client = api.client();
      const write = client.create(NODES, {});
      await once(api.server, 'stream');
      api.sessions[0].goaway(constants.NGHTTP2_NO_ERROR, 1);
      await client.get(NODES, node);
      api.calls[0].reply({ first: true });
      assert.deepEqual(await write, { first: true });
      assert.equal(api.sessions.length, 2);
    });

    for (const [fault, script] of [
      ['the connection drops before the answer', (_call, api) => api.dropConnections()],
      [
        'the connection drops during the answer',
        (call, api) => call.accept().write('{', () => setImmediate(() => api.dropConnections())),
      ],
      ['the stream is reset', (call) => call.stream.close(constants.NGHTTP2_INTERNAL_ERROR)],
      ['a GOAWAY reports an error', (call) => call.stream.session.goaway(constants.NGHTTP2_INTERNAL_ERROR)],
    ] as const) {
      it(`repeats a read, but never a write, when ${fault}`, async () => {
        const api = await scriptedServer((call, count) => (count < 3 ? script(call, api) : ok(call)));
        await assert.rejects(create(api), { name: 'LinkError', failure: 'lost' });
        assert.deepEqual(await api.client().get(NODES, node), { ok: true });
        assert.deepEqual(
          api.calls.map((call) => call.headers[':method']),
          ['POST', 'GET', 'GET'],
        );
      });
    }
  });
});
