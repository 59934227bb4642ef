import { stringify } from 'yaml';
import {
  NODE_FEATURE_DISCOVERIES,
  NODE_FEATURE_GROUPS,
  NODE_FEATURE_RULES,
  NODE_FEATURES,
} from '../api/kinds.ts';
import { WORKER_VERSION } from '../api/nfd/names.ts';
import type { KubeClient } from '../kube/client.ts';
import { unlessNotFound } from '../kube/errors.ts';
import { listAll } from '../kube/listing.ts';
import { CONFIG_MAPS, type Resource } from '../kube/resources.ts';
import type { KubeObject } from '../kube/types.ts';
import type { Workload } from '../modules/rivals.ts';
import type { Install } from '../modules/settings.ts';
import { inFeatureDomain } from '../rules/entries.ts';
import type { Handover } from './handover.ts';
import { type Files, translateNfd, withoutEmpty } from './nfd-values.ts';
import { tryOut } from './trial.ts';

const STEPS = `
To switch over with no change to any Node:

1. Give Berth the values below, if there are any, and check with \`berth adopt features --dry-run\`.
2. Scale NFD's operator, if any, and then nfd-master to 0, and wait until their pods are gone. A master that
   outlives a worker takes that node's labels off.
3. Remove NFD without its pruning, which would strip every Node:
   - Helm:      helm uninstall RELEASE --no-hooks. In another chart, first set NFD's postDeleteCleanup to false.
   - Otherwise: delete the Deployments and DaemonSets only. Keep a NodeFeatureDiscovery, which Berth reads.
   Keep the CRDs: deleting one deletes your rules.
4. Run \`berth adopt features\` again.
`;

export const fromNfd: Handover = {
  advice: adviceOnLeavingNfd,
  isComplete: ({ features }) => features !== undefined && !features.trial,
  objection: async (client, install, timeoutMs, say) =>
    (await tryOut(client, install, timeoutMs, say)) > 0 ? 'Nodes would change. Mend the settings' : undefined,
};

/** How to remove NFD safely, with the values that give Berth the settings that these workloads run with. */
async function adviceOnLeavingNfd(
  client: KubeClient,
  workloads: readonly Workload[],
  install: Install,
): Promise<string> {
  const needs = await findNeeds(client, install);
  const blocks = [STEPS];
  for (const namespace of new Set(workloads.map(({ metadata }) => metadata?.namespace))) {
    const together = workloads.filter(({ metadata }) => metadata?.namespace === namespace);
    const { values, untranslated } = translateNfd(together, await readMountedFiles(client, together));
    const comments = [
      `From NFD in the namespace ${namespace}.`,
      untranslated.length > 0 && `Not carried over: ${untranslated.join(' ')}`,
      'namespaces' in needs &&
        'Whoever can write in these namespaces can label any Node. List only those you trust.',
    ];
    const header = comments.flatMap((comment) =>
      comment ? `# ${comment.replaceAll(/\p{Cc}/gu, ' ')}\n` : [],
    );
    blocks.push(header.join('') + stringify({ features: { ...needs, ...values } }, { compat: 'yaml-1.1' }));
  }
  return blocks.join('\n');
}

/** What NFD allows without being told, and Berth has to be told. */
async function findNeeds(client: KubeClient, install: Install): Promise<Record<string, unknown>> {
  const [namespaces, taintKeys] = [new Set<string>(), new Set<string>()];
  const kinds: Resource<KubeObject>[] = [NODE_FEATURES, NODE_FEATURE_GROUPS, ...NODE_FEATURE_DISCOVERIES];
  for (const kind of kinds) {
    for await (const { metadata: { namespace = '', annotations = {} } = {} } of listAll(client, kind)) {
      if (!annotations[WORKER_VERSION] && namespace !== install.namespace) namespaces.add(namespace);
    }
  }
  for await (const { spec } of listAll(client, NODE_FEATURE_RULES)) {
    for (const { key } of spec.rules.flatMap(({ taints = [] }) => taints))
      if (!inFeatureDomain(key)) taintKeys.add(key);
  }
  return withoutEmpty({ namespaces: [...namespaces].sort(), taintKeys: [...taintKeys].sort() });
}

async function readMountedFiles(client: KubeClient, workloads: readonly Workload[]): Promise<Files> {
  const files: Files = {};
  for (const { metadata, spec } of workloads) {
    const mounts = spec?.template.spec?.volumes?.flatMap(({ configMap }) => configMap ?? []) ?? [];
    for (const { name = '', items = [] } of mounts) {
      const target = { name, namespace: metadata?.namespace };
      const { data = {} } = (await client.get(CONFIG_MAPS, target).catch(unlessNotFound)) ?? {};
      Object.assign(files, data, Object.fromEntries(items.map(({ key, path }) => [path, data[key]])));
    }
  }
  return files;
}
