import type { KubeClient, Selection } from './client.ts';
import { unlessNotFound } from './errors.ts';
import type { Resource } from './resources.ts';
import type { KubeObject } from './types.ts';

const PAGE_SIZE = 200;

/** In pages, since a list of every Node can be too slow in one piece. A kind that is not served has no objects. */
export async function* listAll<T extends KubeObject>(
  client: KubeClient,
  resource: Resource<T>,
  selection: Selection = {},
): AsyncGenerator<T> {
  let next: string | undefined;
  do {
    const page = await client
      .list(resource, { ...selection, limit: PAGE_SIZE, continue: next })
      .catch(unlessNotFound);
    yield* page?.items ?? [];
    next = page?.metadata.continue;
  } while (next);
}
