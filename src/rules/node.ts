import type { FeatureGroup, RuleSet, ThirdPartyFeatures } from '../api/berth/node-policy.ts';
import { Draft } from './draft.ts';
import type { Verdict } from './execute.ts';
import type { NodeFacts, NodeOutput } from './facts.ts';
import { contributions, mergeElements } from './merge.ts';
import { capProblems, type RuleProblem } from './problems.ts';
import { type Permissions, Publisher } from './publish.ts';
import { Runner } from './runner.ts';
import { Scope } from './scope.ts';
import { byText } from './text.ts';

export interface NodeInput extends Permissions {
  readonly nodeName: string;
  readonly facts: NodeFacts;
  readonly thirdParties: readonly ThirdPartyFeatures[];
  readonly ruleSets: readonly RuleSet[];
  readonly groups: readonly FeatureGroup[];
  /** Gives each verdict a reason for every term that was tried. */
  readonly explain?: boolean;
}

export type { Verdict };

export interface NodeDecision extends NodeOutput {
  /** Whether the node is in each group. An undecided group is left out. */
  groups: Record<string, boolean>;
  problems: RuleProblem[];
  /** In the order that the rules ran. */
  verdicts: Verdict[];
}

/** Does for one node what NFD's master does between the NodeFeatures and the Node. */
export function decideNode(input: NodeInput): NodeDecision {
  const { nodeName, facts, thirdParties, publishing, explain } = input;
  const parts = contributions(nodeName, facts, thirdParties);
  const known = { ...facts, features: mergeElements(parts.map(({ features }) => features)) };
  const runner = new Runner(input.ruleSets.length + input.groups.length, explain);

  const draft = new Draft();
  for (const prefix of facts.unknownLabels) draft.unknown.labels.add(prefix);
  for (const { source, thirdParty, labels, heldLabels = {} } of parts) {
    if (thirdParty && publishing.denyNodeFeatureLabels) continue;
    draft.addHeldLabels(Object.entries(heldLabels), { source });
    draft.add('labels', Object.entries(labels), { source });
  }

  const scope = new Scope(known);
  for (const { name, rules } of byName(input.ruleSets))
    runner.run(`NodeFeatureRule ${name}`, rules, scope, draft);

  const groups = byName(input.groups).flatMap(({ name, rules }): [string, boolean][] => {
    // A group sees only its own backreferences.
    const outcomes = runner.run(`NodeFeatureGroup ${name}`, rules, new Scope(known));
    if (outcomes.includes('matched')) return [[name, true]];
    return outcomes.includes('undecided') ? [] : [[name, false]];
  });

  const publisher = new Publisher(draft, scope, input);
  return {
    ...publisher.publish(),
    groups: Object.fromEntries(groups),
    problems: capProblems([...runner.problems, ...publisher.problems]),
    verdicts: runner.verdicts,
  };
}

function byName<T extends { name: string }>(objects: readonly T[]): T[] {
  return objects.toSorted((a, b) => byText(a.name, b.name));
}
