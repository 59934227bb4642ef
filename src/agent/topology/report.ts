import type { NodeResourceTopology } from '../../api/kinds.ts';
import type { NumaNode } from '../../hardware/numa.ts';
import type { Assignments } from '../kubelet/kubelet.ts';
import { fingerprintOf } from './fingerprint.ts';
import type { TopologyManager } from './kubelet-config.ts';
import { zonesOf } from './zones.ts';

/** All that is read from the node. */
export interface Survey {
  nodes: readonly NumaNode[];
  coreKinds: ReadonlyMap<string, string>;
  assignments: Assignments;
  manager: TopologyManager;
}

export type Report = Pick<NodeResourceTopology, 'zones' | 'attributes' | 'topologyPolicies'>;

// Deprecated in favour of the attributes, but older schedulers read nothing else.
const POLICY_NAMES = {
  'best-effort': 'BestEffort',
  restricted: 'Restricted',
  'single-numa-node': 'SingleNUMANode',
};
const SCOPE_NAMES = { container: 'ContainerLevel', pod: 'PodLevel' };

export function reportOf(survey: Survey, excluded: readonly string[]): Report {
  const { nodes, coreKinds, assignments } = survey;
  const { policy, scope } = survey.manager;
  const { pods } = assignments;
  return {
    zones: zonesOf(nodes, assignments, excluded),
    attributes: [
      { name: 'topologyManagerPolicy', value: policy },
      { name: 'topologyManagerScope', value: scope },
      ...[...coreKinds].map(([name, value]) => ({ name, value })),
      ...(pods.length > 0 ? [{ name: 'nodeTopologyPodsFingerprint', value: fingerprintOf(pods) }] : []),
    ],
    topologyPolicies: [policy === 'none' ? 'None' : POLICY_NAMES[policy] + SCOPE_NAMES[scope]],
  };
}
