// An AppWrapper can be stored while no webhook is registered, and nobody has then asked whether its author may create
// its components. So the webhook seals those that it passes, with its own private key.
import { createHmac } from 'node:crypto';
import type { AppWrapper } from '../../../api/appwrapper.ts';
import { CERTIFICATE_SECRET } from '../../../api/berth/names.ts';
import { digestOf } from '../../../api/digest.ts';
import { componentsOf } from '../../../jobs/appwrapper/components.ts';
import type { KubeClient } from '../../../kube/client.ts';
import { SECRETS } from '../../../kube/resources.ts';
import { readKeyring } from '../../webhooks/keyring.ts';

/** To seal with the first and believe both is to outlast a rotation, in which the next key becomes the current one. */
export async function readKeys(
  client: Pick<KubeClient, 'get'>,
  namespace: string,
  signal: AbortSignal,
): Promise<[string, string]> {
  const { current, next } = readKeyring(
    await client.get(SECRETS, { name: CERTIFICATE_SECRET, namespace }, { signal }),
  );
  if (!current.key) throw new Error(`the Secret ${CERTIFICATE_SECRET} has no key yet`);
  return [next.key || current.key, current.key];
}

export function sealOf(wrapper: AppWrapper, namespace: string, key: string): string {
  // The API server rewrites an embedded object's metadata before it stores it, and drops what is empty.
  const templates = componentsOf(wrapper).map(({ template: { apiVersion, kind, metadata, spec } }) => {
    const { name, generateName, labels, annotations } = metadata ?? {};
    return [apiVersion, kind, name || '', generateName || '', { ...labels }, { ...annotations }, spec];
  });
  return createHmac('sha256', key)
    .update(digestOf([namespace, templates]))
    .digest('base64url');
}
