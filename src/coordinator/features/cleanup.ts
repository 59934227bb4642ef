import { NODE_FEATURES, NODE_RESOURCE_TOPOLOGIES } from '../../api/kinds.ts';
import { NODE_NAME_LABEL } from '../../api/nfd/names.ts';
import { unlessNotFound } from '../../kube/errors.ts';
import { nameOf, qualifiedName, unchangedSince } from '../../kube/objects.ts';
import { NODES } from '../../kube/resources.ts';
import type { Activation } from '../activation.ts';
import { BY_NODE, type Sources } from './sources.ts';

// A NodeFeature may be written ahead of the Node that it is about.
const NODE_AWAITED_MS = 3600_000;

/** Deletes the NodeFeatures and the NodeResourceTopology of a Node that is gone. */
export function cleanUpAfterNodes({ runner, kinds, nodes }: Activation, { nodeFeatures }: Sources): void {
  const { client } = runner;
  const seenDeleted = new Set<string>();

  const enqueue = runner.control('node-cleanup', async (name, log) => {
    const objects = nodeFeatures?.byIndex(BY_NODE, name) ?? [];
    const deleted = seenDeleted.has(name);
    if (!deleted && objects.length === 0) return;
    // The cache may not have heard of a Node that has just joined.
    if (nodes.get(name) ?? (await client.get(NODES, { name }).catch(unlessNotFound))) {
      seenDeleted.delete(name);
      return;
    }

    for (const object of objects) {
      const { namespace, creationTimestamp = '' } = object.metadata ?? {};
      const waitMs = deleted ? 0 : Date.parse(creationTimestamp) + NODE_AWAITED_MS - Date.now();
      if (waitMs > 0) {
        enqueue(name, waitMs);
        continue;
      }
      const options = { preconditions: unchangedSince(object) };
      await client.delete(NODE_FEATURES, { name: nameOf(object), namespace }, options).catch(unlessNotFound);
      log.info({ object: qualifiedName(object) }, 'deleted the NodeFeature of a Node that is gone');
    }
    // One that an agent made goes with its owner, the Node. NFD's have another owner.
    if (deleted && kinds.includes(NODE_RESOURCE_TOPOLOGIES)) {
      await client.delete(NODE_RESOURCE_TOPOLOGIES, { name }).catch(unlessNotFound);
    }
    seenDeleted.delete(name);
  });

  nodes.onChange(({ before, after }) => {
    if (!before || after) return;
    seenDeleted.add(nameOf(before));
    enqueue(nameOf(before));
  });
  nodeFeatures?.onChange(({ after }) => {
    const node = after?.metadata?.labels?.[NODE_NAME_LABEL];
    if (node) enqueue(node);
  });
}
