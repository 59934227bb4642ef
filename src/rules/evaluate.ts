import type { Rule } from '../api/nfd/rules.ts';
import { Draft } from './draft.ts';
import { fewestPrefixes } from './entries.ts';
import type { Verdict } from './execute.ts';
import type { Entries } from './facts.ts';
import { capProblems, type RuleProblem } from './problems.ts';
import { Runner } from './runner.ts';
import { type KnownFeatures, Scope } from './scope.ts';

export interface RuleLabels {
  /** As written: without a prefix added, a reference resolved or any check. */
  labels: Entries;
  /** Likewise, those that an undecided rule might replace. */
  heldLabels: Entries;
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
  const runner = new Runner(1, explain);
  const draft = new Draft((asWritten) => asWritten);
  runner.run('custom', rules, new Scope(facts), draft);
  const labels = (wanted: boolean): Entries =>
    Object.fromEntries(
      [...draft.wishes.labels]
        .filter(([, { held = false }]) => held === wanted)
        .map(([name, { value }]) => [name, value]),
    );
  return {
    labels: labels(false),
    heldLabels: labels(true),
    unknownLabels: fewestPrefixes(draft.unknown.labels),
    problems: capProblems(runner.problems),
    verdicts: runner.verdicts,
  };
}
