import { WEBHOOK_CONFIGURATION } from '../api/berth/names.ts';
import type { QueueConfig } from '../api/kueue/config.ts';
import { readQueueConfig } from '../api/kueue/config-file.ts';
import { LOCAL_QUEUES } from '../api/kueue/kinds.ts';
import { DEFAULT_LOCAL_QUEUE, KUEUE_GROUP } from '../api/kueue/names.ts';
import type { KubeClient } from '../kube/client.ts';
import { messageOf } from '../kube/errors.ts';
import { listAll } from '../kube/listing.ts';
import { nameOf } from '../kube/objects.ts';
import { CRDS, MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS } from '../kube/resources.ts';
import { storeAnew } from '../modules/conversion.ts';
import { seesUnlabelled } from '../modules/queue-default.ts';
import { queues } from '../modules/queues.ts';
import type { Workload } from '../modules/rivals.ts';
import type { Install } from '../modules/settings.ts';
import { readCrd, type Say, waitFor } from './cluster.ts';
import { removeWebhooksOf, type Webhooks } from './foreign-webhooks.ts';
import type { Handover } from './handover.ts';
import { configFindings, objectFindings, versionFindings } from './kueue-objects.ts';

const API_SERVICES = {
  group: 'apiregistration.k8s.io',
  version: 'v1',
  plural: 'apiservices',
  kind: 'APIService',
};
const OWN_KINDS_WEBHOOK = /^[mv](clusterqueue|resourceflavor|workload)\.kb\.io$/;
const INJECTORS = ['cert-manager.io/inject-ca-from', 'service.beta.openshift.io/inject-cabundle'];

export const fromKueue: Handover = { advice, objection, prepare: stopInjection, finish };

function advice(_client: KubeClient, workloads: readonly Workload[]): string {
  const commands = workloads.map(
    ({ metadata }) =>
      `\n     kubectl -n ${metadata?.namespace} scale deployment/${metadata?.name} --replicas=0`,
  );
  return `
To switch over while jobs keep running:

1. Give Berth Kueue's configuration as queues.config, and mend what \`berth adopt queues --dry-run\` names.
2. Stop Kueue, and whatever would start it again. Until step 3 is done, its webhooks refuse every new pod and job.${commands.join('')}
3. Run \`berth adopt queues\` again. It removes Kueue's webhooks and visibility API once Berth's webhooks are in place.
4. Do not run \`helm uninstall\` or \`kubectl delete -f\` on Kueue: either deletes the CRDs, and with them every queue
   and Workload. docs/switching-from-kueue.md says how to remove the rest.
`;
}

async function objection(
  client: KubeClient,
  { settings }: Install,
  _timeoutMs: number,
  say: Say,
): Promise<string | undefined> {
  let config: QueueConfig;
  try {
    config = readQueueConfig(settings.queues.config);
  } catch (error) {
    return `queues.config is not valid: ${messageOf(error)}. Mend it`;
  }
  const unconfigured = Object.keys(settings.queues.config).length === 0;
  let found = false;
  try {
    for (const findings of [
      versionFindings(client),
      unconfigured ? configFindings(client) : [],
      objectFindings(client, config),
    ]) {
      for await (const finding of findings) {
        say(`  ${finding}`);
        found = true;
      }
    }
  } catch (error) {
    return `not all of Kueue's objects can be read: ${messageOf(error)}. Check with --dry-run while Kueue runs`;
  }
  if (found) return 'these would not work as they do with Kueue. Mend them';
  say("No object of Kueue's asks for anything that Berth lacks.");
  return undefined;
}

/** An injector would keep putting Kueue's certificate in place of Berth's. */
async function stopInjection(client: KubeClient): Promise<void> {
  const body = { metadata: { annotations: Object.fromEntries(INJECTORS.map((key) => [key, null])) } };
  for (const kind of queues.kinds) {
    const crd = await readCrd(client, kind);
    if (crd && INJECTORS.some((key) => crd.metadata?.annotations?.[key]))
      await client.patch(CRDS, { name: nameOf(crd) }, { type: 'merge', body });
  }
}

async function finish(client: KubeClient, timeoutMs: number, say: Say): Promise<void> {
  const lacking = await waitFor(() => lackingCoverage(client).catch(messageOf), timeoutMs);
  if (lacking)
    throw new Error(`Kueue's webhooks stay until Berth's are complete; run this again: ${lacking}`);
  await removeWebhooks(client, say);
  // An API that does not answer keeps every namespace from being deleted.
  for await (const service of listAll(client, API_SERVICES)) {
    if (!nameOf(service).endsWith(`.visibility.${KUEUE_GROUP}`)) continue;
    await client.delete(API_SERVICES, { name: nameOf(service) });
    say(`Removed the APIService ${nameOf(service)}.`);
  }
  // The API server takes a moment to call the new conversion, and to forget the old webhooks.
  const fault = await waitFor(() => leaveOldStorage(client, say).then(() => undefined, messageOf), timeoutMs);
  if (fault) throw new Error(`some objects are still stored in an older version; run this again: ${fault}`);
}

/** The leader lists the LocalQueues only once their conversion works, which can be seconds after its first webhook. */
async function lackingCoverage(client: KubeClient): Promise<string | undefined> {
  const { items } = await client.list(LOCAL_QUEUES, {
    fieldSelector: `metadata.name=${DEFAULT_LOCAL_QUEUE}`,
  });
  const namespaces = items.map(({ metadata }) => metadata?.namespace ?? '');
  for (const resource of [MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS]) {
    if (!seesUnlabelled(await client.get(resource, { name: WEBHOOK_CONFIGURATION }), namespaces))
      return `the ${resource.kind} ${WEBHOOK_CONFIGURATION} does not select every queued job`;
  }
  return undefined;
}

/** Only now, so that at no moment can a job start unqueued. They fail closed, and select every pod. */
function removeWebhooks(client: KubeClient, say: Say): Promise<void> {
  return removeWebhooksOf(client, 'Kueue', notKueues, say);
}

function notKueues(webhooks: Webhooks): Webhooks {
  const kueue = webhooks.find(({ name }) => OWN_KINDS_WEBHOOK.test(name))?.clientConfig.service;
  if (!kueue) return webhooks;
  return webhooks.filter(
    ({ clientConfig: { service } }) => service?.name !== kueue.name || service.namespace !== kueue.namespace,
  );
}

/** Reading the current version then needs no coordinator. */
async function leaveOldStorage(client: KubeClient, say: Say): Promise<void> {
  for (const kind of queues.kinds) {
    const crd = await readCrd(client, kind);
    if (!crd || !(await storeAnew(client, kind, crd))) continue;
    const body = { status: { storedVersions: [kind.name.version] } };
    await client.patch(CRDS, { name: nameOf(crd), subresource: 'status' }, { type: 'merge', body });
    say(`Stored all of ${nameOf(crd)} as ${kind.name.version}.`);
  }
}
