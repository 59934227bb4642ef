import type { Logger } from 'pino';
import type { Problem } from '../hardware/findings.ts';
import type { Host } from '../hardware/host.ts';
import type { Summary } from '../hardware/summary.ts';
import type { KubeClient } from '../kube/client.ts';
import { Decider, type Decision } from './decision.ts';
import type { Holders } from './holders.ts';
import { InventoryWriter, takeInventory } from './inventory.ts';
import type { Metrics } from './metrics.ts';
import { NodeWriter } from './node/writer.ts';
import type { PolicySet } from './policy/set.ts';
import { orderOf } from './topology/order.ts';
import { TopologyWriter } from './topology/writer.ts';

export interface ReporterDeps {
  client: KubeClient;
  host: Host;
  nodeName: string;
  log: Logger;
  metrics: Metrics;
  holders: Holders;
  /** With no coordinator, there are no kinds of Berth's to write. */
  standalone: boolean;
}

/** Tells the API server about this node: its Node, inventory and topology, each in a loop of its own. */
export class Reporter {
  readonly nodeWriter: NodeWriter;
  readonly #decider: Decider;
  readonly #holders: Holders;
  readonly #inventory: InventoryWriter | undefined;
  readonly #topology: TopologyWriter | undefined;
  #known: { hardware: Summary; decision: Decision } | undefined;

  constructor(deps: ReporterDeps, signal: AbortSignal) {
    this.#decider = new Decider(deps.nodeName);
    this.#holders = deps.holders;
    this.nodeWriter = new NodeWriter({ ...deps, onChange: () => this.#updateReports() }, signal);
    this.#inventory = deps.standalone ? undefined : new InventoryWriter(deps, signal);
    this.#topology = deps.standalone
      ? undefined
      : new TopologyWriter({ ...deps, onChange: () => this.#updateReports() }, signal);
  }

  /** Those of the rules. */
  get problems(): readonly Problem[] {
    return this.#known?.decision.problems ?? [];
  }

  update(hardware: Summary, policy: PolicySet | undefined): void {
    // Waiting for every source makes a new node's labels one write, and a restart none.
    const whole = policy && hardware.pending.length === 0;
    this.#known = whole ? { hardware, decision: this.#decider.decide(hardware, policy) } : undefined;
    this.nodeWriter.update(this.#known?.decision.wanted);
    this.#updateReports();
  }

  async run(): Promise<void> {
    await Promise.all([this.nodeWriter.run(), this.#inventory?.run(), this.#topology?.run()]);
  }

  #updateReports(): void {
    const { node, failure, conflicts } = this.nodeWriter;
    this.#topology?.update(
      node && this.#known
        ? orderOf(this.#known.decision.policy.index, node, this.#known.hardware)
        : { kind: 'leave' },
    );
    if (!node || !this.#known) return this.#inventory?.update(undefined);
    const { hardware, decision } = this.#known;
    const problems = [
      ...(failure ? [{ source: 'node', message: `cannot be written: ${failure}` }] : []),
      ...(this.#topology?.problems ?? []),
      ...decision.problems,
      ...hardware.problems,
      ...conflicts.map((key) => ({ source: 'node', message: `someone else set the ${key}` })),
    ];
    this.#inventory?.update(takeInventory(node, hardware, this.#holders, decision, problems));
  }
}
