import type { Settings } from '../../api/berth/settings.ts';
import {
  NODE_FEATURE_GROUPS,
  NODE_FEATURE_RULES,
  type NodeFeatureDiscovery,
  type NodeFeatureGroup,
  type NodeFeatureRule,
} from '../../api/kinds.ts';
import type { Rule } from '../../api/nfd/rules.ts';
import { checkRules } from '../../rules/check.ts';
import { inFeatureDomain } from '../../rules/entries.ts';
import type { Findings } from '../webhooks/review.ts';
import { checkDiscovery } from './settings.ts';

export function validateFeatureObject(kind: string, object: unknown, { features }: Settings): Findings {
  if (kind === NODE_FEATURE_RULES.kind) {
    const { rules } = (object as NodeFeatureRule).spec;
    const { errors, warnings } = checkRules(rules, 'spec.rules');
    return { errors, warnings: [...warnings, ...unlistedTaints(rules, features.taintKeys)] };
  }
  if (kind === NODE_FEATURE_GROUPS.kind) {
    return checkRules((object as NodeFeatureGroup).spec.featureGroupRules, 'spec.featureGroupRules');
  }
  return checkDiscovery((object as NodeFeatureDiscovery).spec);
}

function unlistedTaints(rules: readonly Rule[], listed: readonly string[]): string[] {
  return rules.flatMap(({ taints = [] }, index) =>
    taints
      .filter(({ key }) => !inFeatureDomain(key) && !listed.includes(key))
      .map(
        ({ key }) =>
          `spec.rules[${index}].taints: ${key} is not set until Berth's value features.taintKeys lists it`,
      ),
  );
}
