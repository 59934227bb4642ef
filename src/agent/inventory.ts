import type { Logger } from 'pino';
import type { Inventory } from '../api/berth/node-inventory.ts';
import { digestOf } from '../api/digest.ts';
import { NODE_INVENTORIES, type NodeInventory } from '../api/kinds.ts';
import type { Problem } from '../hardware/findings.ts';
import type { Summary } from '../hardware/summary.ts';
import { WatchCache } from '../kube/cache.ts';
import type { KubeClient } from '../kube/client.ts';
import { nameOf, ownedBy } from '../kube/objects.ts';
import type { Node } from '../kube/types.ts';
import type { Decision } from './decision.ts';
import { Keeper } from './keeper.ts';
import { describeDisruptions, planNode } from './node/plan.ts';

// The log has them all, and 5,000 inventories have to stay small.
const MAX_LISTED = 12;
const MAX_TEXT = 300;

export function takeInventory(
  node: Node,
  hardware: Summary,
  decision: Decision,
  problems: readonly Problem[],
): NodeInventory {
  const { policy, groups, onTrial } = decision;
  const unserved = hardware.unserved.map(({ family, address, reason }) => ({
    source: family ?? 'pci',
    message: `${address ?? 'a device'} cannot be served: ${reason}`,
  }));
  const spec: Inventory = {
    policy: policy.digest,
    devices: (policy.index.devices ? hardware.devices : []).map(
      ({ resource, id, fault, address, model, numaNode }) => ({
        resource,
        id,
        healthy: fault === undefined,
        reason: fault?.slice(0, MAX_TEXT),
        address,
        model,
        numaNode: numaNode ?? undefined,
      }),
    ),
    groups,
    wouldChange:
      onTrial && abridged(describeDisruptions(node, planNode(node, onTrial)), (more) => `and ${more} more`),
    problems: abridged([...problems, ...unserved], (more) => ({
      source: 'agent',
      message: `and ${more} more`,
    })).map(({ source, message }) => ({ source, message: message.slice(0, MAX_TEXT) })),
  };
  return { metadata: { name: nameOf(node), ownerReferences: [ownedBy(node)] }, spec };
}

function abridged<T>(items: readonly T[], rest: (count: number) => T): T[] {
  return items.length > MAX_LISTED
    ? [...items.slice(0, MAX_LISTED), rest(items.length - MAX_LISTED)]
    : [...items];
}

/** Keeps this node's NodeInventory, and writes it only when it changes. */
export class InventoryWriter {
  readonly #client: KubeClient;
  readonly #nodeName: string;
  readonly #signal: AbortSignal;
  readonly #keeper: Keeper;
  readonly #stored: WatchCache<NodeInventory>;
  #wanted: NodeInventory | undefined;

  constructor(
    { client, nodeName, log }: { client: KubeClient; nodeName: string; log: Logger },
    signal: AbortSignal,
  ) {
    this.#client = client;
    this.#nodeName = nodeName;
    this.#signal = signal;
    this.#keeper = new Keeper(NODE_INVENTORIES.kind, log, signal);
    this.#stored = new WatchCache(client, NODE_INVENTORIES, {
      log,
      fieldSelector: `metadata.name=${nodeName}`,
    });
    this.#stored.onChange(this.#keeper.wake);
  }

  update(wanted: NodeInventory | undefined): void {
    if (essence(wanted) === essence(this.#wanted)) return;
    this.#wanted = wanted;
    this.#keeper.wake();
  }

  async run(): Promise<void> {
    void this.#stored.whenSynced.then(this.#keeper.wake);
    await Promise.all([this.#stored.run(this.#signal), this.#keeper.run(() => this.#reconcile())]);
  }

  async #reconcile(): Promise<void> {
    const [wanted, stored] = [this.#wanted, this.#stored.get(this.#nodeName)];
    if (!wanted || !this.#stored.synced) return;
    if (essence(stored) === essence(wanted)) return;

    this.#keeper.charge('change');
    const options = { signal: this.#signal };
    const object = { ...wanted, metadata: { ...stored?.metadata, ...wanted.metadata } };
    if (stored) await this.#client.replace(NODE_INVENTORIES, object, options);
    else await this.#client.create(NODE_INVENTORIES, object, options);
  }
}

function essence(inventory: NodeInventory | undefined): string {
  return digestOf([inventory?.metadata?.ownerReferences, inventory?.spec]);
}
