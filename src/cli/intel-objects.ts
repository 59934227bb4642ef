// What `berth adopt devices` checks of the operator's objects, before and after it takes them.
import type { IntelKind } from '../api/berth/device-orders.ts';
import { describeIssues } from '../api/common.ts';
import { NO_RESOURCE_MANAGER } from '../api/intel/plugins-checks.ts';
import { asksForProvisioning, intelPlugin } from '../api/intel/plugins.ts';
import { INTEL_PLUGINS, type IntelPlugin, NODE_INVENTORIES } from '../api/kinds.ts';
import { selects } from '../api/label-selector.ts';
import type { KubeClient } from '../kube/client.ts';
import { listAll } from '../kube/listing.ts';
import { isReady, nameOf } from '../kube/objects.ts';
import { NODES } from '../kube/resources.ts';
import { someOf } from './cluster.ts';

export interface Plugin {
  family: IntelKind;
  /** As KIND/NAME. */
  source: string;
  object: IntelPlugin;
}

export interface Place {
  name: string;
  labels: Record<string, string>;
  ready: boolean;
  tainted: boolean;
  hasAgent: boolean;
}

export async function listPlugins(client: KubeClient): Promise<Plugin[]> {
  const plugins: Plugin[] = [];
  for (const [family, kind] of INTEL_PLUGINS) {
    for await (const object of listAll(client, kind))
      plugins.push({ family, source: `${kind.kind}/${nameOf(object)}`, object });
  }
  return plugins;
}

export async function listPlaces(client: KubeClient): Promise<Place[]> {
  const agents = new Set<string>();
  for await (const inventory of listAll(client, NODE_INVENTORIES)) agents.add(nameOf(inventory));
  const places: Place[] = [];
  for await (const node of listAll(client, NODES)) {
    places.push({
      name: nameOf(node),
      labels: node.metadata?.labels ?? {},
      ready: isReady(node),
      tainted: node.spec?.taints?.some(({ effect }) => effect !== 'PreferNoSchedule') ?? false,
      hasAgent: agents.has(nameOf(node)),
    });
  }
  return places;
}

/** How an object would fare otherwise than it does with the operator, whose status says where its plugin runs. */
export function* differences(plugin: Plugin, places: readonly Place[]): Generator<string> {
  const { family, object } = plugin;
  const parsed = intelPlugin(family).shape.spec.safeParse(object.spec);
  if (!parsed.success) {
    yield `would have no effect: ${describeIssues(parsed.error)}`;
    return;
  }
  const { data: spec = {} } = parsed;
  if (spec.resourceManager) yield `sets resourceManager. ${NO_RESOURCE_MANAGER}`;

  const reached = new Set(object.status?.nodeNames);
  const namesOf = (fits: (place: Place) => boolean): string =>
    someOf(places.filter((place) => isFor(plugin, place) && fits(place)).map(({ name }) => name));
  const lost = namesOf(({ name, ready, hasAgent }) => reached.has(name) && ready && !hasAgent);
  if (lost) yield `has its plugin on ${lost}, where Berth has no agent`;

  // QAT's functions are rebound even without provisioning.
  if (family !== 'Qat' && !asksForProvisioning(family, spec)) return;
  const spared = namesOf(({ name, tainted, hasAgent }) => !reached.has(name) && tainted && hasAgent);
  if (spared)
    yield `would also reconfigure any such hardware on ${spared}, where taints keep its plugin off. Narrow its nodeSelector`;
}

/** Names an agent that lacks an object, as one of an older release does. It would take over with its defaults. */
export async function findLaggard(client: KubeClient, places: readonly Place[]): Promise<string | undefined> {
  const plugins = await listPlugins(client);
  const ready = new Map(places.flatMap((place) => (place.ready ? [[place.name, place]] : [])));
  for await (const inventory of listAll(client, NODE_INVENTORIES)) {
    const place = ready.get(nameOf(inventory));
    const applied = new Map(inventory.spec.outcomes?.map(({ source, generation }) => [source, generation]));
    const lacking = plugins.find(
      (plugin) =>
        place && isFor(plugin, place) && applied.get(plugin.source) !== plugin.object.metadata?.generation,
    );
    if (lacking) return `the agent on ${nameOf(inventory)} has yet to apply ${lacking.source}`;
  }
  return undefined;
}

function isFor({ object }: Plugin, { labels }: Place): boolean {
  return selects({ matchLabels: object.spec?.nodeSelector }, labels);
}
