import type { Attributes, Features } from '../../rules/features.ts';
import type { DeviceLabels, WorkerConfig } from '../../rules/worker/defaults.ts';
import type { Labels } from '../findings.ts';
import type { Scan } from './scan.ts';

export interface FeatureSource {
  name: string;
  /**
   * Rejects only if none of its features can be read. Reads one file at a time, so that a read that hangs
   * holds a single thread of the pool.
   */
  discover(scan: Scan): Promise<void>;
  /** NFD's default labels, named without `feature.node.kubernetes.io/<source>-`. */
  labels(features: Features, config: WorkerConfig): Labels;
  /** By feature, how the names of the labels that it decides begin. */
  labelPrefixes: Readonly<Record<string, string>>;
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

/** A label of `true` for each condition that holds. */
export function labelsIf(conditions: Readonly<Record<string, boolean | undefined>>): Labels {
  return Object.fromEntries(
    Object.entries(conditions).flatMap(([name, holds]) => (holds ? [[name, 'true']] : [])),
  );
}

/** The name that a device's labels start with, or undefined if its class gets none. */
export function deviceLabel(
  device: Attributes,
  { deviceClassWhitelist, deviceLabelFields }: DeviceLabels,
): string | undefined {
  if (!deviceClassWhitelist.some((prefix) => (device.class ?? '').startsWith(prefix))) return undefined;
  return deviceLabelFields.map((field) => device[field] ?? '').join('_');
}

/** Shares one read, or its failure, among the features that need it. */
export function once<T>(read: () => Promise<T>): () => Promise<T> {
  let result: Promise<T> | undefined;
  return () => (result ??= read());
}
