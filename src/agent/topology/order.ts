import type { PolicyIndex } from '../../api/berth/node-policy.ts';
import type { Summary } from '../../hardware/summary.ts';
import { nameOf, ownedBy } from '../../kube/objects.ts';
import type { Node } from '../../kube/types.ts';

export interface Keep {
  kind: 'keep';
  owner: ReturnType<typeof ownedBy>;
  excluded: readonly string[];
  /** The resources of which the agent offers a healthy device. */
  served: readonly string[];
}

/** What is to become of this node's NodeResourceTopology. */
export type Order = Keep | { kind: 'remove' } | { kind: 'leave' };

export function orderOf(
  { features, devices }: PolicyIndex,
  node: Node,
  hardware: Pick<Summary, 'devices'>,
): Order {
  if (!features || features.trial) return { kind: 'leave' };
  if (!features.topology) return { kind: 'remove' };
  const healthy = devices ? hardware.devices.filter(({ fault }) => fault === undefined) : [];
  return {
    kind: 'keep',
    owner: ownedBy(node),
    excluded: Object.entries(features.topology.excludeList).flatMap(([name, resources]) =>
      name === '*' || name === nameOf(node) ? resources : [],
    ),
    served: [...new Set(healthy.map(({ resource }) => resource))],
  };
}
