import type { Rule } from '../api/nfd/rules.ts';
import { fewestPrefixes, keyPrefixes, qualify } from './entries.ts';
import { executeRule, type Verdict } from './execute.ts';
import type { Entries } from './facts.ts';
import { Budget } from './limits.ts';
import { capProblems, type RuleProblem } from './problems.ts';
import { type KnownFeatures, Scope } from './scope.ts';
import { quote } from './text.ts';

export interface RuleLabels {
  /** As written: without a prefix added, a reference resolved or any check. */
  labels: Entries;
  /** Prefixes of the whole keys of the labels that undecided rules might yield. */
  unknownLabels: readonly string[];
  problems: RuleProblem[];
  verdicts: Verdict[];
}

/** Runs the worker's custom rules, which yield only labels. */
export function runRules(
  rules: readonly Rule[],
  facts: KnownFeatures,
  { explain }: { explain?: boolean } = {},
): RuleLabels {
  const context = { scope: new Scope(facts), budget: new Budget(), explain };
  const verdicts: Verdict[] = [];
  const labels = new Map<string, string>();
  const unknown = new Set<string>();
  const problems: RuleProblem[] = [];
  for (const rule of rules) {
    const { outcome, labels: yielded, possibleLabels, problem, reasons } = executeRule(rule, context);
    verdicts.push({
      source: 'custom',
      rule: rule.name,
      outcome,
      reasons: problem ? [...reasons, problem] : reasons,
    });
    if (problem) problems.push({ source: 'custom', message: `rule ${quote(rule.name)}: ${problem}` });
    for (const prefix of keyPrefixes(possibleLabels)) unknown.add(prefix);
    for (const [name, value] of yielded) {
      if (outcome === 'matched') {
        labels.set(name, value);
      } else if (labels.get(name) !== value) {
        labels.delete(name);
        unknown.add(qualify(name));
      }
    }
  }
  return {
    labels: Object.fromEntries(labels),
    unknownLabels: fewestPrefixes(unknown),
    problems: capProblems(problems),
    verdicts,
  };
}
