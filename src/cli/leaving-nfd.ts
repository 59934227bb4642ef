import { parse, stringify } from 'yaml';
import {
  NODE_FEATURE_DISCOVERIES,
  NODE_FEATURE_GROUPS,
  NODE_FEATURE_RULES,
  NODE_FEATURES,
} from '../api/kinds.ts';
import { WORKER_VERSION } from '../api/nfd/names.ts';
import type { KubeClient } from '../kube/client.ts';
import { unlessNotFound } from '../kube/errors.ts';
import { CONFIG_MAPS, type Resource } from '../kube/resources.ts';
import type { KubeObject } from '../kube/types.ts';
import type { Rival } from '../modules/rivals.ts';
import type { Install } from '../modules/settings.ts';
import { inFeatureDomain } from '../rules/entries.ts';

const STEPS = `
To switch over with no change to any Node:

1. Give Berth the values below, if there are any, and check with \`berth adopt features --dry-run\`.
2. Remove NFD without its pruning, which would take every label, taint and resource off every Node:
   - Helm:      helm uninstall RELEASE --no-hooks. In another chart, first set NFD's postDeleteCleanup to false.
   - Operator:  delete the operator's Deployment, then NFD's Deployments and DaemonSets. Keep the
                NodeFeatureDiscovery, which Berth reads: deleting it with prunerOnDelete set prunes.
   - Manifests: delete the Deployments and DaemonSets only, and do not run the prune overlay.
   Keep the CRDs: deleting one deletes your rules.
3. Run \`berth adopt features\` again.
`;

/** How to remove NFD safely, with the values that give Berth the settings that it runs with. */
export async function adviceOnLeavingNfd(
  client: KubeClient,
  rivals: readonly Rival[],
  { namespace }: Install,
): Promise<string> {
  const list = async <T extends KubeObject>(kind: Resource<T>): Promise<T[]> =>
    (await client.list(kind).catch(unlessNotFound))?.items ?? [];
  const kinds: Resource<KubeObject>[] = [NODE_FEATURES, NODE_FEATURE_GROUPS, ...NODE_FEATURE_DISCOVERIES];
  const namespaces = (await Promise.all(kinds.map(list)))
    .flat()
    .filter(({ metadata }) => !metadata?.annotations?.[WORKER_VERSION])
    .flatMap(({ metadata }) => (metadata?.namespace === namespace ? [] : (metadata?.namespace ?? [])));
  const taintKeys = (await list(NODE_FEATURE_RULES))
    .flatMap(({ spec }) => spec.rules.flatMap(({ taints = [] }) => taints.map(({ key }) => key)))
    .filter((key) => !inFeatureDomain(key));

  const files = await readMountedFiles(client, rivals);
  const flags = flagsOf(rivals);
  const features = withoutEmpty({
    namespaces: [...new Set(namespaces)].sort(),
    taintKeys: [...new Set(taintKeys)].sort(),
    instance: flags.get('instance'),
    master: withoutEmpty({
      ...readConfig(files['nfd-master.conf']),
      ...withoutEmpty({
        enableTaints: flags.has('enable-taints') ? flags.get('enable-taints') !== 'false' : undefined,
        extraLabelNs: flags.get('extra-label-ns')?.split(','),
        denyLabelNs: flags.get('deny-label-ns')?.split(','),
      }),
    }),
    worker: readConfig(files['nfd-worker.conf']),
  });
  if (Object.keys(features).length === 0) return STEPS;
  const caution =
    namespaces.length > 0
      ? '# Whoever can write in these namespaces can label any Node. List only those you trust.\n'
      : '';
  return `${STEPS}\n${caution}${stringify({ features }, { compat: 'yaml-1.1' })}`;
}

async function readMountedFiles(
  client: KubeClient,
  rivals: readonly Rival[],
): Promise<Partial<Record<string, string>>> {
  const files: Partial<Record<string, string>> = {};
  for (const { metadata, spec } of rivals) {
    for (const { name, items = [] } of spec?.template.spec?.volumes?.flatMap(
      ({ configMap }) => configMap ?? [],
    ) ?? []) {
      const target = { name: name ?? '', namespace: metadata?.namespace };
      const { data = {} } = (await client.get(CONFIG_MAPS, target).catch(unlessNotFound)) ?? {};
      Object.assign(files, data, Object.fromEntries(items.map(({ key, path }) => [path, data[key]])));
    }
  }
  return files;
}

function flagsOf(rivals: readonly Rival[]): Map<string, string> {
  const args = rivals.flatMap(
    ({ spec }) => spec?.template.spec?.containers.flatMap((container) => container.args ?? []) ?? [],
  );
  return new Map(
    args.map((arg) => {
      const [, name = '', value = ''] = /^--?([^=]+)=?(.*)$/.exec(arg) ?? [];
      return [name, value];
    }),
  );
}

function readConfig(text = ''): Record<string, unknown> {
  return { ...(parse(text, { version: '1.1', uniqueKeys: false, logLevel: 'error' }) as object | null) };
}

function withoutEmpty(fields: Record<string, unknown>): Record<string, unknown> {
  const isEmpty = (value: unknown): boolean =>
    value === undefined ||
    value === null ||
    value === '' ||
    (typeof value === 'object' && Object.keys(value).length === 0);
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => !isEmpty(value)));
}
