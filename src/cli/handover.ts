import type { PolicyIndex } from '../api/berth/node-policy.ts';
import type { KubeClient } from '../kube/client.ts';
import type { Workload } from '../modules/rivals.ts';
import type { Install } from '../modules/settings.ts';
import type { Say } from './cluster.ts';

/** What `berth adopt` has to know of the tool that a module replaces. */
export interface Handover {
  /** How to stop the tool safely, which runs as these workloads. */
  advice(client: KubeClient, workloads: readonly Workload[], install: Install): Promise<string> | string;
  /**
   * Whether the agents have been told all that the tool's objects say. A module in which they have no part is
   * complete once it has its webhooks.
   */
  isComplete?(index: PolicyIndex): boolean;
  /** Says what adopting would change for the worse, and returns that in short, with what to do about it. */
  objection(client: KubeClient, install: Install, timeoutMs: number, say: Say): Promise<string | undefined>;
  /** Runs once the tool has stopped, before its CRDs are taken. It can be repeated. */
  prepare?(client: KubeClient, say: Say): Promise<void>;
  /** Says what is left to do once the module is active. */
  finish?(client: KubeClient, timeoutMs: number, say: Say): Promise<void>;
}
