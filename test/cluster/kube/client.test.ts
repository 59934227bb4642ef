import assert from 'node:assert/strict';
import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

import { KubeClient } from '../../../src/kube/client.ts';
import { loadKubeConfig } from '../../../src/kube/config.ts';
import { isConflict, isNotFound } from '../../../src/kube/errors.ts';
import { NODES } from '../../../src/kube/resources.ts';
import { eventually } from '../../support/eventually.ts';
import { afterTest, cleanUp, clientFor, CONFIG_MAPS, pluginIssuing } from '../../support/kube-client.ts';
import { labEntries, newNamespace } from '../../support/lab-client.ts';
import { kubectl, kubectlJson } from '../../support/lab.ts';
import { scratchDirectory } from '../../support/scratch.ts';

const resource = (group, plural, kind) => ({ group, version: 'v1', plural, kind });
const CRDS = resource('apiextensions.k8s.io', 'customresourcedefinitions', 'CustomResourceDefinition');
const REVIEWS = resource('authentication.k8s.io', 'selfsubjectreviews', 'SelfSubjectReview');
const WIDGETS = resource('test.berth.dev', 'widgets', 'Widget');

const whoIs = async (client) => (await client.create(REVIEWS, {})).status.userInfo;

describe('KubeClient on a real API server', () => {
  const warnings = [];
  let client, namespace, cluster, admin;
  const createMap = (name, fields) =>
    client.create(CONFIG_MAPS, { metadata: { name, namespace }, ...fields });
  const token = async (...flags) =>
    (await kubectl('create', 'token', 'robot', '-n', namespace, ...flags)).trim();

  before(async () => {
    ({ cluster, admin } = await labEntries());
    client = new KubeClient(loadKubeConfig(), { onWarning: (text) => warnings.push(text) });
    namespace = await newNamespace();
    await kubectl('create', 'serviceaccount', 'robot', '-n', namespace);
  });
  afterEach(cleanUp);
  after(async () => {
    await client.delete(resource('', 'namespaces', 'Namespace'), { name: namespace });
    client.close();
  });

  it('creates, replaces, patches in each style and deletes', async () => {
    const target = { name: 'life', namespace };
    const created = await createMap('life', { data: { drop: 'me' } });
    await client.replace(CONFIG_MAPS, { ...created, data: { ...created.data, put: '世🚢' } });
    for (const patch of [
      { type: 'merge', body: { data: { merge: '1', drop: null } } },
      { type: 'strategic', body: { data: { strategic: '2' } } },
      { type: 'json', body: [{ op: 'add', path: '/data/json', value: '3' }] },
      {
        type: 'apply',
        fieldManager: 'test',
        force: true,
        body: { apiVersion: 'v1', kind: 'ConfigMap', data: { merge: '4' } },
      },
    ]) {
      await client.patch(CONFIG_MAPS, target, patch);
    }
    const stored = await kubectlJson('get', 'configmap/life', '-n', namespace, '--show-managed-fields');
    assert.deepEqual(stored.data, { put: '世🚢', merge: '4', strategic: '2', json: '3' });
    assert.deepEqual(await client.get(CONFIG_MAPS, target), stored);

    await client.delete(CONFIG_MAPS, target);
    await assert.rejects(client.get(CONFIG_MAPS, target), (error) => {
      assert.deepEqual(
        [error.code, error.reason, error.message],
        [404, 'NotFound', 'configmaps "life" not found'],
      );
      return isNotFound(error);
    });
  });

  it('tells a stale write from a name that is taken', async () => {
    const target = { name: 'contested', namespace };
    const stale = await createMap('contested');
    const { resourceVersion } = stale.metadata;
    await client.replace(CONFIG_MAPS, { ...stale, data: { a: '1' } });
    await assert.rejects(client.replace(CONFIG_MAPS, stale), isConflict);
    await assert.rejects(
      client.patch(CONFIG_MAPS, target, { type: 'merge', body: { metadata: { resourceVersion } } }),
      isConflict,
    );
    await assert.rejects(
      client.delete(CONFIG_MAPS, target, { preconditions: { resourceVersion } }),
      isConflict,
    );
    await assert.rejects(
      createMap('contested'),
      (error) => error.reason === 'AlreadyExists' && !isConflict(error),
    );
  });

  it('writes a subresource of a cluster-scoped object', async () => {
    const name = namespace;
    await client.create(NODES, { metadata: { name } });
    afterTest(() => client.delete(NODES, { name }));
    const body = { status: { capacity: { 'berth.dev/test': '2' } } };
    await client.patch(NODES, { name, subresource: 'status' }, { type: 'merge', body });
    assert.deepEqual((await kubectlJson('get', 'node', name)).status.capacity, body.status.capacity);
  });

  it('keeps fields that no model knows, or that client-node renames, through a read and a replace', async () => {
    const name = 'widgets.test.berth.dev';
    const openAPIV3Schema = {
      type: 'object',
      'x-kubernetes-preserve-unknown-fields': true,
      properties: { size: { type: 'string', enum: ['s', 'l'], default: 's' } },
    };
    const versions = [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema } }];
    const names = { plural: 'widgets', kind: 'Widget' };
    await client.create(CRDS, {
      metadata: { name },
      spec: { group: WIDGETS.group, scope: 'Cluster', names, versions },
    });
    afterTest(() => kubectl('delete', 'crd', name));
    await eventually(async () => client.replace(CRDS, await client.get(CRDS, { name })));
    assert.deepEqual((await kubectlJson('get', 'crd', name)).spec.versions, versions);

    await eventually(() => client.create(WIDGETS, { metadata: { name: 'a' }, novel: [{ at: 1 }] }));
    await client.replace(WIDGETS, { ...(await client.list(WIDGETS)).items[0], size: 'l' });
    const { novel, size } = await kubectlJson('get', name, 'a');
    assert.deepEqual({ novel, size }, { novel: [{ at: 1 }], size: 'l' });
  });

  it('addresses an object whose name needs escaping', async () => {
    const roles = resource('rbac.authorization.k8s.io', 'roles', 'Role');
    const metadata = { name: 'a:b c?d#é+&', namespace };
    await client.create(roles, { metadata });
    assert.equal((await client.get(roles, metadata)).metadata.name, metadata.name);
  });

  it('lists in pages, giving each object the type that a get would', async () => {
    const labels = { paged: 'yes' };
    for (const name of ['p1', 'p2', 'p3'])
      await client.create(CONFIG_MAPS, { metadata: { name, namespace, labels } });
    const options = { namespace, labelSelector: 'paged=yes', limit: 2 };
    const first = await client.list(CONFIG_MAPS, options);
    const second = await client.list(CONFIG_MAPS, { ...options, continue: first.metadata.continue });
    assert.deepEqual(
      [first, second].map((page) => page.items.map((item) => item.metadata.name)),
      [['p1', 'p2'], ['p3']],
    );
    assert.deepEqual(second.items[0], await client.get(CONFIG_MAPS, { name: 'p3', namespace }));
  });

  it('carries a burst of large writes', async () => {
    const data = { text: '世'.repeat(250_000) };
    const written = await Promise.all(
      Array.from({ length: 20 }, (_, i) => createMap(`large-${i}`, { data })),
    );
    assert.ok(written.every((map) => map.data.text === data.text));
  });

  it("hands over the server's warnings", async () => {
    await createMap('typo', { dätta: {} });
    assert.ok(warnings.includes('unknown field "dätta"'), warnings.join());
  });

  it('still gets an answer with more watches open than one connection may carry', async () => {
    const aborter = new AbortController();
    afterTest(() => aborter.abort());
    const { resourceVersion } = (await createMap('watched')).metadata;
    const options = { namespace, resourceVersion, timeoutSeconds: 60, signal: aborter.signal };
    await Promise.all(Array.from({ length: 260 }, () => client.watch(CONFIG_MAPS, options)));
    assert.equal((await client.get(CONFIG_MAPS, { name: 'watched', namespace })).metadata.name, 'watched');
  });

  it("presents a service account's new token as soon as the file is replaced", async () => {
    const tokens = [await token(), await token()];
    const directory = scratchDirectory({ token: tokens[0] });
    const robot = clientFor(cluster, { tokenFile: join(directory, 'token') });
    const presented = async () => (await whoIs(robot)).extra['authentication.kubernetes.io/credential-id'][0];
    const idOf = (jwt) => `JTI=${JSON.parse(Buffer.from(jwt.split('.')[1], 'base64url').toString()).jti}`;
    assert.equal(await presented(), idOf(tokens[0]));
    writeFileSync(join(directory, 'next'), tokens[1]);
    renameSync(join(directory, 'next'), join(directory, 'token'));
    assert.equal(await presented(), idOf(tokens[1]));
  });

  it('asks a plugin again when the server rejects its token', async () => {
    const plugin = pluginIssuing({ token: await token('--audience=elsewhere') }, { token: await token() });
    const { username } = await whoIs(clientFor(cluster, { exec: plugin.exec }));
    assert.equal(username, `system:serviceaccount:${namespace}:robot`);
    assert.equal(plugin.runs().length, 2);
  });

  it('acts as whoever the kubeconfig says to impersonate', async () => {
    const extra = { 'berth.dev/reason': ['a', 'b'] };
    const user = { ...admin, as: 'someone', 'as-uid': '7', 'as-groups': ['x', 'y'], 'as-user-extra': extra };
    assert.deepEqual(await whoIs(clientFor(cluster, user)), {
      username: 'someone',
      uid: '7',
      groups: ['x', 'y', 'system:authenticated'],
      extra,
    });
  });
});
