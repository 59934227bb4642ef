import { ALL_NODES, AUDIENCE_LABEL, OWNER_LABEL, POLICY_INDEX } from '../../api/berth/names.ts';
import type { PolicyIndex } from '../../api/berth/node-policy.ts';
import { digestOf, specDigest } from '../../api/digest.ts';
import type { NodePolicy } from '../../api/kinds.ts';
import type { NodeModuleName } from '../../modules/module.ts';
import type { WantedPolicies } from './wanted.ts';

export const MODULES_IN_INDEX: readonly NodeModuleName[] = ['devices', 'features'];
/** After this many failures in a row, the index no longer waits for a policy. */
export const PATIENCE_FAILURES = 4;

type Lookup = (name: string) => NodePolicy | undefined;

export function isInIndex(module: string): module is NodeModuleName {
  return MODULES_IN_INDEX.some((name) => name === module);
}

export function isStoredAs(wanted: NodePolicy, stored: NodePolicy | undefined): boolean {
  return (
    stored !== undefined &&
    specDigest(stored) === specDigest(wanted) &&
    [OWNER_LABEL, AUDIENCE_LABEL].every((key) => labelOf(stored, key) === labelOf(wanted, key))
  );
}

/** The index that describes what is stored, or undefined while policies that it must cover are being written. */
export function planIndex(wanted: WantedPolicies, stored: Lookup): PolicyIndex | undefined {
  const before = stored(POLICY_INDEX)?.spec.index;
  const held = lacksDeviceOrder(wanted, stored, before) ? 'devices' : undefined;
  const parts = new Map([...wanted.parts].filter(([module]) => module !== held));
  const undeclared = MODULES_IN_INDEX.filter((module) => !parts.has(module));
  const index: PolicyIndex = { ...before, ...Object.fromEntries(parts), policies: {}, partial: undefined };
  const changing = MODULES_IN_INDEX.filter(
    (module) => digestOf([index[module]]) !== digestOf([before?.[module]]),
  );

  if (undeclared.length > 0) {
    index.partial = before?.partial;
    for (const [name, digest] of Object.entries(before?.policies ?? {})) {
      const policy = stored(name);
      if (!policy) index.policies[name] = digest;
      else if (!parts.has(moduleOf(policy))) index.policies[name] = specDigest(policy);
    }
  }
  for (const [name, { module, policy, failures }] of wanted.byName) {
    if (module === held) continue;
    const current = stored(name);
    const forAll = labelOf(policy, AUDIENCE_LABEL) === ALL_NODES;
    // One node's policy is not listed, so it has to be there before its module appears in the index.
    const awaited = forAll || changing.includes(module);
    if (!isStoredAs(policy, current) && awaited && failures < PATIENCE_FAILURES) return undefined;
    if (!current && failures >= PATIENCE_FAILURES) index.partial = true;
    if (current && forAll) index.policies[name] = specDigest(current);
  }
  return index;
}

/** Whether agents would lose an order that cannot be stored, or begin without it, and so serve what it excludes. */
function lacksDeviceOrder({ byName, parts }: WantedPolicies, stored: Lookup, before?: PolicyIndex): boolean {
  const changing = digestOf([parts.get('devices')]) !== digestOf([before?.devices]);
  return [...byName].some(
    ([name, { policy, failures }]) =>
      (policy.spec.devicePolicy ?? policy.spec.intelPlugin) &&
      failures >= PATIENCE_FAILURES &&
      !stored(name) &&
      (changing || before?.policies[name] !== undefined),
  );
}

/** Whether a stored policy that no module wants can go without any agent acting on half a change. */
export function canDelete(
  policy: NodePolicy,
  { parts }: WantedPolicies,
  index: PolicyIndex | undefined,
): boolean {
  const module = moduleOf(policy);
  if (!parts.has(module) || index?.policies[policy.metadata?.name ?? ''] !== undefined) return false;
  return parts.get(module) !== undefined || index?.[module] === undefined;
}

function moduleOf(policy: NodePolicy): NodeModuleName {
  return labelOf(policy, OWNER_LABEL) as NodeModuleName;
}

function labelOf({ metadata }: NodePolicy, key: string): string | undefined {
  return metadata?.labels?.[key];
}
