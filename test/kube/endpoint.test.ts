import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer as createHttpServer } from 'node:http';
import { connect, createServer as createTcpServer } from 'node:net';
import { createServer as createTlsServer } from 'node:tls';

import { NODES } from '../../src/kube/resources.ts';
import { selfSigned } from '../support/certificates.ts';
import { eventually } from '../support/eventually.ts';
import { afterTest, base64, cleanUp, clientFor } from '../support/kube-client.ts';
import { ok, scriptedServer, serverCertificate } from '../support/scripted-server.ts';

const get = (cluster, options) => clientFor(cluster, {}).get(NODES, { name: 'a' }, options);

async function listen(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  afterTest(() => server.close());
  return `127.0.0.1:${server.address().port}`;
}

describe('reaching the server', () => {
  afterEach(cleanUp);

  it('connects to an IPv6 address', async () => {
    const api = await scriptedServer(ok, { host: '::1' });
    assert.deepEqual(await get(api.cluster), { ok: true });
    assert.equal(api.calls[0].headers[':authority'], `[::1]:${api.port}`);
  });

  it('holds the certificate against tls-server-name, or else the host', async () => {
    const api = await scriptedServer(ok, selfSigned('kubernetes.invalid'));
    await assert.rejects(get(api.cluster), /does not match/);
    await assert.rejects(get({ ...api.cluster, 'tls-server-name': 'other.invalid' }), /does not match/);
    await get({ ...api.cluster, 'tls-server-name': 'kubernetes.invalid' });
    assert.deepEqual(
      api.calls.map((call) => call.serverName),
      ['kubernetes.invalid'],
    );
  });

  it('sends nothing to an untrusted server unless told to skip the check', async () => {
    const { cluster, calls } = await scriptedServer(ok);
    await assert.rejects(get({ server: cluster.server }), /self.signed/);
    assert.equal(calls.length, 0);
    assert.deepEqual(await get({ server: cluster.server, 'insecure-skip-tls-verify': true }), { ok: true });
  });

  it('says so when the server lacks HTTP/2', async () => {
    const address = await listen(
      createTlsServer(serverCertificate, (socket) => socket.on('error', () => {})),
    );
    const cluster = {
      server: `https://${address}`,
      'certificate-authority-data': base64(serverCertificate.cert),
    };
    await assert.rejects(get(cluster), /does not offer HTTP\/2/);
  });

  it('keeps its deadline when the handshake hangs, and hangs up when closed', async () => {
    const sockets = [];
    const address = await listen(createTcpServer((socket) => sockets.push(socket.resume())));
    const client = clientFor({ server: `https://${address}` }, {}, { timeoutMs: 50 });
    await assert.rejects(client.get(NODES, { name: 'a' }), { name: 'DeadlineError' });
    client.close();
    await eventually(() => assert.ok(sockets[0].destroyed));
  });

  it('tunnels through proxy-url with its login, which no error repeats', async () => {
    const api = await scriptedServer(ok);
    const tunnels = [];
    const proxy = createHttpServer().on('connect', (request, near) => {
      if (request.headers['proxy-authorization'] !== `Basic ${base64('me:p@ss')}`) {
        return near.end('HTTP/1.1 407 Proxy Authentication Required\r\n\r\n');
      }
      tunnels.push(request.url);
      const far = connect(api.port, '127.0.0.1').on('error', () => near.destroy());
      near.write('HTTP/1.1 200 OK\r\n\r\n');
      return near
        .on('error', () => far.destroy())
        .pipe(far)
        .pipe(near);
    });
    const address = await listen(proxy);
    assert.deepEqual(await get({ ...api.cluster, 'proxy-url': `http://me:p%40ss@${address}` }), { ok: true });
    assert.deepEqual(tunnels, [`127.0.0.1:${api.port}`]);
    await assert.rejects(get({ ...api.cluster, 'proxy-url': `http://me:wrong@${address}` }), {
      message: `cannot reach the API server at ${api.cluster.server}: the proxy http://${address} answered 407`,
    });
  });

  for (const [fields, fault] of [
    [{ server: 'http://api.invalid' }, 'server must be an https URL'],
    [{ server: 'not a URL' }, 'server must be an https URL'],
    [{ 'proxy-url': 'socks5://me:pass@proxy.invalid' }, 'proxy-url must be an http or https URL'],
    [
      { 'insecure-skip-tls-verify': true, 'certificate-authority': 'ca.crt' },
      'insecure-skip-tls-verify and a certificate-authority cannot both be set',
    ],
  ] as const) {
    it(`refuses ${JSON.stringify(fields)} by name`, () => {
      assert.throws(() => clientFor({ server: 'https://api.invalid', ...fields }, {}), {
        message: `kubeconfig context test: ${fault}`,
      });
    });
  }
});
