import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

import { NODES } from '../../src/kube/resources.ts';
import { selfSigned } from '../support/certificates.ts';
import { pauseClock } from '../support/clock.ts';
import { eventually } from '../support/eventually.ts';
import { cleanUp, clientFor, pluginIssuing } from '../support/kube-client.ts';
import { scratchDirectory } from '../support/scratch.ts';
import { ok, scriptedServer, serverCertificate } from '../support/scripted-server.ts';

const get = (client) => client.get(NODES, { name: 'a' });
const tokensSeen = (api) => api.calls.map((call) => call.headers.authorization.replace('Bearer ', ''));
const fileWith = (content) => join(scratchDirectory({ file: content }), 'file');
const PAST = '2000-01-01T00:00:00Z';
const FUTURE = '2999-01-01T00:00:00Z';

describe('credentials', () => {
  const [first, second] = [selfSigned('first'), selfSigned('second')];
  afterEach(cleanUp);

  it('follows a token file, and keeps the last token while the file is empty or gone', async () => {
    const api = await scriptedServer(ok);
    const tokenFile = fileWith('one\n');
    const client = clientFor(api.cluster, { tokenFile });
    await get(client);
    for (const change of [
      () => writeFileSync(tokenFile, 'two'),
      () => writeFileSync(tokenFile, ''),
      () => rmSync(tokenFile),
    ] as const) {
      change();
      await get(client);
    }
    assert.deepEqual(tokensSeen(api), ['one', 'two', 'two', 'two']);
    assert.equal(api.sessions.length, 1);
  });

  it('does not call anonymously when the token is unreadable or malformed', async () => {
    const api = await scriptedServer(ok);
    await assert.rejects(get(clientFor(api.cluster, { tokenFile: 'gone' })), /cannot read credentials.*gone/);
    await assert.rejects(get(clientFor(api.cluster, { token: 's3\ncret' })), {
      message: 'the bearer token is not one line of ASCII',
    });
    assert.equal(api.calls.length, 0);
  });

  it('does not present a rejected token twice', async () => {
    const api = await scriptedServer((call) => call.refuse(401));
    await assert.rejects(get(clientFor(api.cluster, { token: 'one' })), { code: 401 });
    assert.equal(api.calls.length, 1);
  });

  it('moves to a new connection once both halves of a new certificate are there, and lets a watch finish', async () => {
    const api = await scriptedServer((call) => (call.query.watch ? call.accept() : ok(call)));
    const [cert, key] = [fileWith(first.cert), fileWith(first.key)];
    const client = clientFor(api.cluster, { 'client-certificate': cert, 'client-key': key });
    const events = await client.watch(NODES, { resourceVersion: '1', timeoutSeconds: 60 });
    writeFileSync(cert, second.cert);
    await get(client);
    writeFileSync(key, second.key);
    await get(client);
    assert.deepEqual(
      api.calls.map((call) => call.clientName),
      ['first', 'first', 'second'],
    );

    api.calls[0].stream.end();
    assert.equal((await events[Symbol.asyncIterator]().next()).done, true);
    await eventually(() =>
      assert.deepEqual(
        api.sessions.map((session) => session.destroyed),
        [true, false],
      ),
    );
  });

  it('checks the server again when the authority changes', async () => {
    const api = await scriptedServer(ok);
    const ca = fileWith(serverCertificate.cert);
    const client = clientFor({ server: api.cluster.server, 'certificate-authority': ca }, {});
    await get(client);
    writeFileSync(ca, first.cert);
    await assert.rejects(get(client), /self.signed/);
    writeFileSync(ca, first.cert + serverCertificate.cert);
    assert.deepEqual(await get(client), { ok: true });
  });

  for (const [user, fault] of [
    [{ 'auth-provider': { name: 'oidc' } }, /auth-provider oidc is not supported/],
    [{ username: 'a', password: 'b' }, /username and password are not supported/],
    [{ exec: { ...pluginIssuing().exec, interactiveMode: 'Always' } }, /interactiveMode: Always/],
    [{ exec: {} }, /exec needs a command/],
  ] as const) {
    it(`refuses by name: ${fault.source}`, () => {
      assert.throws(() => clientFor({ server: 'https://api.invalid' }, user), fault);
    });
  }

  describe('from a plugin', () => {
    const shell = (script, ...args) => ({ exec: { ...pluginIssuing().exec, args: ['-c', script, ...args] } });

    it('runs it once for many calls, and again when the token has expired', async () => {
      const api = await scriptedServer(ok);
      const plugin = pluginIssuing(
        { token: 'one', expirationTimestamp: PAST },
        { token: 'two', expirationTimestamp: FUTURE },
      );
      const client = clientFor(api.cluster, { exec: plugin.exec });
      await Promise.all([get(client), get(client), get(client)]);
      await get(client);
      await get(client);
      assert.deepEqual(tokensSeen(api), ['one', 'one', 'one', 'two', 'two']);
      assert.equal(plugin.runs().length, 2);
    });

    it('replaces a rejected token once, however many calls saw it rejected', async () => {
      const api = await scriptedServer((call) =>
        call.headers.authorization === 'Bearer two' ? ok(call) : call.refuse(401),
      );
      const plugin = pluginIssuing({ token: 'one' }, { token: 'two' });
      const client = clientFor(api.cluster, { exec: plugin.exec });
      await Promise.all(Array.from({ length: 10 }, () => client.create(NODES, {})));
      assert.equal(plugin.runs().length, 2);
    });

    it('reports a 401 when the replacement is rejected too', async () => {
      const api = await scriptedServer((call) => call.refuse(401));
      const { exec } = pluginIssuing({ token: 'one' }, { token: 'two' }, { token: 'three' });
      await assert.rejects(get(clientFor(api.cluster, { exec })), { code: 401 });
      assert.deepEqual(tokensSeen(api), ['one', 'two']);
    });

    it('presents each certificate that it issues', async () => {
      const api = await scriptedServer(ok);
      const issue = ({ cert, key }) => ({
        clientCertificateData: cert,
        clientKeyData: key,
        expirationTimestamp: PAST,
      });
      const client = clientFor(api.cluster, { exec: pluginIssuing(issue(first), issue(second)).exec });
      await get(client);
      await get(client);
      assert.deepEqual(
        api.calls.map((call) => call.clientName),
        ['first', 'second'],
      );
    });

    it('describes the cluster to a plugin that asks', async () => {
      const api = await scriptedServer(ok);
      const plugin = pluginIssuing({ token: 'one' });
      await get(clientFor(api.cluster, { exec: plugin.exec }));
      await get(clientFor(api.cluster, { exec: { ...plugin.exec, provideClusterInfo: true } }));
      const told = (spec) => ({
        apiVersion: 'client.authentication.k8s.io/v1',
        kind: 'ExecCredential',
        spec,
      });
      assert.deepEqual(plugin.runs(), [
        told({ interactive: false }),
        told({ interactive: false, cluster: { ...api.cluster, 'insecure-skip-tls-verify': false } }),
      ]);
    });

    for (const [when, end, fault] of [
      ['at the deadline', (_client, clock) => clock.advance(30_000), /did not finish within 30 s/],
      ['when the client closes', (client) => client.close(), /client is closed/],
    ] as const) {
      it(`kills a hanging plugin and its children ${when}`, async () => {
        const api = await scriptedServer(ok);
        const file = fileWith('');
        const user = shell('trap "" TERM; sleep 60 & echo $$,$! >"$0"; wait', file);
        const clock = pauseClock();
        const client = clientFor(api.cluster, user);
        const failed = assert.rejects(get(client), fault);
        await eventually(() => assert.match(readFileSync(file, 'utf8'), /\n/));
        const pids = readFileSync(file, 'utf8').trim();
        const alive = () =>
          spawnSync('ps', ['-o', 'state=', '-p', pids]).stdout.toString().replace(/Z|\s/g, '');
        end(client, clock);
        await failed;
        await eventually(() => assert.equal(alive(), ''));
      });
    }

    for (const [user, message] of [
      [shell('echo s3cret; exit 3'), 'credential plugin sh: ended with status 3'],
      [
        shell('echo s3cret'),
        'credential plugin sh: did not print an ExecCredential with a token, or a certificate and its key',
      ],
      [shell('yes s3cret 2>&-'), 'credential plugin sh: printed too much to be a credential'],
      [
        { exec: pluginIssuing({ token: 's3cret', expirationTimestamp: 'soon' }).exec },
        'credential plugin sh: printed an expirationTimestamp that is not a time',
      ],
      [
        { exec: { ...pluginIssuing().exec, command: 'berth-no-such-plugin', installHint: 'Install it.' } },
        'credential plugin berth-no-such-plugin: not found. Install it.',
      ],
    ] as const) {
      it(`reports, without its output: ${message}`, async () => {
        const api = await scriptedServer(ok);
        await assert.rejects(get(clientFor(api.cluster, user)), { message });
      });
    }
  });
});
