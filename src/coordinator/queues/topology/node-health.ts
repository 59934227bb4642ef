import { podsNeeded } from '../../../admission/lifecycle/reservations.ts';
import { HOSTNAME, suits } from '../../../admission/topology/hosts.ts';
import type { Ledger } from '../../../admission/topology/ledger.ts';
import { hostnamesOf, podsIn } from '../../../admission/topology/replacement.ts';
import type { Workload } from '../../../api/kueue/kinds.ts';
import { isReady } from '../../../kube/objects.ts';
import type { Node, Pod } from '../../../kube/types.ts';
import { isLeaving, type PlacedSet } from './placed-sets.ts';

/** A node that is not ready has this long to come back. */
const GRACE_MS = 30_000;

export interface Health {
  /** The hostnames on which no pod of the set could start now. */
  closed: ReadonlySet<string>;
  /** Those of them that need a replacement. */
  failed: ReadonlySet<string>;
  /** When one more will have failed, if nothing changes. */
  dueAt: number;
}

export type CheckedSet = PlacedSet & Health;

export interface Cluster {
  ledger: Ledger;
  nodeNamed: (name: string) => Node | undefined;
  now: number;
}

/** A node is kept for as long as one of the set's pods is on it, or the set has all the pods that it still needs. */
export function healthOf(workload: Workload, set: PlacedSet, { ledger, nodeNamed, now }: Cluster): Health {
  const health = { closed: new Set<string>(), failed: new Set<string>(), dueAt: Infinity };
  const kind = ledger
    .heldBy(workload.metadata?.uid ?? '')
    .find(({ podSet }) => podSet.name === set.podSet.name);
  if (!kind) return health;

  const nodesOf = (hostname: string): string[] =>
    ledger.hostsIn([HOSTNAME], [hostname]).map(({ name }) => name);
  for (const hostname of hostnamesOf(set.placement)) {
    if (!ledger.hostsIn([HOSTNAME], [hostname]).some(({ node }) => suits(node, kind)))
      health.closed.add(hostname);
  }
  if (health.closed.size === 0) return health;

  const staying = set.pods.filter((pod) => nodeNamed(pod.spec?.nodeName ?? '') && !isLeaving(pod));
  if (staying.length >= Math.min(podsNeeded(workload, set.podSet), podsIn(set.placement))) return health;
  const inUse = new Set(staying.map(hostnameOf));
  for (const hostname of health.closed) {
    if (inUse.has(hostname)) continue;
    const failsAt = Math.max(0, ...nodesOf(hostname).map((name) => graceEnd(nodeNamed(name))));
    if (failsAt <= now) health.failed.add(hostname);
    else health.dueAt = Math.min(health.dueAt, failsAt);
  }
  return health;
}

export function hostnameOf({ spec }: Pod): string | undefined {
  return spec?.nodeSelector?.[HOSTNAME];
}

function graceEnd(node: Node = {}): number {
  const since = node.status?.conditions?.find(({ type }) => type === 'Ready')?.lastTransitionTime;
  return since && !isReady(node) ? Date.parse(since) + GRACE_MS : 0;
}
