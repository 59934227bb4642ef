import type { Placement } from '../../../admission/model.ts';
import type { Workload } from '../../../api/kueue/kinds.ts';
import { GATE, LABEL } from '../../../api/kueue/names.ts';
import { expand } from '../../../api/kueue/topology-assignment.ts';
import type { PodSet } from '../../../api/kueue/workload.ts';
import type { Pod } from '../../../kube/types.ts';
import { chargedUntil } from '../started-pods.ts';

/** A pod set that has a topology assignment. */
export interface PlacedSet {
  podSet: PodSet;
  placement: Placement;
  /** Those that have not ended. */
  pods: Pod[];
}

export function isPlaced({ status }: Workload = {}): boolean {
  return status?.admission?.podSetAssignments?.some((each) => each.topologyAssignment) ?? false;
}

export function placedSetsOf({ spec, status }: Workload, pods: readonly Pod[] = [], now = 0): PlacedSet[] {
  return (status?.admission?.podSetAssignments ?? []).flatMap(({ name, topologyAssignment }) => {
    const podSet = spec?.podSets?.find((each) => each.name === name);
    if (!podSet || !topologyAssignment) return [];
    const own = pods.filter(
      (pod) => pod.metadata?.labels?.[LABEL.podSet] === name && chargedUntil(pod) > now,
    );
    return [{ podSet, placement: expand(topologyAssignment), pods: own }];
  });
}

export function isGated({ spec }: Pod): boolean {
  return spec?.schedulingGates?.some(({ name }) => name === GATE.topology) ?? false;
}

export function isLeaving({ metadata }: Pod): boolean {
  return metadata?.deletionTimestamp !== undefined;
}
