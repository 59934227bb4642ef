import { once } from 'node:events';
import type { BitstreamOrder } from '../../api/berth/device-orders.ts';
import { REGION_ID } from '../../api/intel/fpga-names.ts';
import { INTEL_PLUGINS, NODE_INVENTORIES, type NodeInventory } from '../../api/kinds.ts';
import type { CacheOptions, Change, WatchCache } from '../../kube/cache.ts';
import { nameOf, outlineOf, subjectOf } from '../../kube/objects.ts';
import { PODS, type Resource } from '../../kube/resources.ts';
import type { KubeObject, Pod } from '../../kube/types.ts';
import type { Activation } from '../activation.ts';
import type { WantedPolicies } from '../policies/wanted.ts';
import { Runner } from '../runner.ts';
import { containersOf, functionsIn, isReserved, MAX_FUNCTIONS } from './fpga-variables.ts';

/** A cache that can be stopped before the module is. */
interface Watch<T extends KubeObject> {
  runner: Runner;
  cache: WatchCache<T>;
}

interface RegionNode extends Watch<Pod> {
  /** The names under which it serves regions. A DevicePolicy can change them. */
  resources: readonly string[];
}

/**
 * Tells each agent which functions the pods that hold its FPGA regions need. It watches the pods of just those
 * nodes that serve regions, and so finds a pod that no webhook has seen, and needs no label that could be removed.
 */
export class BitstreamOrders {
  readonly #runner: Runner;
  readonly #policies: WantedPolicies;
  readonly #nodes = new Map<string, RegionNode>();
  #inventories: Watch<NodeInventory> | undefined;

  constructor({ runner, policies, kinds }: Activation) {
    this.#runner = runner;
    this.#policies = policies;
    const kind = INTEL_PLUGINS.get('Fpga');
    // No node serves regions before there is such an object, so most clusters never need more than this watch.
    if (kind && kinds.includes(kind)) runner.watch(kind).onChange(() => this.#survey());
  }

  /** For when the runner's caches are whole. Resolves once every pod has its order, so that a new leader deletes none. */
  async whenWhole(): Promise<void> {
    await whenSettled(this.#inventories);
    await Promise.all([...this.#nodes.values()].map(whenSettled));
    this.#runner.signal.throwIfAborted();
  }

  #survey(): void {
    if (this.#inventories) return;
    this.#inventories = this.#watch(NODE_INVENTORIES, { trim: trimInventory }, (change) =>
      this.#follow(nameOf(subjectOf(change)), change.after),
    );
  }

  #follow(name: string, inventory: NodeInventory | undefined): void {
    const resources = [...new Set(inventory?.spec.devices.map(({ resource }) => resource))];
    const known = this.#nodes.get(name);
    if (resources.join() === (known?.resources.join() ?? '')) return;

    const node = known ?? this.#watchPods(name);
    node.resources = resources;
    for (const pod of node.cache.list()) this.#publish(name, pod, bitstreamOrderOf(pod, resources));
    if (resources.length > 0) return;
    this.#nodes.delete(name);
    void node.runner.stop();
  }

  #watchPods(name: string): RegionNode {
    const fieldSelector = `spec.nodeName=${name},status.phase!=Succeeded,status.phase!=Failed`;
    const watch = this.#watch(PODS, { fieldSelector, trim: trimPod }, (change) =>
      this.#publish(name, subjectOf(change), change.after && bitstreamOrderOf(change.after, node.resources)),
    );
    const node: RegionNode = { ...watch, resources: [] };
    this.#nodes.set(name, node);
    return node;
  }

  #watch<T extends KubeObject>(
    resource: Resource<T>,
    options: Omit<CacheOptions<T>, 'log'>,
    onChange: (change: Change<T>) => void,
  ): Watch<T> {
    const runner = new Runner(this.#runner, this.#runner.signal);
    const cache = runner.watch(resource, options);
    cache.onChange((change) => runner.signal.aborted || onChange(change));
    return { runner, cache };
  }

  #publish(node: string, pod: Pod, bitstreams: BitstreamOrder | undefined): void {
    // By UID, since a pod of the same name can appear in another node's watch before this one's is seen to go.
    const source = { kind: PODS.kind, metadata: { name: pod.metadata?.uid } };
    this.#policies.set('devices', source, bitstreams && { node, spec: { bitstreams } });
  }
}

/** A pod that needs nothing programmed gets an empty order, which is how its agent knows. */
export function bitstreamOrderOf(pod: Pod, regionResources: readonly string[]): BitstreamOrder | undefined {
  const holders = containersOf(pod).filter(({ resources }) =>
    regionResources.some((name) => Object.hasOwn(resources?.limits ?? {}, name)),
  );
  if (holders.length === 0) return undefined;
  const containers = Object.fromEntries(holders.map((container) => [container.name, functionsIn(container)]));
  return { podUid: pod.metadata?.uid ?? '', containers };
}

async function whenSettled<T extends KubeObject>(watch: Watch<T> | undefined): Promise<void> {
  if (!watch || watch.runner.signal.aborted) return;
  await Promise.race([watch.cache.whenSynced, once(watch.runner.signal, 'abort')]);
}

function trimInventory(inventory: NodeInventory): NodeInventory {
  const devices = inventory.spec.devices
    .filter(({ id }) => REGION_ID.test(id))
    .slice(0, MAX_FUNCTIONS)
    .map(({ resource, id, healthy }) => ({ resource, id, healthy }));
  return { ...outlineOf(inventory), spec: { policy: '', devices, groups: {}, problems: [] } };
}

function trimPod(pod: Pod): Pod {
  const containers = containersOf(pod).map(({ name, resources, env }) => ({
    name,
    resources: { limits: resources?.limits },
    env: env?.filter(isReserved),
  }));
  return { ...outlineOf(pod), spec: { containers } };
}
