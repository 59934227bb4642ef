import type { Summary } from '../hardware/summary.ts';
import type { Holders } from './holders.ts';
import type { PluginStatus } from './kubelet/plugin.ts';
import type { Standing } from './offers/service.ts';

/** What the agent says about itself, through its probes and metrics. */
export interface AgentState {
  hardware: Summary;
  standings: readonly Standing[];
  holders: Holders;
  /** It knows whether to serve devices: from the coordinator, from its last run, or by being standalone. */
  hasPolicy: boolean;
  resources: ReadonlyMap<string, PluginStatus>;
  /** How long ago the loop that talks to the kubelet last came round. */
  kubeletLoopAgeMs: number;
  labels: { trouble?: string; conflicts: readonly string[] };
}
