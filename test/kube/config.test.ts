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

  const load = (config) => loadKubeConfig(join(scratchDirectory({ config }), 'config'));

  it('passes over broken entries that the current context does not use', () => {
    const config = load(
      kubeconfig('a', '{ as-groups: [mine] }')
        .replace('contexts: [', 'contexts: [{ name: old, context: {} }, ')
        .replace('clusters: [', 'clusters: [{ name: old, cluster: {} }, null, ')
        .replace('users: [', 'users: [{ user: { as-groups: [theirs] } }, '),
    );
    assert.equal(config.getCurrentCluster().server, 'https://a.invalid');
    assert.deepEqual(config.getCurrentUser().impersonateGroups, ['mine']);
  });

  it('does not replace a broken cluster with its namesake in a later file', () => {
    const root = scratchDirectory({ a: 'clusters: [{ name: shared, cluster: {} }]', b: kubeconfig('b') });
    process.env.KUBECONFIG = `${join(root, 'a')}:${join(root, 'b')}`;
    assert.throws(() => loadKubeConfig(), /cluster shared has no server/);
  });

  // The expected values from here on are what `kubectl config view --raw` 1.34 prints.
  it('reads the booleans of YAML 1.1', () => {
    const skips = (word) =>
      load(
        kubeconfig('a').replace('server:', `insecure-skip-tls-verify: ${word}, server:`),
      ).getCurrentCluster().skipTLSVerify;
    assert.deepEqual(['yes', 'On', 'Y', 'true'].map(skips), [true, true, true, true]);
    assert.deepEqual(['no', 'OFF', 'n', 'false'].map(skips), [false, false, false, false]);
  });

  it("keeps as text what only looks like that version's dates and numbers", () => {
    for (const token of ['2020-01-01', '1:30', 'e3']) {
      assert.equal(load(kubeconfig('a', `{ token: ${token} }`)).getCurrentUser().token, token);
    }
  });

  it('takes the last of duplicate keys', () => {
    assert.equal(load(kubeconfig('a', '{ token: one, token: two }')).getCurrentUser().token, 'two');
  });

  it('ignores token-file, which is no field of a kubeconfig', () => {
    assert.equal(load(kubeconfig('a', '{ token-file: gone }')).getCurrentUser().token, undefined);
  });

  for (const [content, fault] of [
    ['users:\n- user:\n    token: s3cret: x\n', 'invalid YAML at line 3'],
    ['s3cret', 'it is not a YAML mapping'],
    ['', 'current-context is not set'],
    ['current-context: a', 'there is no context named a'],
    [kubeconfig('a').replace('cluster: shared,', ''), 'context a has no cluster'],
    [kubeconfig('a').replace('server:', 'sever:'), 'cluster shared has no server'],
    [kubeconfig('a', '{ token: 12345 }'), 'token of user shared is not a string: put it in quotes'],
    [kubeconfig('a', '{ as: no }'), 'as of user shared is not a string: put it in quotes'],
    [kubeconfig('a').replace('cluster: shared', 'cluster: x'), 'there is no cluster named x'],
    [kubeconfig('a').replace('user: shared', 'user: x'), 'there is no user named x'],
  ]) {
    it(`names the file, and quotes none of it, when ${fault}`, () => {
      const file = join(scratchDirectory({ broken: content }), 'broken');
      assert.throws(() => loadKubeConfig(file), { message: `kubeconfig ${file}: ${fault}` });
    });
  }
});
