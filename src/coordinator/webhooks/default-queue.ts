import { setTimeout as sleep } from 'node:timers/promises';
import { WEBHOOK_CONFIGURATION } from '../../api/berth/names.ts';
import { isStaleWrite } from '../../kube/errors.ts';
import { LEASES, MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS } from '../../kube/resources.ts';
import type { WebhookConfiguration } from '../../kube/types.ts';
import { QUEUE_EXPECTED_IN, seesUnlabelled } from '../../modules/queue-default.ts';
import type { Judge } from './review.ts';

const PATIENCE_MS = 3000;
const POLL_MS = 50;
// For each API server's own watch of the configurations.
const SETTLE_MS = 100;

/**
 * Holds back the creation of a LocalQueue named `default` until the webhooks cover its namespace, since the next
 * object in the same file is often a job. Only the leader changes them, so it is left a notice.
 */
export const awaitCoverage: Judge = async ({ namespace, client, signal }) => {
  const read = (): Promise<WebhookConfiguration[]> =>
    Promise.all(
      [VALIDATING_WEBHOOKS, MUTATING_WEBHOOKS].map((kind) =>
        client.get(kind, { name: WEBHOOK_CONFIGURATION }, { signal }),
      ),
    );
  const deadline = performance.now() + PATIENCE_MS;
  const [calling] = await read();
  const metadata = {
    name: `default-queue-in-${namespace}`,
    namespace: calling?.webhooks?.[0]?.clientConfig.service?.namespace,
    labels: { [QUEUE_EXPECTED_IN]: namespace },
  };
  await client.create(LEASES, { metadata }, { signal }).catch((error: unknown) => {
    if (!isStaleWrite(error)) throw error;
  });

  while (performance.now() < deadline) {
    await sleep(POLL_MS);
    if ((await read()).every((stored) => seesUnlabelled(stored, [namespace]))) return sleep(SETTLE_MS, {});
  }
  return {
    warnings: [
      `jobs with no queue label in ${namespace} are not queued yet: Berth has no leader, or its queues.config is not valid`,
    ],
  };
};
