import { CERTIFICATE_SECRET, WEBHOOK_CONFIGURATION } from '../../api/berth/names.ts';
import { digestOf } from '../../api/digest.ts';
import { unchangedSince } from '../../kube/objects.ts';
import { SECRETS, VALIDATING_WEBHOOKS } from '../../kube/resources.ts';
import { MODULES } from '../../modules/index.ts';
import { webhookName, webhooksOf } from '../../modules/manifests.ts';
import type { Module } from '../../modules/module.ts';
import type { Runner } from '../runner.ts';
import { serviceHost } from './certificate.ts';
import { caBundle, type Keyring, readKeyring, rotate, secretData } from './keyring.ts';

// How long each API server gets to take in a new bundle.
const TRUST_SETTLE_MS = 5000;
const EXPIRY_CHECK_MS = 60_000;

/**
 * Keeps the certificate fresh, and the webhooks of active modules registered with it. Returns what to call when
 * `isActive` has a new answer; while it has none for a module, that module's webhook stays as it is.
 */
export function registerWebhooks(
  runner: Runner,
  namespace: string,
  isActive: (module: Module) => boolean | undefined,
): () => void {
  const { client } = runner;
  const secrets = runner.watchOne(SECRETS, CERTIFICATE_SECRET, namespace);
  const configurations = runner.watchOne(VALIDATING_WEBHOOKS, WEBHOOK_CONFIGURATION);
  let trusted: { bundle: string; since: number } | undefined;

  const trustedForMs = (keyring: Keyring): number =>
    trusted?.bundle === caBundle(keyring) ? performance.now() - trusted.since : 0;

  const enqueueCertificate = runner.control('certificate', async (name, log) => {
    const secret = secrets.get(name);
    const keyring = readKeyring(secret);
    const unsettledMs = TRUST_SETTLE_MS - trustedForMs(keyring);
    enqueueCertificate(name, keyring.next.cert && unsettledMs > 0 ? unsettledMs : EXPIRY_CHECK_MS);

    const rotated = await rotate(keyring, {
      host: serviceHost(namespace),
      now: Date.now(),
      nextIsTrusted: unsettledMs <= 0,
    });
    if (!rotated) return;
    const metadata = { name, namespace, ...(secret && unchangedSince(secret)) };
    const body = { apiVersion: 'v1', kind: SECRETS.kind, metadata, data: secretData(rotated) };
    // Unforced, an apply conflicts with a Secret that the cache does not show yet.
    const manager = secret ? 'berth' : `berth-${digestOf(rotated.current.cert)}`;
    await client.patch(
      SECRETS,
      { name, namespace },
      { type: 'apply', body, fieldManager: manager, force: secret !== undefined },
    );
    log.info(
      rotated.next.cert ? "issued the webhook's next certificate" : "changed the webhook's certificate",
    );
  });

  const enqueueConfiguration = runner.control('webhooks', async (name, log) => {
    const stored = configurations.get(name);
    if (!stored) throw new Error(`there is no ValidatingWebhookConfiguration ${name}; the install makes it`);
    const keyring = readKeyring(secrets.get(CERTIFICATE_SECRET));
    if (!keyring.current.cert) return;

    const bundle = caBundle(keyring);
    const { webhooks: before = [] } = stored;
    const webhooks = MODULES.flatMap((module) => {
      const registered = before.find((webhook) => webhook.name === webhookName(module));
      if (!(isActive(module) ?? registered)) return [];
      // Some managed control planes add an exclusion to every selector, and would put it back at once.
      const namespaceSelector = registered?.namespaceSelector ?? {};
      return webhooksOf(module, namespace, bundle).map((webhook) => ({ ...webhook, namespaceSelector }));
    });
    if (digestOf(webhooks) !== digestOf(before)) {
      await client.replace(VALIDATING_WEBHOOKS, { ...stored, webhooks });
      log.info({ webhooks: webhooks.map((webhook) => webhook.name) }, 'registered webhooks');
    }
    if (trusted?.bundle !== bundle) trusted = { bundle, since: performance.now() };
  });

  const review = (): void => {
    enqueueCertificate(CERTIFICATE_SECRET);
    enqueueConfiguration(WEBHOOK_CONFIGURATION);
  };
  secrets.onChange(review);
  configurations.onChange(review);
  review();
  return review;
}
