import { once } from 'node:events';
import type { BitstreamOrder } from '../../api/berth/device-orders.ts';
import type { NodeInventory } from '../../api/kinds.ts';
import type { WatchCache } from '../../kube/cache.ts';
import { nameOf, outlineOf, subjectOf } from '../../kube/objects.ts';
import { PODS } from '../../kube/resources.ts';
import type { Pod } from '../../kube/types.ts';
import type { Activation } from '../activation.ts';
import type { WantedPolicies } from '../policies/wanted.ts';
import { Runner } from '../runner.ts';
import { containersOf, functionsIn, isReserved } from './fpga-variables.ts';

// An order that is too large to store would mark the index as partial, for every node.
const MAX_HOLDERS = 64;

interface RegionNode {
  /** Stops the watch when the node no longer serves regions. */
  runner: Runner;
  pods: WatchCache<Pod>;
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

  constructor({ runner, policies, inventories }: Activation) {
    this.#runner = runner;
    this.#policies = policies;
    for (const inventory of inventories.list()) this.#follow(nameOf(inventory), inventory);
    inventories.onChange((change) => this.#follow(nameOf(subjectOf(change)), change.after));
  }

  /** For when the runner's caches are whole. Resolves once every pod has its order, so that a new leader deletes none. */
  async whenWhole(): Promise<void> {
    await Promise.all([...this.#nodes.values()].map(whenSettled));
    this.#runner.signal.throwIfAborted();
  }

  #follow(name: string, inventory: NodeInventory | undefined): void {
    const resources = [...new Set(inventory?.spec.devices.map(({ resource }) => resource))];
    const known = this.#nodes.get(name);
    if (resources.join() === (known?.resources.join() ?? '')) return;

    const node = known ?? this.#watchPods(name);
    node.resources = resources;
    for (const pod of node.pods.list()) this.#publish(name, pod, bitstreamOrderOf(pod, resources));
    if (resources.length > 0) return;
    this.#nodes.delete(name);
    void node.runner.stop();
  }

  #watchPods(name: string): RegionNode {
    const fieldSelector = `spec.nodeName=${name},status.phase!=Succeeded,status.phase!=Failed`;
    const runner = new Runner(this.#runner, this.#runner.signal);
    const pods = runner.watch(PODS, { fieldSelector, trim: trimPod });
    const node: RegionNode = { runner, pods, resources: [] };
    pods.onChange((change) => {
      if (runner.signal.aborted) return;
      this.#publish(name, subjectOf(change), change.after && bitstreamOrderOf(change.after, node.resources));
    });
    this.#nodes.set(name, node);
    return node;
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
  if (holders.length === 0 || holders.length > MAX_HOLDERS) return undefined;
  const containers = Object.fromEntries(holders.map((container) => [container.name, functionsIn(container)]));
  return { podUid: pod.metadata?.uid ?? '', containers };
}

async function whenSettled({ runner: { signal }, pods }: RegionNode): Promise<void> {
  if (!signal.aborted) await Promise.race([pods.whenSynced, once(signal, 'abort')]);
}

function trimPod(pod: Pod): Pod {
  const containers = containersOf(pod).map(({ name, resources, env }) => ({
    name,
    resources: { limits: resources?.limits },
    env: env?.filter(isReserved),
  }));
  return { ...outlineOf(pod), spec: { containers } };
}
