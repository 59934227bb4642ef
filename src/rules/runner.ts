import type { Rule } from '../api/nfd/rules.ts';
import type { Draft } from './draft.ts';
import { executeRule, type Outcome, type Verdict } from './execute.ts';
import { Budget } from './limits.ts';
import type { RuleProblem } from './problems.ts';
import type { Scope } from './scope.ts';
import { quote } from './text.ts';
import { isOpenEnded } from './unknown-keys.ts';

const NO_PRUNING =
  'its labelsTemplate might yield a label of any name, so only the labels of the built-in sources are pruned';

/** Runs the rules of a known number of objects, and keeps what there is to say of them. */
export class Runner {
  readonly problems: RuleProblem[] = [];
  readonly verdicts: Verdict[] = [];
  readonly #budget: Budget;
  readonly #explain: boolean | undefined;

  constructor(objects: number, explain: boolean | undefined) {
    this.#budget = new Budget(objects);
    this.#explain = explain;
  }

  /** Call it once for each object. */
  run(source: string, rules: readonly Rule[], scope: Scope, draft?: Draft): Outcome[] {
    this.#budget.startObject();
    return rules.map((rule) => {
      const execution = executeRule(rule, { scope, budget: this.#budget, explain: this.#explain });
      const { outcome, reasons, problem, possibleLabels } = execution;
      const notes = [problem ?? [], possibleLabels.some(isOpenEnded) ? NO_PRUNING : []].flat();
      if (notes.length > 0) {
        this.problems.push({ source, message: `rule ${quote(rule.name)}: ${notes.join('; ')}` });
      }
      this.verdicts.push({ source, rule: rule.name, outcome, reasons: [...reasons, ...notes] });
      draft?.addRule(source, rule, execution, this.#budget);
      return outcome;
    });
  }
}
