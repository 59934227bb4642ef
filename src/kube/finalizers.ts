import type { KubeClient } from './client.ts';
import { unlessNotFound } from './errors.ts';
import { nameOf, unchangedSince } from './objects.ts';
import type { Resource } from './resources.ts';
import type { KubeObject } from './types.ts';

/** Returns whether the object had it. */
export async function removeFinalizer(
  client: KubeClient,
  resource: Resource<KubeObject>,
  object: KubeObject,
  finalizer: string,
): Promise<boolean> {
  const { namespace, finalizers = [] } = object.metadata ?? {};
  if (!finalizers.includes(finalizer)) return false;
  const metadata = { ...unchangedSince(object), finalizers: finalizers.filter((each) => each !== finalizer) };
  const target = { name: nameOf(object), namespace };
  await client.patch(resource, target, { type: 'merge', body: { metadata } }).catch(unlessNotFound);
  return true;
}
