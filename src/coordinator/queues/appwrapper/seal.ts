// An AppWrapper can be stored while no webhook is registered, and nobody has then asked whether its author may create
// its components. So the webhook seals those that it passes, with a key that only the coordinators can read.
import { createHmac } from 'node:crypto';
import type { AppWrapper } from '../../../api/appwrapper.ts';
import { CERTIFICATE_SECRET } from '../../../api/berth/names.ts';
import { digestOf } from '../../../api/digest.ts';
import { componentsOf } from '../../../jobs/appwrapper/components.ts';
import type { KubeClient } from '../../../kube/client.ts';
import { SECRETS } from '../../../kube/resources.ts';

/** The Secret's UID is as private as its data, and outlasts the rotation of that. */
export async function readKey(
  client: Pick<KubeClient, 'get'>,
  namespace: string,
  signal: AbortSignal,
): Promise<string> {
  const { metadata } = await client.get(SECRETS, { name: CERTIFICATE_SECRET, namespace }, { signal });
  if (!metadata?.uid) throw new Error(`the Secret ${CERTIFICATE_SECRET} has no UID`);
  return metadata.uid;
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
