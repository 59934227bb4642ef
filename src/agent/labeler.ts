import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import type { LabelFindings } from '../hardware/findings.ts';
import { WatchCache } from '../kube/cache.ts';
import type { KubeClient } from '../kube/client.ts';
import { isConflict, messageOf } from '../kube/errors.ts';
import { NODES } from '../kube/resources.ts';
import type { Node } from '../kube/types.ts';
import { Alarm } from '../kube/alarm.ts';
import { type LabelPlan, planLabels } from './label-plan.ts';
import type { Metrics } from './metrics.ts';

const RETRY_MS = 5000;
// Writes are paced, so that a tool that keeps undoing them cannot draw the agent into flooding the API server.
const WRITE_BURST = 10;
const WRITE_INTERVAL_MS = 10_000;

export interface LabelerDeps {
  client: KubeClient;
  nodeName: string;
  log: Logger;
  metrics: Metrics;
}

/** Keeps the labels of this Node as the hardware has them, and writes only when they differ. */
export class Labeler {
  readonly #deps: LabelerDeps;
  readonly #signal: AbortSignal;
  readonly #alarm: Alarm;
  readonly #nodes: WatchCache<Node>;
  #findings: LabelFindings | undefined;
  #conflicts: readonly string[] = [];
  #failure: string | undefined;
  #paidUpAt = 0;

  constructor(deps: LabelerDeps, signal: AbortSignal) {
    this.#deps = deps;
    this.#signal = signal;
    this.#alarm = new Alarm(signal);
    this.#nodes = new WatchCache(deps.client, NODES, {
      log: deps.log,
      fieldSelector: `metadata.name=${deps.nodeName}`,
    });
    this.#nodes.onChange(() => this.#alarm.ring());
  }

  /** Why the Node's labels may be out of date. */
  get trouble(): string | undefined {
    return this.#nodes.current ? this.#failure : 'the API server is not being watched';
  }

  get conflicts(): readonly string[] {
    return this.#conflicts;
  }

  update(findings: LabelFindings): void {
    this.#findings = findings;
    this.#alarm.ring();
  }

  async run(): Promise<void> {
    await Promise.all([this.#nodes.run(this.#signal), this.#loop()]);
  }

  async #loop(): Promise<void> {
    while (!this.#signal.aborted) {
      const failure = await this.#reconcile().then(() => undefined, messageOf);
      if (failure && failure !== this.#failure && !this.#signal.aborted) {
        this.#deps.log.warn({ reason: failure }, 'cannot label the node');
      }
      this.#failure = failure;

      const pause = this.#paidUpAt - performance.now() - (WRITE_BURST - 1) * WRITE_INTERVAL_MS;
      if (pause > 0) await sleep(pause, undefined, { signal: this.#signal }).catch(() => {});
      await this.#alarm.sleep(RETRY_MS);
    }
  }

  async #reconcile(): Promise<void> {
    if (!this.#findings || !this.#nodes.synced) return;
    const { nodeName, log } = this.#deps;
    const node = this.#nodes.get(nodeName);
    if (!node) throw new Error(`there is no Node named ${nodeName}`);

    const { patch, conflicts } = planLabels(node, this.#findings);
    if (conflicts.some((key) => !this.#conflicts.includes(key))) {
      log.warn(
        { labels: conflicts },
        'leaving labels that someone else set; delete one to have Berth set it',
      );
    }
    this.#conflicts = conflicts;
    if (patch) await this.#write(node, patch);
  }

  async #write(node: Node, patch: NonNullable<LabelPlan['patch']>): Promise<void> {
    const { client, nodeName, log, metrics } = this.#deps;
    this.#paidUpAt = Math.max(this.#paidUpAt, performance.now()) + WRITE_INTERVAL_MS;
    // The plan holds only for this version: a label that has appeared since is not ours to overwrite.
    const body = { metadata: { ...patch, resourceVersion: node.metadata?.resourceVersion } };
    try {
      await client.patch(NODES, { name: nodeName }, { type: 'merge', body }, { signal: this.#signal });
      metrics.wroteNode('ok');
      log.info({ changed: Object.keys(patch.labels).length }, 'updated node labels');
    } catch (error) {
      metrics.wroteNode(isConflict(error) ? 'conflict' : 'error');
      // After a conflict the watch brings the newer Node, and with it the next attempt.
      if (!isConflict(error)) throw error;
    }
  }
}
