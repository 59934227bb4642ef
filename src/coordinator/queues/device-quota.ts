import type { Amounts } from '../../admission/amounts.ts';
import type { PriceList } from '../../admission/devices-prices.ts';
import { chargeDevices, type DeviceCatalog, mayUseDevices } from '../../admission/devices.ts';
import type { PodSpec } from '../../admission/pod-requests.ts';
import type { DeviceClassMapping } from '../../api/kueue/config.ts';
import { withoutManagedFields } from '../../kube/collection.ts';
import { unlessNotFound } from '../../kube/errors.ts';
import { outlineOf, subjectOf } from '../../kube/objects.ts';
import { DEVICE_CLASSES, RESOURCE_CLAIM_TEMPLATES, RESOURCE_SLICES } from '../../kube/resources.ts';
import type { Runner } from '../runner.ts';
import type { QueueContext } from './context.ts';

export interface DeviceQuota {
  /**
   * Gives back one pod's requests with its devices added. `unknown` says that the caches are still being filled: the
   * Workload must not be admitted, but its status is best left as it is, since `onChange` will follow.
   */
  chargeOf(
    namespace: string,
    pod: PodSpec,
    requests: Amounts,
  ): { quota: Amounts } | { inadmissible: string; unknown?: true };
}

const API_RETRY_MS = 300_000;
/** A driver that starts on many nodes publishes its slices in a burst. */
const SETTLE_MS = 1000;
const NOTHING = {
  template: () => undefined,
  deviceClass: () => undefined,
  classesBacking: () => [],
  priceOf: () => undefined,
};

/** `onChange` says that charges may be different now, in one namespace or in all. */
export function followDeviceQuota(
  { runner, config }: Pick<QueueContext, 'runner' | 'config'>,
  onChange: (namespace?: string) => void,
): DeviceQuota {
  const mappings = config.resources.deviceClassMappings;
  const unserved: DeviceCatalog = { ...NOTHING, mappings };
  let catalog = mappings.length === 0 ? unserved : undefined;
  const use = (next: DeviceCatalog): void => {
    if (next === catalog) return;
    catalog = next;
    onChange();
  };

  // The runner would wait for ever on a watch of a kind that the cluster lacks.
  const probe = runner.control('device-quota-api', async (key) => {
    const { client, signal } = runner;
    if (await client.list(DEVICE_CLASSES, { limit: 1, signal }).catch(unlessNotFound))
      return watchDevices(runner.child(), mappings, use, onChange);
    use(unserved);
    probe(key, API_RETRY_MS);
  });
  if (!catalog) probe(DEVICE_CLASSES.plural);

  return {
    chargeOf(namespace, pod, requests) {
      if (!mayUseDevices(pod, requests)) return { quota: requests };
      if (!catalog)
        return { inadmissible: "the cluster's DRA objects have not been read yet", unknown: true };
      return chargeDevices(catalog, namespace, pod, requests);
    },
  };
}

async function watchDevices(
  runner: Runner,
  mappings: readonly DeviceClassMapping[],
  onSynced: (catalog: DeviceCatalog) => void,
  onChange: (namespace?: string) => void,
): Promise<void> {
  const drivers = new Set(mappings.flatMap(({ counter }) => counter?.driver ?? []));
  // The CEL parser takes memory, and only counters need it.
  const pricing = drivers.size > 0 ? await import('../../admission/devices-prices.ts') : undefined;
  const priceLists = new Map<DeviceClassMapping, PriceList>();
  let synced = false;

  const announce = runner.control('device-quota', (namespace) => {
    if (synced) onChange(namespace || undefined);
  });
  const templates = runner.watch(RESOURCE_CLAIM_TEMPLATES, {
    trim: (each) => ({
      ...outlineOf(each),
      spec: { spec: { devices: { requests: each.spec.spec.devices?.requests } } },
    }),
  });
  templates.onChange((change) => synced && announce(subjectOf(change).metadata?.namespace ?? ''));
  const classes = runner.watch(DEVICE_CLASSES, {
    trim: withoutManagedFields,
    indexes: { backs: ({ spec }) => (spec.extendedResourceName ? [spec.extendedResourceName] : []) },
  });
  classes.onChange(() => synced && announce(''));
  const slices = new Map(
    [...drivers].map((driver) => {
      const cache = runner.watch(RESOURCE_SLICES, {
        fieldSelector: `spec.driver=${driver}`,
        trim: (each) => ({ ...outlineOf(each), spec: each.spec }),
      });
      cache.onChange(() => {
        if (priceLists.size > 0) announce('', SETTLE_MS);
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
  void Promise.all([templates, classes, ...slices.values()].map(({ whenSynced }) => whenSynced)).then(() => {
    synced = true;
    onSynced({
      mappings,
      template: (namespace, name) => templates.get(name, namespace),
      deviceClass: (name) => classes.get(name),
      classesBacking: (resource) => classes.byIndex('backs', resource),
      priceOf,
    });
  });
}
