import { OWNED_LABELS } from '../../api/berth/names.ts';
import { trackingNames } from '../../api/nfd/names.ts';
import type { Node } from '../../kube/types.ts';
import { taintId } from '../../rules/draft.ts';
import { inFeatureDomain, keyFault, NOUNS } from '../../rules/entries.ts';
import type { OutputKind } from '../../rules/facts.ts';
import { isFiltered } from '../../rules/filters.ts';
import { isUnknown } from '../../rules/unknown-keys.ts';
import { type Settlement, settle } from './claims.ts';
import { FEATURE_PREFIX, readKeys, readList, writeKeys, writeList } from './tracking.ts';
import type { FeatureOutput, WantedNode } from './wanted.ts';

type Patch = Record<string, string | null>;
type Taint = NonNullable<NonNullable<Node['spec']>['taints']>[number];

/** What one kind of output needs changed, with its list. A step is written whole, so the list is never out of step. */
export interface Step extends Settlement {
  kind: OutputKind;
  labels?: Patch;
  annotations: Patch;
  taints?: Taint[];
  status?: { capacity: Patch; allocatable: Patch };
}

export interface NodePlan {
  /** Only those that change something. */
  steps: Step[];
  conflicts: string[];
}

export function planNode(node: Node, wanted: WantedNode): NodePlan {
  const { features } = wanted;
  const steps = [
    planLabels(node, wanted),
    ...(features
      ? [planAnnotations(node, features), planTaints(node, features), planResources(node, features)]
      : []),
  ];
  return {
    steps: steps.filter(({ changes, annotations }) => changes.size + Object.keys(annotations).length > 0),
    conflicts: steps.flatMap(({ kind, conflicts }) => conflicts.map((key) => `${NOUNS[kind]} ${key}`)),
  };
}

/** All that a plan would take from a Node or change on it, and the taints that it would add. */
export function describeDisruptions(node: Node, { steps }: NodePlan): string[] {
  return steps.flatMap(({ kind, changes }) => {
    const present = presentOn(node, kind);
    return [...changes].flatMap(([key, value]) => {
      const subject = `the ${NOUNS[kind]} ${key}`;
      if (value === null) return `would remove ${subject}`;
      if (present.has(key)) return `would change ${subject} from "${present.get(key)}" to "${value}"`;
      return kind === 'taints' ? `would add ${subject}` : [];
    });
  });
}

function planLabels(node: Node, { hardware, features, standalone }: WantedNode): Step {
  const nfdList = trackingNames(features?.instance).labels;
  const [inOwnList, inNfdList] = [readKeys(node, OWNED_LABELS), new Set(readKeys(node, nfdList))];
  const fromFeatures = toMap(features?.labels);
  const fromHardware = new Map([...toMap(hardware?.labels)].filter(([key]) => !fromFeatures.has(key)));
  const isFeatures = (key: string): boolean =>
    fromFeatures.has(key) ||
    (!fromHardware.has(key) && (inNfdList.has(key) || key.startsWith(FEATURE_PREFIX)));
  const owned = features ? [...inOwnList, ...inNfdList] : inOwnList;

  // While the features module is inactive NFD may be running, and may have come to list one of our labels.
  const keepsForFeatures = (key: string): boolean => inNfdList.has(key) || (!standalone && isFeatures(key));
  const hardwarePart = settle({
    present: presentOn(node, 'labels'),
    owned: features ? owned.filter((key) => !isFeatures(key)) : owned,
    wanted: fromHardware,
    held: hardware?.held,
    keeps: (key) =>
      !hardware || isUnknown(key, hardware.unknown) || !!keyFault('labels', key) || keepsForFeatures(key),
    overwrite: false,
  });
  // NFD's list can hold a vendor's labels, which are not gone just because the vendor's library is slow.
  const featurePart =
    features &&
    settleFeatures(node, 'labels', features, fromFeatures, owned.filter(isFeatures), hardware?.unknown);

  const changes = new Map([...hardwarePart.changes, ...(featurePart?.changes ?? [])]);
  return {
    kind: 'labels',
    changes,
    owned: [...hardwarePart.owned, ...(featurePart?.owned ?? [])],
    conflicts: [...hardwarePart.conflicts, ...(featurePart?.conflicts ?? [])],
    labels: Object.fromEntries(changes),
    annotations: {
      ...writeKeys(node, OWNED_LABELS, hardwarePart.owned),
      ...(featurePart && writeKeys(node, nfdList, featurePart.owned)),
    },
  };
}

