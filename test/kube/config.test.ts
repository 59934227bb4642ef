import assert from 'node:assert/strict';
import { join } from 'node:path';

import { loadKubeConfig } from '../../src/kube/config.ts';
import { scratchDirectory } from '../support/scratch.ts';

const kubeconfig = (name, user = '{}') => `
current-context: ${name}
contexts: [{ name: ${name}, context: { cluster: shared, user: shared } }]
clusters: [{ name: shared, cluster: { server: "https://${name}.invalid", certificate-authority: ca.crt } }]
users: [{ name: shared, user: ${user} }]
`;

describe('loadKubeConfig', () => {
  const names = ['HOME', 'KUBECONFIG', 'KUBERNETES_SERVICE_HOST', 'KUBERNETES_SERVICE_PORT'];
  const original = { ...process.env };
  const server = (path) => loadKubeConfig(path).getCurrentCluster().server;

  beforeEach(() => {
    for (const name of names) delete process.env[name];
    process.env.HOME = scratchDirectory();
  });
  afterEach(() => {
    for (const name of names) delete process.env[name];
    Object.assign(process.env, original);
  });

  it('finds nothing, rather than localhost, when nothing is configured', () => {
    assert.equal(loadKubeConfig(), undefined);
  });

  it('prefers a given path, then $KUBECONFIG, then the service account, then the home directory', () => {
    const root = scratchDirectory({
      '.kube/config': kubeconfig('home'),
      a: kubeconfig('a'),
      b: kubeconfig('b'),
    });
    process.env.HOME = root;
    assert.equal(server(), 'https://home.invalid');
    Object.assign(process.env, { KUBERNETES_SERVICE_HOST: '::1', KUBERNETES_SERVICE_PORT: '6443' });
    assert.equal(server(), 'https://[::1]:6443');
    process.env.KUBECONFIG = join(root, 'a');
    assert.equal(server(), 'https://a.invalid');
    assert.equal(server(join(root, 'b')), 'https://b.invalid');
  });

  it('merges a list as kubectl does: the first definition wins, and missing or empty files are passed over', () => {
    const root = scratchDirectory({
      empty: '',
      pick: 'current-context: b',
      a: kubeconfig('a'),
      b: kubeconfig('b'),
    });
    process.env.KUBECONFIG = ['gone', 'empty', 'pick', 'a', 'b'].map((file) => join(root, file)).join(':');
    assert.equal(loadKubeConfig().getCurrentContext(), 'b');
    assert.equal(server(), 'https://a.invalid');
  });

  it('does not fall back to another cluster when no listed file exists', () => {
    process.env.HOME = scratchDirectory({ '.kube/config': kubeconfig('home') });
    process.env.KUBECONFIG = join(process.env.HOME, 'typo');
    assert.throws(() => loadKubeConfig(), /kubeconfig .*typo: ENOENT/);
  });

  it('takes relative paths from the file that holds them', () => {
    const root = scratchDirectory({ a: kubeconfig('a', '{ tokenFile: token, exec: { command: ./login } }') });
    const config = loadKubeConfig(join(root, 'a'));
    assert.equal(config.getCurrentCluster().caFile, join(root, 'ca.crt'));
    assert.equal(config.getCurrentUser().tokenFile, join(root, 'token'));
    assert.equal(config.getCurrentUser().exec.command, join(root, 'login'));
  });

  for (const [content, fault] of [
    ['users:\n- user:\n    token: s3cret: x\n', 'invalid YAML at line 3'],
    ['s3cret', 'it is not a YAML mapping'],
    ['', 'current-context is not set'],
    ['current-context: a', 'there is no context named a'],
    ['clusters: [{ name: a, cluster: {} }]', 'clusters[0].cluster.server is missing'],
    [kubeconfig('a').replace('cluster: shared', 'cluster: x'), 'there is no cluster named x'],
    [kubeconfig('a').replace('user: shared', 'user: x'), 'there is no user named x'],
  ]) {
    it(`names the file, and quotes none of it, when ${fault}`, () => {
      const file = join(scratchDirectory({ broken: content }), 'broken');
      assert.throws(() => loadKubeConfig(file), { message: `kubeconfig ${file}: ${fault}` });
    });
  }
});
