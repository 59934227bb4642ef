import { LOCAL_QUEUES } from '../../../api/kueue/kinds.ts';
import { DEFAULT_LOCAL_QUEUE, LABEL } from '../../../api/kueue/names.ts';
import { queueOf } from '../../../jobs/keys.ts';
import { unlessNotFound } from '../../../kube/errors.ts';
import type { Lineage } from './ancestors.ts';

/** Labels an object that names no queue, if its namespace has a LocalQueue named `default`. Not for one with a managed ancestor. */
export async function setDefaultQueue({ object, namespace, client, signal }: Lineage): Promise<void> {
  if (queueOf(object)) return;
  const queue = await client
    .get(LOCAL_QUEUES, { name: DEFAULT_LOCAL_QUEUE, namespace }, { signal })
    .catch(unlessNotFound);
  if (queue) ((object.metadata ??= {}).labels ??= {})[LABEL.queueName] = DEFAULT_LOCAL_QUEUE;
}
