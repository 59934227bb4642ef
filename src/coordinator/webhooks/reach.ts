import { DEFAULT_QUEUE_CONFIG, type QueueConfig } from '../../api/kueue/config.ts';
import { readQueueConfig } from '../../api/kueue/config-file.ts';
import { LOCAL_QUEUES } from '../../api/kueue/kinds.ts';
import { DEFAULT_LOCAL_QUEUE } from '../../api/kueue/names.ts';
import { unlessNotFound } from '../../kube/errors.ts';
import { nameOf, outlineOf } from '../../kube/objects.ts';
import { LEASES } from '../../kube/resources.ts';
import type { KubeObject } from '../../kube/types.ts';
import { QUEUE_EXPECTED_IN } from '../../modules/queue-default.ts';
import type { Install } from '../../modules/settings.ts';
import type { Runner } from '../runner.ts';

/** Which jobs the queues' webhooks must see. */
export interface Reach {
  config: Pick<QueueConfig, 'frameworks' | 'managedNamespaces' | 'manageJobsWithoutQueueName'>;
  /** The configuration is not valid, so `config` has the defaults. They only stand in for a webhook that is missing. */
  provisional: boolean;
  /** The namespaces that have or are getting a LocalQueue named `default`, in order. Undefined until they have been listed. */
  withDefaultQueue: readonly string[] | undefined;
}

// How long a LocalQueue is waited for. Another webhook may refuse it.
const NOTICE_MS = 15_000;
const RECHECK_MS = 1000;

/** It has a small cache of its own, so that it waits neither for all Workloads to be listed nor behind their work. */
export function followReach(
  runner: Runner,
  { settings, namespace }: Install,
  tell: (reach: Reach) => void,
): void {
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
  const notices = runner.watch(LEASES, { namespace, labelSelector: QUEUE_EXPECTED_IN });
  const expiries = new WeakMap<KubeObject, number>();

  const enqueue = runner.control('default-queues', async (key) => {
    const existing = new Set(queues.list().map(({ metadata }) => metadata?.namespace ?? ''));
    const [expected, spent]: [string[], KubeObject[]] = [[], []];
    for (const notice of notices.list()) {
      const where = notice.metadata?.labels?.[QUEUE_EXPECTED_IN] ?? '';
      const expiry = expiries.get(notice) ?? performance.now() + NOTICE_MS;
      expiries.set(notice, expiry);
      if (existing.has(where) || expiry <= performance.now()) spent.push(notice);
      else expected.push(where);
    }
    tell({ ...known, withDefaultQueue: [...existing, ...expected].sort() });
    if (expected.length > 0) enqueue(key, RECHECK_MS);
    for (const notice of spent)
      await runner.client.delete(LEASES, { name: nameOf(notice), namespace }).catch(unlessNotFound);
  });
  queues.onChange(({ before, after }) => (before && after) || enqueue(DEFAULT_LOCAL_QUEUE));
  notices.onChange(({ after }) => after && enqueue(DEFAULT_LOCAL_QUEUE));
  enqueue(DEFAULT_LOCAL_QUEUE);
  runner.start();
}
