import type { KubeClient } from './client.ts';
import { unlessNotFound } from './errors.ts';
import { nameOf, unchangedSince } from './objects.ts';
import type { Resource } from './resources.ts';
import type { KubeObject } from './types.ts';

/** Returns whether the object had any of them. */
export async function removeFinalizers(
  client: KubeClient,
  resource: Resource<KubeObject>,
  object: KubeObject,
  names: readonly string[],
): Promise<boolean> {
  const { namespace, finalizers: before = [] } = object.metadata ?? {};
  const finalizers = before.filter((name) => !names.includes(name));
  if (finalizers.length === before.length) return false;
  const body = { metadata: { ...unchangedSince(object), finalizers } };
  await client
    .patch(resource, { name: nameOf(object), namespace }, { type: 'merge', body })
    .catch(unlessNotFound);
  return true;
}
