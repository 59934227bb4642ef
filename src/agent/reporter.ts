import type { Logger } from 'pino';
import type { Outcome } from '../api/berth/node-inventory.ts';
import type { Problem } from '../hardware/findings.ts';
import type { Host } from '../hardware/host.ts';
import type { Summary } from '../hardware/summary.ts';
import type { KubeClient } from '../kube/client.ts';
import { Decider, type Decision } from './decision.ts';
import { InventoryWriter, takeInventory } from './inventory.ts';
import type { Metrics } from './metrics.ts';
import { planNode } from './node/plan.ts';
import { NodeWriter } from './node/writer.ts';
import type { Standing } from './offers/service.ts';
import type { NodeMarks } from './policy/serving.ts';
import type { PolicySet } from './policy/set.ts';
import { orderOf } from './topology/order.ts';
import { TopologyWriter } from './topology/writer.ts';

export interface ReporterDeps {
  client: KubeClient;
  host: Host;
  nodeName: string;
  log: Logger;
  metrics: Metrics;
  /** The Node has changed. */
  onChange: () => void;
  /** With no coordinator, there are no kinds of Berth's to write. */
  standalone: boolean;
}

export interface DeviceReport {
  standings: readonly Standing[];
  outcomes: readonly Outcome[];
  problems: readonly Problem[];
}

/** Tells the API server about this node: its Node, inventory and topology, each in a loop of its own. */
export class Reporter {
  readonly nodeWriter: NodeWriter;
  readonly #decider: Decider;
  readonly #inventory: InventoryWriter | undefined;
  readonly #topology: TopologyWriter | undefined;
  #known: { hardware: Summary; decision: Decision } | undefined;
  #devices: DeviceReport | undefined;

  constructor(deps: ReporterDeps, signal: AbortSignal) {
    this.#decider = new Decider(deps.nodeName);
    this.nodeWriter = new NodeWriter(deps, signal);
    this.#inventory = deps.standalone ? undefined : new InventoryWriter(deps, signal);
    this.#topology = deps.standalone
      ? undefined
      : new TopologyWriter({ ...deps, onChange: () => this.#updateReports() }, signal);
  }

  /** Those of the rules. */
  get problems(): readonly Problem[] {
    return this.#known?.decision.problems ?? [];
  }

  /** As they will be once the agent has written its own, so that no policy meets a Node that is half labelled. */
  get nodeMarks(): NodeMarks | undefined {
    const { node } = this.nodeWriter;
    if (!node || !this.#known) return undefined;
    const patches = planNode(node, this.#known.decision.wanted).steps.map(({ labels }) => labels);
    const labels = Object.entries(
      Object.assign({}, node.metadata?.labels, ...patches) as Record<string, string | null>,
    );
    return {
      labels: Object.fromEntries(labels.filter((label): label is [string, string] => label[1] !== null)),
      annotations: node.metadata?.annotations ?? {},
    };
  }

  decide(hardware: Summary, policy: PolicySet | undefined): void {
    // Waiting for every source makes a new node's labels one write, and a restart none.
    const whole = policy && hardware.pending.length === 0;
    this.#known = whole ? { hardware, decision: this.#decider.decide(hardware, policy) } : undefined;
  }

  /** Writes what was last decided. `devices` is undefined while they are in the middle of a change. */
  report(devices: DeviceReport | undefined): void {
    this.#devices = devices;
    this.nodeWriter.update(devices && this.#known?.decision.wanted);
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
    if (!node || !this.#known || !this.#devices) return this.#inventory?.update(undefined);
    const { hardware, decision } = this.#known;
    const problems = [
      ...(failure ? [{ source: 'node', message: `cannot be written: ${failure}` }] : []),
      ...(this.#topology?.problems ?? []),
      ...this.#devices.problems,
      ...decision.problems,
      ...hardware.problems,
      ...conflicts.map((key) => ({ source: 'node', message: `someone else set the ${key}` })),
    ];
    this.#inventory?.update(takeInventory(node, hardware, this.#devices, decision, problems));
  }
}
