import { selects } from '../../api/label-selector.ts';
import type { Demand } from '../model.ts';
import type { Reason } from '../reasons.ts';
import type { Queue } from './forest.ts';
import type { World } from './world.ts';

/** The ClusterQueue in whose line a workload stands, or why it cannot. */
export function routeOf({ catalog, forest }: World, { localQueue, namespace }: Demand): Queue | Reason {
  const local = catalog.localQueues.get(localQueue);
  if (!local || local.stopped) {
    const kind = local ? 'LocalQueueStopped' : 'LocalQueueMissing';
    return { kind, localQueue: localQueue.slice(namespace.length + 1) };
  }
  const { clusterQueue } = local;
  const queue = forest.queues.get(clusterQueue);
  if (!queue) return { kind: 'ClusterQueueMissing', clusterQueue };
  if (queue.fault) return { kind: 'ClusterQueueInactive', clusterQueue, cause: queue.fault.reason };
  const selector = queue.spec.namespaces;
  const labels = catalog.namespaces.get(namespace);
  // A namespace that is not known yet must not slip through a selector of what it lacks.
  const isJudged = labels !== undefined || !selector?.matchExpressions?.length;
  return selector && isJudged && selects(selector, labels ?? {})
    ? queue
    : { kind: 'NamespaceNotSelected', clusterQueue };
}
