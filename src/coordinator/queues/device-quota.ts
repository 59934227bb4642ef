import type { DeviceCatalog } from '../../admission/devices/charge.ts';
import type { PriceList } from '../../admission/devices/prices.ts';
import type { DeviceClassMapping } from '../../api/kueue/config.ts';
import { withoutManagedFields } from '../../kube/collection.ts';
import { unlessNotFound } from '../../kube/errors.ts';
import { outlineOf, qualifiedName, subjectOf } from '../../kube/objects.ts';
import {
  DEVICE_CLASSES,
  RESOURCE_CLAIM_TEMPLATES,
  RESOURCE_CLAIMS,
  RESOURCE_SLICES,
} from '../../kube/resources.ts';
import type { ResourceClaim } from '../../kube/types.ts';
import type { Runner } from '../runner.ts';
import type { QueueContext } from './context.ts';

export interface DeviceListeners {
  /** There is a catalog now, or another. */
  catalogRead(): void;
  /** As `namespace/name`. */
  templateChanged(key: string): void;
  /** Of the pod with this `namespace/name`. */
  claimChanged(pod: string): void;
  classChanged(): void;
  pricesChanged(): void;
}

const API_RETRY_MS = 300_000;
const NOTHING = {
  template: () => undefined,
  claimsOf: () => [],
  deviceClass: () => undefined,
  classesBacking: () => [],
  priceOf: () => undefined,
};

/** Gives a function for the catalog, which is undefined while the caches are still being filled. */
export function followDeviceQuota(
  { runner, config }: Pick<QueueContext, 'runner' | 'config'>,
  listeners: DeviceListeners,
): () => DeviceCatalog | undefined {
  const mappings = config.resources.deviceClassMappings;
  const unserved: DeviceCatalog = { ...NOTHING, mappings };
  let catalog = mappings.length === 0 ? unserved : undefined;
  const use = (next: DeviceCatalog): void => {
    if (next === catalog) return;
    catalog = next;
    listeners.catalogRead();
  };

  // The runner would wait for ever on a watch of a kind that the cluster lacks.
  const probe = runner.control('device-quota-api', async (key) => {
    const { client, signal } = runner;
    if (await client.list(DEVICE_CLASSES, { limit: 1, signal }).catch(unlessNotFound))
      return watchDevices(runner.child(), mappings, use, listeners);
    use(unserved);
    probe(key, API_RETRY_MS);
  });
  if (!catalog) probe(DEVICE_CLASSES.plural);
  return () => catalog;
}

async function watchDevices(
  runner: Runner,
  mappings: readonly DeviceClassMapping[],
  onSynced: (catalog: DeviceCatalog) => void,
  listeners: DeviceListeners,
): Promise<void> {
  const drivers = new Set(mappings.flatMap(({ counter }) => counter?.driver ?? []));
  // The CEL parser takes memory, and only counters need it.
  const pricing = drivers.size > 0 ? await import('../../admission/devices/prices.ts') : undefined;
  const priceLists = new Map<DeviceClassMapping, PriceList>();
  let synced = false;

  const templates = runner.watch(RESOURCE_CLAIM_TEMPLATES, {
    trim: (each) => ({
      metadata: { ...outlineOf(each).metadata, creationTimestamp: each.metadata?.creationTimestamp },
      spec: { spec: { devices: { requests: each.spec.spec.devices?.requests } } },
    }),
  });
  templates.onChange((change) => synced && listeners.templateChanged(qualifiedName(subjectOf(change))));
  const claims = runner.watch(RESOURCE_CLAIMS, {
    trim: (each) => ({
      metadata: { ...outlineOf(each).metadata, ownerReferences: each.metadata?.ownerReferences },
      spec: { devices: { requests: each.spec.devices?.requests } },
      status: { reservedFor: each.status?.reservedFor },
    }),
    indexes: { pod: podsOf },
  });
  const announce = (claim: ResourceClaim): void =>
    podsOf(claim).forEach((pod) => listeners.claimChanged(pod));
  claims.onChange((change) => synced && announce(subjectOf(change)));
  const classes = runner.watch(DEVICE_CLASSES, {
    trim: withoutManagedFields,
    indexes: { backs: ({ spec }) => (spec.extendedResourceName ? [spec.extendedResourceName] : []) },
  });
  classes.onChange(() => synced && listeners.classChanged());
  const slices = new Map(
    [...drivers].map((driver) => {
      const cache = runner.watch(RESOURCE_SLICES, {
        fieldSelector: `spec.driver=${driver}`,
        trim: (each) => ({ ...outlineOf(each), spec: each.spec }),
      });
      cache.onChange(() => {
        if (priceLists.size > 0) listeners.pricesChanged();
        priceLists.clear();
      });
      return [driver, cache];
    }),
  );
  runner.start();

  const priceOf: DeviceCatalog['priceOf'] = (mapping, expressions) => {
    const published = slices.get(mapping.counter?.driver ?? '');
    if (!pricing || !published) return undefined;
    const list = priceLists.get(mapping) ?? new pricing.PriceList(mapping, published.list());
    priceLists.set(mapping, list);
    return list.priceOf(expressions);
  };
  void Promise.all([templates, claims, classes, ...slices.values()].map(({ whenSynced }) => whenSynced)).then(
    () => {
      synced = true;
      onSynced({
        mappings,
        template: (namespace, name) => templates.get(name, namespace),
        claimsOf: (pod) => claims.byIndex('pod', pod),
        deviceClass: (name) => classes.get(name),
        classesBacking: (resource) => classes.byIndex('backs', resource),
        priceOf,
      });
      claims.list().forEach(announce);
    },
  );
}

function podsOf({ metadata, status }: ResourceClaim): string[] {
  const owners = metadata?.ownerReferences?.filter(({ kind }) => kind === 'Pod') ?? [];
  const users = status?.reservedFor?.filter(({ resource }) => resource === 'pods') ?? [];
  return [...new Set([...owners, ...users].map(({ name }) => `${metadata?.namespace}/${name}`))];
}
