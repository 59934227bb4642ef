import type { Summary } from '../hardware/summary.ts';
import type { PluginStatus } from './kubelet/plugin.ts';

/** What the agent says about itself, through its probes and metrics. */
export interface AgentState {
  hardware: Summary;
  resources: ReadonlyMap<string, PluginStatus>;
  /** How long ago the loop that talks to the kubelet last came round. */
  kubeletLoopAgeMs: number;
  labels: { trouble?: string; conflicts: readonly string[] };
}
