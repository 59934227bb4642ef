import { readFileSync } from 'node:fs';
import { join } from 'node:path';

import pino from 'pino';

import { WatchCache } from '../../src/kube/cache.ts';
import { KubeClient } from '../../src/kube/client.ts';
import { loadKubeConfig } from '../../src/kube/config.ts';
import { scratchDirectory } from './scratch.ts';

export const CONFIG_MAPS = { group: '', version: 'v1', plural: 'configmaps', kind: 'ConfigMap' };

export const base64 = (text) => Buffer.from(text).toString('base64');

const cleanups = [];

export function afterTest(cleanup) {
  cleanups.push(cleanup);
}

/** For `afterEach`. */
export async function cleanUp() {
  while (cleanups.length > 0) await cleanups.pop()();
}

/** A client made the way a user's is: from a kubeconfig file with these `cluster` and `user` entries. */
export function clientFor(cluster, user, options) {
  const config = JSON.stringify({
    'current-context': 'test',
    contexts: [{ name: 'test', context: { cluster: 'test', user: 'test' } }],
    clusters: [{ name: 'test', cluster }],
    users: [{ name: 'test', user }],
  });
  const client = new KubeClient(loadKubeConfig(join(scratchDirectory({ config }), 'config')), options);
  afterTest(() => client.close());
  return client;
}

/** A running cache, with the changes that it has announced and the lines that it has logged. */
export function runCache(client, resource, options = {}) {
  const [changes, logged] = [[], []];
  const log = pino({}, { write: (line) => logged.push(JSON.parse(line)) });
  const cache = new WatchCache(client, resource, { log, backoff: { firstMs: 10, maxMs: 200 }, ...options });
  cache.onChange((change) => changes.push(change));
  const stopping = new AbortController();
  const running = cache.run(stopping.signal);
  const stop = () => {
    stopping.abort();
    return running;
  };
  afterTest(stop);
  return { cache, changes, logged, stop };
}

export function describeChange({ before, after }) {
  const verb = !before ? 'added' : !after ? 'deleted' : 'changed';
  return `${verb} ${(after ?? before).metadata.name}`;
}

/** A credential plugin that prints the given statuses in turn, and then the last one again. */
export function pluginIssuing(...statuses) {
  const apiVersion = 'client.authentication.k8s.io/v1';
  const directory = scratchDirectory({
    runs: '',
    answers: statuses
      .map((status) => JSON.stringify({ apiVersion, kind: 'ExecCredential', status }))
      .join('\n'),
  });
  const script =
    'cd "$DIR"; printenv KUBERNETES_EXEC_INFO >>runs; head -n $(wc -l <runs) answers | tail -n 1';
  const env = [{ name: 'DIR', value: directory }];
  return {
    exec: { apiVersion, command: 'sh', args: ['-c', script], env, interactiveMode: 'Never' },
    /** What each run was told in KUBERNETES_EXEC_INFO. */
    runs: () =>
      readFileSync(join(directory, 'runs'), 'utf8')
        .split('\n')
        .filter(Boolean)
        .map((line) => JSON.parse(line)),
  };
}
