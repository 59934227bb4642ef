import type { Taint } from '../api/nfd/rules.ts';
import type { Verdict } from './execute.ts';
import type { Features } from './features.ts';

export type Entries = Readonly<Record<string, string>>;

/** What the feature sources found on a node: NFD's worker would publish this as a NodeFeature. */
export interface NodeFacts {
  features: Features;
  /** Prefixes of the names of features that could not be read, such as `pci.`. They are unknown, not absent. */
  unknownFeatures: readonly string[];
  /** The features of which what is there is true, but more may exist. A miss on one is undecided. */
  partialFeatures?: readonly string[];
  /** By feature, the elements that this machine has no way to tell, such as some CPUID names. */
  unknownElements: Readonly<Record<string, ReadonlySet<string>>>;
  /** Those of features.d and custom rules may lack a prefix. */
  labels: Entries;
  /** Like `labels`, but something unknown might replace them. A key that is in `labels` too is decided. */
  heldLabels?: Entries;
  /** Prefixes of the whole keys of labels that may be missing because of a failed read. */
  unknownLabels: readonly string[];
  /** Of the custom rules, if an explanation was asked for. */
  verdicts?: readonly Verdict[];
}

export type OutputKind = 'labels' | 'annotations' | 'taints' | 'extendedResources';

/** What a Node is to have. The API server accepts every entry. */
export interface NodeOutput {
  labels: Entries;
  annotations: Entries;
  taints: readonly Taint[];
  extendedResources: Entries;
  /** The keys above whose value is only for a Node that has none. A taint's is `key:effect`. */
  held: Readonly<Record<OutputKind, readonly string[]>>;
  /** Prefixes, for `isUnknown`, of the keys that must not be pruned, because what decides them is unknown. */
  unknown: Readonly<Record<OutputKind, readonly string[]>>;
}
