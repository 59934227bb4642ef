// Decides which of a pod set's gated pods go into which of its domains.
import type { TopologyRequest } from '../../api/kueue/workload.ts';
import type { Placement } from '../model.ts';
import { labelOf, type Labels } from '../node-fit.ts';
import { domainKey } from './hosts.ts';

/** A pod that has not ended. */
export interface Member {
  labels?: Labels;
  nodeSelector?: Labels;
  gated: boolean;
  /** It is being deleted, and has its place until it is gone. */
  leaving: boolean;
  /** The selector of a write that may yet turn out to have released it. */
  promised?: Labels;
}

export interface Ranking {
  request?: TopologyRequest;
  /** The index of the set's first pod. */
  firstIndex: number;
}

interface Place {
  values: readonly string[];
  spare: number;
  leaving: number;
}

/**
 * A pod goes to the domain of its rank, and waits if that is closed or a leaving pod is in its way. A pod that has
 * no rank, or whose place another has taken, goes to the first domain with a place to spare.
 */
export function releasesOf<Pod extends Member>(
  { levels, domains }: Placement,
  pods: readonly Pod[],
  ranking: Ranking,
  isOpen: (values: readonly string[]) => boolean,
): { pod: Pod; selector: Labels }[] {
  const places = new Map<string, Place>();
  const byRank = domains.flatMap(({ values, count }) => {
    const place = places.get(domainKey(values)) ?? { values, spare: 0, leaving: 0 };
    places.set(domainKey(values), place);
    place.spare += count;
    return Array.from({ length: count }, () => place);
  });
  const placeOf = (selector: Labels | undefined): Place | undefined =>
    selector && places.get(domainKey(levels.map((level) => labelOf(selector, level))));

  const releases: { pod: Pod; selector: Labels }[] = [];
  function give(pod: Pod, place: Place): void {
    place.spare--;
    const selector = Object.fromEntries(levels.map((level, index) => [level, place.values[index] ?? '']));
    if (isOpen(place.values)) releases.push({ pod, selector });
  }
  const waiting: Pod[] = [];
  for (const pod of pods) {
    const place = placeOf(pod.gated ? pod.promised : pod.nodeSelector);
    if (!place) {
      if (pod.gated && !pod.leaving) waiting.push(pod);
    } else if (pod.gated) {
      give(pod, place);
    } else {
      place.spare--;
      place.leaving += Number(pod.leaving);
    }
  }
  const unranked: Pod[] = [];
  for (const pod of waiting) {
    const place = byRank[rankOf(pod, byRank.length, ranking) ?? -1];
    if (place && place.spare > 0) give(pod, place);
    else if (place && place.leaving > 0) place.leaving--;
    else unranked.push(pod);
  }
  for (const place of places.values()) {
    if (place.spare <= 0 || unranked.length === 0 || !isOpen(place.values)) continue;
    for (const pod of unranked.splice(0, place.spare)) give(pod, place);
  }
  return releases;
}

export function rankOf(
  { labels }: Pick<Member, 'labels'>,
  count: number,
  { request = {}, firstIndex }: Ranking,
): number | undefined {
  const read = (key = ''): number | undefined => {
    const text = labelOf(labels, key) ?? '';
    return /^\d+$/.test(text) ? Number(text) : undefined;
  };
  const index = read(request.podIndexLabel);
  if (index === undefined) return undefined;
  if (request.subGroupIndexLabel === undefined) return index - firstIndex;
  const subGroup = read(request.subGroupIndexLabel);
  const size = count / (request.subGroupCount ?? 0);
  return subGroup !== undefined && Number.isInteger(size) && index < size
    ? subGroup * size + index
    : undefined;
}
