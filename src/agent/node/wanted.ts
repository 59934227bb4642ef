import type { Publishing } from '../../api/berth/node-policy.ts';
import type { NodeOutput } from '../../rules/facts.ts';

export interface HardwareLabels {
  labels: Readonly<Record<string, string>>;
  /** The keys whose value is only for a Node that has none. */
  held?: readonly string[];
  /** Prefixes of the keys that must not be pruned. */
  unknown: readonly string[];
}

export interface FeatureOutput extends NodeOutput {
  instance?: string;
  taintKeys: readonly string[];
  publishing: Publishing;
}

/** What the Node is to have. A module that is absent here is inactive, and what it once wrote stays. */
export interface WantedNode {
  /** Listed in Berth's own annotation. Never takes over a label that someone else set. */
  hardware?: HardwareLabels;
  /** Listed in NFD's annotations, so that either can carry on from the other. */
  features?: FeatureOutput;
  /** With no coordinator to say whether NFD runs, `hardware` holds the feature labels too. */
  standalone?: boolean;
}
