import { isDeepStrictEqual } from 'node:util';
import type { Logger } from 'pino';
import { digestOf } from '../../api/digest.ts';
import { NODE_RESOURCE_TOPOLOGIES, type NodeResourceTopology } from '../../api/kinds.ts';
import type { Problem } from '../../hardware/findings.ts';
import type { Host } from '../../hardware/host.ts';
import type { KubeClient } from '../../kube/client.ts';
import { messageOf, unlessNotFound } from '../../kube/errors.ts';
import { unchangedSince } from '../../kube/objects.ts';
import { Keeper } from '../keeper.ts';
import type { Keep, Order } from './order.ts';
import { reportOf } from './report.ts';
import { Surveyor } from './surveyor.ts';

const MANAGED_BY = 'app.kubernetes.io/managed-by';
const BERTH = 'berth';
// The agent may not watch the kind, so this is how it notices someone else's change.
const RECHECK_MS = 60_000;

export interface TopologyDeps {
  client: KubeClient;
  host: Host;
  nodeName: string;
  log: Logger;
  /** The problems have changed. */
  onChange: () => void;
}

/** Keeps this node's NodeResourceTopology, and writes it only when it changes. */
export class TopologyWriter {
  readonly #deps: TopologyDeps;
  readonly #signal: AbortSignal;
  readonly #keeper: Keeper;
  #order: Order = { kind: 'leave' };
  #surveyor: Surveyor | undefined;
  #readFailure: string | undefined;
  /** What the API server was last seen to hold. */
  #confirmed: { essence: string; at: number } | 'nothing of ours' | undefined;

  constructor(deps: TopologyDeps, signal: AbortSignal) {
    this.#deps = deps;
    this.#signal = signal;
    this.#keeper = new Keeper(NODE_RESOURCE_TOPOLOGIES.kind, deps.log, signal);
  }

  get problems(): Problem[] {
    const { failure } = this.#keeper;
    return [this.#readFailure, failure && `cannot be written: ${failure}`].flatMap((message) =>
      message ? [{ source: 'topology', message }] : [],
    );
  }

  update(order: Order): void {
    if (isDeepStrictEqual(order, this.#order)) return;
    this.#order = order;
    this.#keeper.wake();
  }

  async run(): Promise<void> {
    await this.#keeper.run(() => this.#reconcile(), this.#deps.onChange);
    this.#surveyor?.close();
  }

  async #reconcile(): Promise<void> {
    const order = this.#order;
    if (order.kind === 'keep') return this.#keep(order);
    this.#surveyor?.close();
    this.#surveyor = undefined;
    this.#setReadFailure(undefined);
    if (order.kind === 'remove') await this.#remove();
  }

  async #keep(order: Keep): Promise<void> {
    this.#surveyor ??= new Surveyor(this.#deps.host, this.#keeper.wake);
    let survey;
    try {
      survey = await this.#surveyor.survey(order.served);
    } catch (error) {
      return this.#setReadFailure(messageOf(error));
    }
    this.#setReadFailure(undefined);
    if (!survey || order !== this.#order) return;
    const metadata = {
      name: this.#deps.nodeName,
      labels: { [MANAGED_BY]: BERTH },
      ownerReferences: [order.owner],
    };
    await this.#store({ metadata, ...reportOf(survey, order.excluded) });
  }

  async #store(wanted: NodeResourceTopology): Promise<void> {
    const essence = essenceOf(wanted);
    const last = typeof this.#confirmed === 'object' ? this.#confirmed : undefined;
    if (last?.essence === essence && performance.now() - last.at < RECHECK_MS) return;
    // A write that seems to fail may still have taken effect.
    this.#confirmed = undefined;

    const stored = await this.#fetch();
    if (!stored || essenceOf(stored) !== essence) {
      this.#keeper.charge('change');
      const { client } = this.#deps;
      const labels = { ...stored?.metadata?.labels, ...wanted.metadata?.labels };
      const object = { ...wanted, metadata: { ...stored?.metadata, ...wanted.metadata, labels } };
      await client[stored ? 'replace' : 'create'](NODE_RESOURCE_TOPOLOGIES, object, { signal: this.#signal });
    }
    this.#confirmed = { essence, at: performance.now() };
  }

  async #remove(): Promise<void> {
    if (this.#confirmed === 'nothing of ours') return;
    this.#confirmed = undefined;
    const { client, nodeName: name, log } = this.#deps;
    const stored = await this.#fetch();
    if (stored && isOurs(stored)) {
      const options = { preconditions: unchangedSince(stored), signal: this.#signal };
      await client.delete(NODE_RESOURCE_TOPOLOGIES, { name }, options).catch(unlessNotFound);
      log.info('deleted the NodeResourceTopology');
    }
    this.#confirmed = 'nothing of ours';
  }

  #fetch(): Promise<NodeResourceTopology | undefined> {
    const { client, nodeName: name } = this.#deps;
    return client.get(NODE_RESOURCE_TOPOLOGIES, { name }, { signal: this.#signal }).catch(unlessNotFound);
  }

  #setReadFailure(failure: string | undefined): void {
    if (failure === this.#readFailure) return;
    if (failure) this.#deps.log.warn({ source: 'topology', problem: failure }, 'met a problem');
    this.#readFailure = failure;
    this.#deps.onChange();
  }
}

/** NFD, on taking the object back, leaves the label and adds its namespace to the owners. */
function isOurs({ metadata = {} }: NodeResourceTopology): boolean {
  const { labels = {}, ownerReferences = [] } = metadata;
  return labels[MANAGED_BY] === BERTH && ownerReferences.every(({ kind }) => kind === 'Node');
}

function essenceOf({ metadata, zones, attributes, topologyPolicies }: NodeResourceTopology): string {
  return digestOf([
    metadata?.labels?.[MANAGED_BY],
    metadata?.ownerReferences,
    zones,
    attributes,
    topologyPolicies,
  ]);
}
