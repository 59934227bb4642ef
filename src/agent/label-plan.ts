import type { LabelFindings } from '../hardware/findings.ts';
import type { Node } from '../kube/types.ts';

/** Lists the labels that the agent made, and so may change and remove: sorted, and joined by commas. */
export const OWNED_LABELS = 'berth.dev/owned-labels';
/** Most labels have this prefix, so the list leaves it out. */
const USUAL_PREFIX = 'feature.node.kubernetes.io/';

export interface LabelPlan {
  /** A merge patch of the Node's metadata, unless there is nothing to change. */
  patch?: { labels: Record<string, string | null>; annotations: Record<string, string | null> };
  /** Labels that someone else set first, to a value other than the one found. They stay as they are. */
  conflicts: string[];
}

export function planLabels(
  node: Node,
  { labels: wanted, unknownLabels }: Omit<LabelFindings, 'problems'>,
): LabelPlan {
  const present = new Map(Object.entries(node.metadata?.labels ?? {}));
  const listed = node.metadata?.annotations?.[OWNED_LABELS] ?? '';
  const owned = new Set(parseKeys(listed));
  const labels: Record<string, string | null> = {};
  const conflicts = [];

  for (const key of owned) {
    if (Object.hasOwn(wanted, key) || unknownLabels.some((prefix) => key.startsWith(prefix))) continue;
    owned.delete(key);
    if (present.has(key)) labels[key] = null;
  }
  for (const [key, value] of Object.entries(wanted)) {
    if (present.get(key) === value) continue;
    if (present.has(key) && !owned.has(key)) {
      conflicts.push(key);
    } else {
      labels[key] = value;
      owned.add(key);
    }
  }

  const list = formatKeys([...owned]);
  if (Object.keys(labels).length === 0 && list === listed) return { conflicts };
  return { patch: { labels, annotations: { [OWNED_LABELS]: list || null } }, conflicts };
}

function parseKeys(list: string): string[] {
  const names = list.split(',').map((name) => name.trim());
  return names.filter(Boolean).map((name) => (name.includes('/') ? name : USUAL_PREFIX + name));
}

function formatKeys(keys: readonly string[]): string {
  return keys
    .map((key) => (key.startsWith(USUAL_PREFIX) ? key.slice(USUAL_PREFIX.length) : key))
    .sort()
    .join();
}
