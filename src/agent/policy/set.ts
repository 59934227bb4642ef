import { ALL_NODES, AUDIENCE_LABEL, POLICY_INDEX } from '../../api/berth/names.ts';
import type { BitstreamOrder, IntelOrder, PolicyOrder } from '../../api/berth/device-orders.ts';
import type { FeatureGroup, PolicyIndex, RuleSet, ThirdPartyFeatures } from '../../api/berth/node-policy.ts';
import { specDigest } from '../../api/digest.ts';
import type { NodePolicy } from '../../api/kinds.ts';
import { nameOf } from '../../kube/objects.ts';

/** All that this node is told to do. */
export interface PolicySet {
  /** Of the index. */
  digest: string;
  index: PolicyIndex;
  ruleSets: readonly RuleSet[];
  groups: readonly FeatureGroup[];
  thirdParties: readonly ThirdPartyFeatures[];
  devicePolicies: readonly PolicyOrder[];
  intelPlugins: readonly IntelOrder[];
  bitstreams: readonly BitstreamOrder[];
}

/** Undefined while the coordinator is halfway through a change, or something that the index lists is missing. */
export function completeSet(policies: readonly NodePolicy[]): PolicySet | undefined {
  const byName = new Map(policies.map((policy) => [nameOf(policy), policy]));
  const indexPolicy = byName.get(POLICY_INDEX);
  const index = indexPolicy?.spec.index;
  if (!indexPolicy || !index) return undefined;

  const members = policies.filter(({ metadata }) => metadata?.labels?.[AUDIENCE_LABEL] !== ALL_NODES);
  for (const [name, digest] of Object.entries(index.policies)) {
    const policy = byName.get(name);
    if (!policy || specDigest(policy) !== digest) return undefined;
    members.push(policy);
  }
  return {
    digest: specDigest(indexPolicy),
    index,
    ruleSets: members.flatMap(({ spec }) => spec.ruleSet ?? []),
    groups: members.flatMap(({ spec }) => spec.group ?? []),
    thirdParties: members.flatMap(({ spec }) => spec.nodeFeature ?? []),
    devicePolicies: members.flatMap(({ spec }) => spec.devicePolicy ?? []),
    intelPlugins: members.flatMap(({ spec }) => spec.intelPlugin ?? []),
    bitstreams: members.flatMap(({ spec }) => spec.bitstreams ?? []),
  };
}

/** What an agent with no coordinator does. */
export const STANDALONE: PolicySet = {
  digest: '',
  index: { policies: {}, devices: {}, features: { publishing: {}, taintKeys: [] } },
  ruleSets: [],
  groups: [],
  thirdParties: [],
  devicePolicies: [],
  intelPlugins: [],
  bitstreams: [],
};
