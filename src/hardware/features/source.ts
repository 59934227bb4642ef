import type { Attributes, Features } from '../../rules/features.ts';
import type { Labels } from '../findings.ts';
import type { Host } from '../host.ts';

export interface FeatureSource {
  name: string;
  /**
   * Rejects if the host cannot be read. Reads one file at a time, so that a read that hangs holds
   * a single thread of the pool.
   */
  discover(host: Host): Promise<Partial<Features>>;
  /** NFD's default labels, named without `feature.node.kubernetes.io/<source>-`. */
  labels(features: Features): Labels;
}

/** One label per attribute: all of them, or those that `wanted` accepts. */
export function labelsFrom(
  prefix: string,
  attributes: Attributes = {},
  wanted: (name: string) => boolean = () => true,
): Labels {
  return Object.fromEntries(
    Object.entries(attributes)
      .filter(([name]) => wanted(name))
      .map(([name, value]) => [prefix + name, value]),
  );
}

/** Leaves out the entries that have no value. */
export function definedOnly<T>(entries: Record<string, T | undefined>): Record<string, T> {
  return Object.fromEntries(
    Object.entries(entries).filter((entry): entry is [string, T] => entry[1] !== undefined),
  );
}