function planAnnotations(node: Node, features: FeatureOutput): Step {
  const { annotations: list, obsolete } = trackingNames(features.instance);
  const settlement = settleFeatures(
    node,
    'annotations',
    features,
    toMap(features.annotations),
    readKeys(node, list),
  );
  const leftovers = obsolete.filter((key) => presentOn(node, 'annotations').has(key));
  const annotations = {
    ...Object.fromEntries(settlement.changes),
    ...Object.fromEntries(leftovers.map((key) => [key, null])),
    ...writeKeys(node, list, settlement.owned),
  };
  return { kind: 'annotations', ...settlement, annotations };
}

function planResources(node: Node, features: FeatureOutput): Step {
  const list = trackingNames(features.instance).extendedResources;
  const wanted = toMap(features.extendedResources);
  const settlement = settleFeatures(node, 'extendedResources', features, wanted, readKeys(node, list));
  // The kubelet copies a capacity to allocatable, but is slow to take it back.
  const removals = [...settlement.changes].filter(([, value]) => value === null);
  return {
    kind: 'extendedResources',
    ...settlement,
    annotations: writeKeys(node, list, settlement.owned),
    status: { capacity: Object.fromEntries(settlement.changes), allocatable: Object.fromEntries(removals) },
  };
}

function planTaints(node: Node, features: FeatureOutput): Step {
  const list = trackingNames(features.instance).taints;
  const listed = new Map(readList(node, list).map((item) => [item.replace(/=[^:]*/, ''), item]));
  const wanted = new Map(features.taints.map((taint) => [taintId(taint), taint]));
  const values = new Map(features.taints.map((taint) => [taintId(taint), taint.value ?? '']));
  const settlement = settleFeatures(node, 'taints', features, values, listed.keys());

  const { changes, owned } = settlement;
  const items = owned.map((id) => {
    const { key, value, effect } = wanted.get(id) ?? {};
    const stays = features.held.taints.includes(id) && !changes.has(id) && listed.has(id);
    return key && !stays ? `${key}${value ? `=${value}` : ''}:${effect}` : (listed.get(id) ?? id);
  });
  const taints = [
    ...(node.spec?.taints ?? []).filter((taint) => !changes.has(taintId(taint))),
    ...[...changes.keys()].flatMap((id) => wanted.get(id) ?? []),
  ];
  return {
    kind: 'taints',
    ...settlement,
    annotations: writeList(node, list, items),
    taints: changes.size > 0 ? taints : undefined,
  };
}

function settleFeatures(
  node: Node,
  kind: OutputKind,
  features: FeatureOutput,
  wanted: ReadonlyMap<string, string>,
  owned: Iterable<string>,
  alsoUnknown: readonly string[] = [],
): Settlement {
  const unknown = [...features.unknown[kind], ...alsoUnknown];
  // NFD may have written a key that an agent is not allowed to remove. Trying would fail the whole write.
  const isForbidden = (id: string): boolean => {
    const [key = ''] = id.split(':');
    if (keyFault(kind, key)) return true;
    return kind === 'taints' && !inFeatureDomain(key) && !features.taintKeys.includes(key);
  };
  const keeps = (id: string): boolean =>
    (isUnknown(id, unknown) && !isFiltered(kind, id, features.publishing)) || isForbidden(id);
  return settle({
    present: presentOn(node, kind),
    owned,
    wanted,
    held: features.held[kind],
    keeps,
    overwrite: !features.publishing.spareForeignKeys,
  });
}

function presentOn({ metadata, spec, status }: Node, kind: OutputKind): Map<string, string> {
  if (kind === 'taints') return new Map(spec?.taints?.map((taint) => [taintId(taint), taint.value ?? '']));
  return toMap(kind === 'extendedResources' ? status?.capacity : metadata?.[kind]);
}

function toMap(entries: Readonly<Record<string, string>> = {}): Map<string, string> {
  return new Map(Object.entries(entries));
}
