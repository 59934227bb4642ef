import type { FeatureGroup, RuleSet, ThirdPartyFeatures } from '../api/berth/node-policy.ts';
import type { Rule } from '../api/nfd/rules.ts';
import { Draft } from './draft.ts';
import { keyPrefixes } from './entries.ts';
import { type Execution, executeRule, type Verdict } from './execute.ts';
import type { NodeFacts, NodeOutput } from './facts.ts';
import { Budget } from './limits.ts';
import { contributions, mergeElements } from './merge.ts';
import { capProblems, type RuleProblem } from './problems.ts';
import { type Permissions, Publisher } from './publish.ts';
import { Scope } from './scope.ts';
import { byText, quote } from './text.ts';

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
  const budget = new Budget();
  const problems: RuleProblem[] = [];
  const verdicts: Verdict[] = [];
  const run = (source: string, rule: Rule, scope: Scope): Execution => {
    const execution = executeRule(rule, { scope, budget, explain });
    const { outcome, reasons, problem } = execution;
    if (problem) problems.push({ source, message: `rule ${quote(rule.name)}: ${problem}` });
    verdicts.push({ source, rule: rule.name, outcome, reasons: problem ? [...reasons, problem] : reasons });
    return execution;
  };

  const draft = new Draft();
  for (const prefix of facts.unknownLabels) draft.unknown.labels.add(prefix);
  for (const { source, thirdParty, labels } of parts) {
    if (thirdParty && publishing.denyNodeFeatureLabels) continue;
    draft.add('labels', Object.entries(labels), { source });
  }

  const scope = new Scope(known);
  for (const { name, rules } of byName(input.ruleSets)) {
    const source = `NodeFeatureRule ${name}`;
    for (const rule of rules) addOutput(draft, source, rule, run(source, rule, scope));
  }

  const groups = byName(input.groups).flatMap(({ name, rules }): [string, boolean][] => {
    // A group sees only its own backreferences.
    const groupScope = new Scope(known);
    const outcomes = rules.map((rule) => run(`NodeFeatureGroup ${name}`, rule, groupScope).outcome);
    if (outcomes.includes('matched')) return [[name, true]];
    return outcomes.includes('undecided') ? [] : [[name, false]];
  });

  const publisher = new Publisher(draft, scope, input);
  return {
    ...publisher.publish(),
    groups: Object.fromEntries(groups),
    problems: capProblems([...problems, ...publisher.problems]),
    verdicts,
  };
}

function addOutput(draft: Draft, source: string, rule: Rule, execution: Execution): void {
  const { outcome, labels, possibleLabels } = execution;
  if (outcome === 'unmatched' || outcome === 'failed') return;
  const origin = { source, rule: rule.name };
  const decided = outcome === 'matched';
  for (const prefix of keyPrefixes(possibleLabels)) draft.unknown.labels.add(prefix);
  draft.add('labels', labels, origin, decided);
  draft.add('annotations', Object.entries(rule.annotations ?? {}), origin, decided);
  draft.add('extendedResources', Object.entries(rule.extendedResources ?? {}), origin, decided);
  draft.addTaints(rule.taints ?? [], origin, decided);
}

function byName<T extends { name: string }>(objects: readonly T[]): T[] {
  return objects.toSorted((a, b) => byText(a.name, b.name));
}
