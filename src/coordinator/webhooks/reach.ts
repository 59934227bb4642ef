import { DEFAULT_QUEUE_CONFIG, type QueueConfig } from '../../api/kueue/config.ts';
import { readQueueConfig } from '../../api/kueue/config-file.ts';
import { LOCAL_QUEUES } from '../../api/kueue/kinds.ts';
import { DEFAULT_LOCAL_QUEUE } from '../../api/kueue/names.ts';
import { outlineOf } from '../../kube/objects.ts';
import type { Install } from '../../modules/settings.ts';
import type { Runner } from '../runner.ts';

/** Which jobs the queues' webhooks must see. */
export interface Reach {
  config: Pick<QueueConfig, 'frameworks' | 'managedNamespaces' | 'manageJobsWithoutQueueName'>;
  /** The configuration is not valid, so `config` has the defaults. They only stand in for a webhook that is missing. */
  provisional: boolean;
  /** The namespaces that have a LocalQueue named `default`, in order. Undefined until they have been listed. */
  withDefaultQueue: readonly string[] | undefined;
}

/** It has a small cache of its own, so that it waits neither for all Workloads to be listed nor behind their work. */
export function followReach(runner: Runner, { settings }: Install, tell: (reach: Reach) => void): void {
  let known: Omit<Reach, 'withDefaultQueue'>;
  try {
    known = { config: readQueueConfig(settings.queues.config), provisional: false };
  } catch {
    known = { config: DEFAULT_QUEUE_CONFIG, provisional: true };
  }
  tell({ ...known, withDefaultQueue: undefined });

  const queues = runner.watch(LOCAL_QUEUES, {
    fieldSelector: `metadata.name=${DEFAULT_LOCAL_QUEUE}`,
    trim: outlineOf,
  });
  const enqueue = runner.control('default-queues', () =>
    tell({
      ...known,
      withDefaultQueue: queues
        .list()
        .map(({ metadata }) => metadata?.namespace ?? '')
        .sort(),
    }),
  );
  queues.onChange(({ before, after }) => (before && after) || enqueue(DEFAULT_LOCAL_QUEUE));
  enqueue(DEFAULT_LOCAL_QUEUE);
  runner.start();
}
