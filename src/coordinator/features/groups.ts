import { isDeepStrictEqual } from 'node:util';
import { NODE_FEATURE_GROUPS } from '../../api/kinds.ts';
import { nameOf, parseQualifiedName, qualifiedName, unchangedSince } from '../../kube/objects.ts';
import type { NodeCaches } from '../node-caches.ts';
import type { Runner } from '../runner.ts';
import { untrusted } from './compile.ts';
import type { Sources } from './sources.ts';

/** Every agent answers a change at about the same time, and a status is written once for many answers. */
export const GATHER_MS = 250;

/** Lists in each NodeFeatureGroup's status the nodes whose agents say that they match. */
export function sumGroups(
  runner: Runner,
  { groups, trust }: Sources,
  { nodes, inventories }: NodeCaches,
): void {
  const enqueue = runner.control('feature-groups', async (key) => {
    const target = parseQualifiedName(key);
    const group = groups?.get(target.name, target.namespace);
    if (!group || untrusted(group, trust)) return;

    const listed = new Set(group.status?.nodes?.map(({ name }) => name));
    // A node whose agent has not said, or cannot tell, stays as it is.
    const members = nodes
      .list()
      .map(nameOf)
      .filter((name) => inventories.get(name)?.spec.groups[key] ?? listed.has(name));
    if (isDeepStrictEqual(new Set(members), listed)) return;
    const body = {
      metadata: unchangedSince(group),
      status: { nodes: members.sort().map((name) => ({ name })) },
    };
    await runner.client.patch(
      NODE_FEATURE_GROUPS,
      { ...target, subresource: 'status' },
      { type: 'merge', body },
    );
  });

  const enqueueAll = (): void => groups?.list().forEach((group) => enqueue(qualifiedName(group), GATHER_MS));
  groups?.onChange(({ after }) => after && enqueue(qualifiedName(after), GATHER_MS));
  inventories.onChange(({ before, after }) => {
    if (!isDeepStrictEqual(before?.spec.groups, after?.spec.groups)) enqueueAll();
  });
  nodes.onChange(({ before, after }) => {
    if (!before || !after) enqueueAll();
  });
}
