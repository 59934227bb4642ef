import { randomUUID } from 'node:crypto';

import { afterTest, clientFor } from './kube-client.ts';
import { kubectl, kubectlJson } from './lab.ts';
import { startRelay } from './relay.ts';

/** The lab's kubeconfig `cluster` entry, and its administrator's `user` entry. */
export async function labEntries() {
  const { clusters, users } = await kubectlJson('config', 'view', '--minify', '--flatten');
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
  await kubectl('create', 'namespace', name);
  return name;
}
