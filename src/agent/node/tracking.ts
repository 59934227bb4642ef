// The annotations that list what the agent owns, in NFD's format.
import type { Node } from '../../kube/types.ts';
import { qualify } from '../../rules/entries.ts';

export const FEATURE_PREFIX = qualify('');

export function readList({ metadata }: Node, annotation: string): string[] {
  const items = (metadata?.annotations?.[annotation] ?? '').split(',');
  return items.map((item) => item.trim()).filter(Boolean);
}

export function readKeys(node: Node, annotation: string): string[] {
  return readList(node, annotation).map(qualify);
}

/** The part of a merge patch that makes a list hold these items. One that already does, in any order, is left. */
export function writeList(
  node: Node,
  annotation: string,
  items: readonly string[],
): Record<string, string | null> {
  const before = readList(node, annotation);
  if (before.toSorted().join() === items.toSorted().join()) return {};
  return { [annotation]: items.join() || null };
}

/** Most keys are in the feature domain, so the list leaves that out. */
export function writeKeys(
  node: Node,
  annotation: string,
  keys: readonly string[],
): Record<string, string | null> {
  const names = keys.map((key) => (key.startsWith(FEATURE_PREFIX) ? key.slice(FEATURE_PREFIX.length) : key));
  return writeList(node, annotation, names.sort());
}
