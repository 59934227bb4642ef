import { randomUUID } from 'node:crypto';

import { labClient } from '../../scripts/lab/client.ts';
import { NAMESPACES } from '../../src/kube/resources.ts';
import { afterTest, clientFor } from './kube-client.ts';
import { kubectlJson } from './lab.ts';
import { startRelay } from './relay.ts';

let config;

/** The lab's kubeconfig `cluster` entry, and its administrator's `user` entry. */
export async function labEntries() {
  config ??= await kubectlJson('config', 'view', '--minify', '--flatten');
  const { clusters, users } = structuredClone(config);
  return { cluster: clusters[0].cluster, admin: users[0].user };
}

/** An administrator's client whose link to the API server can be made to fail. */
export async function relayedClient(options) {
  const { cluster, admin } = await labEntries();
  const relay = await startRelay(cluster.server);
  afterTest(() => relay.close());
  const detour = {
    server: `https://127.0.0.1:${relay.port}`,
    'tls-server-name': new URL(cluster.server).hostname,
  };
  return { relay, client: clientFor({ ...cluster, ...detour }, admin, options) };
}

export async function newNamespace() {
  const name = `kube-test-${randomUUID()}`;
  await labClient().create(NAMESPACES, { metadata: { name } });
  return name;
}
