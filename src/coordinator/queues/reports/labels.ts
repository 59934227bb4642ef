import type { LocalQueue } from '../../../api/kueue/kinds.ts';
import type { QueueConfig } from '../../../api/kueue/config.ts';
import { selects } from '../../../api/label-selector.ts';

export type Labels = Record<string, string>;

/** Kueue's followers report too, so its dashboards select on this. */
export const ROLE = { replica_role: 'leader' };

/** Undefined for a LocalQueue that is to have no metrics of its own. */
export function labelsOf({ metadata = {} }: LocalQueue, { metrics }: QueueConfig): Labels | undefined {
  const { name = '', namespace = '', labels = {} } = metadata;
  return metrics.localQueues && selects(metrics.localQueues, labels) ? { name, namespace } : undefined;
}
