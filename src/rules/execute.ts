import type { Rule } from '../api/nfd/rules.ts';
import { type CompiledRule, type CompiledTerm, compileRule } from './compile.ts';
import { explainTerm } from './explain.ts';
import type { Attributes } from './features.ts';
import { ANY_KEY, type KeyStart } from './key-starts.ts';
import { MAX_NODE_STEPS, MAX_RULE_ENTRIES, RuleError } from './limits.ts';
import { type Context, matchTerm, type Truth } from './match.ts';
import type { OutputTemplate } from './output-template.ts';
import { BACKREFERENCES } from './scope.ts';
import { shorten } from './text.ts';

export type Outcome = 'matched' | 'unmatched' | 'undecided' | 'failed';

export interface Verdict {
  /** The object, such as `NodeFeatureRule gpus`. */
  source: string;
  rule: string;
  outcome: Outcome;
  reasons: readonly string[];
}

export interface Execution {
  readonly outcome: Outcome;
  /** By name as written: what the rule yields or, if it is undecided, what it is known that it would. */
  readonly labels: ReadonlyMap<string, string>;
  /** Further labels that its template might yield. */
  readonly possibleLabels: readonly KeyStart[];
  readonly problem?: string;
  /** Empty unless an explanation was asked for. */
  readonly reasons: readonly string[];
}

export interface RunContext extends Context {
  readonly explain?: boolean;
}

/** What one list of terms matched. */
type Matches = readonly (readonly [CompiledTerm, readonly Attributes[]])[];

const STEPS_PER_RULE = 2000;
const STEPS_PER_ENTRY = 200;
const STEPS_TO_COMPILE_INSTRUCTION = 100;

/** Runs one rule, and adds what it yields to the backreferences. */
export function executeRule(rule: Rule, context: RunContext): Execution {
  const { scope, budget } = context;
  const labels = new Map(Object.entries(rule.labels ?? {}));
  const vars = new Map(Object.entries(rule.vars ?? {}));
  const reasons: string[] = [];
  const nothing = { labels: new Map<string, string>(), possibleLabels: [], reasons };
  const undecided = (possibleLabels: readonly KeyStart[], possibleVars: readonly KeyStart[]): Execution => {
    scope.doubt(new Map([...labels, ...vars]));
    scope.doubtPrefixes([...possibleLabels, ...possibleVars].map(({ text }) => text));
    return { outcome: 'undecided', labels, possibleLabels, reasons };
  };

  if (budget.exhausted) {
    const problem = `it was not run: earlier rules used up the node's limit of ${MAX_NODE_STEPS} steps`;
    return { ...undecided(rule.labelsTemplate ? ANY_KEY : [], rule.varsTemplate ? ANY_KEY : []), problem };
  }

  const compiled = compileRule(rule);
  const { labelsTemplate, varsTemplate } = compiled;
  const search = new Search(context, reasons);
  const unsettled = (): Execution => ({
    ...undecided(labelsTemplate?.keyStarts() ?? [], varsTemplate?.keyStarts() ?? []),
    problem: search.untold && `it is undecided: this machine cannot tell ${search.untold}`,
  });
  try {
    if (compiled.excess) throw new RuleError(compiled.excess);
    budget.startRule();
    budget.spend(STEPS_PER_RULE + STEPS_TO_COMPILE_INSTRUCTION * compiled.patternSize);
    const truth = search.rule(compiled);
    if (truth === 'unknown') return unsettled();
    if (truth === 'no') {
      scope.record([]);
      return { outcome: 'unmatched', ...nothing };
    }

    const madeLabels = new Map([...expand(labelsTemplate, search.matches, context), ...labels]);
    const madeVars = expand(varsTemplate, search.matches, context);
    budget.spend(STEPS_PER_ENTRY * (madeLabels.size + madeVars.size + vars.size));
    const possible = (template?: OutputTemplate): readonly KeyStart[] =>
      template && search.partial ? template.keyStarts() : [];
    for (const [template, made, fixed] of [
      [labelsTemplate, madeLabels, labels],
      [varsTemplate, madeVars, vars],
    ] as const) {
      scope.record(made);
      scope.doubtPrefixes(possible(template).map(({ text }) => text));
      scope.record(fixed);
    }
    return { outcome: 'matched', labels: madeLabels, possibleLabels: possible(labelsTemplate), reasons };
  } catch (error) {
    if (!(error instanceof RuleError)) throw error;
    // With the unknown known, the rule might never have come to this error.
    if (search.partial) return { ...unsettled(), problem: error.message };
    return { outcome: 'failed', ...nothing, problem: error.message };
  }
}

/** Walks a rule's terms in NFD's order, and stops where NFD would. */
class Search {
  /** One for each run of the templates. */
  readonly matches: Matches[] = [];
  /** Something unknown was met, so `matches` may be incomplete. */
  partial = false;
  /** An element met that the machine has no way to tell. Unlike a failed read, nothing else reports that. */
  untold: string | undefined;
  readonly #context: RunContext;
  readonly #reasons: string[];

  constructor(context: RunContext, reasons: string[]) {
    this.#context = context;
    this.#reasons = reasons;
  }

  rule({ all, any, labelsTemplate, varsTemplate }: CompiledRule): Truth {
    let some: Truth = any.length > 0 ? 'no' : 'yes';
    for (const branch of any) {
      const truth = this.#terms(branch);
      if (some !== 'yes' && truth !== 'no') some = truth;
      if (some === 'yes' && !labelsTemplate && !varsTemplate) break;
    }
    if (some === 'no' || all.length === 0) return some;
    const every = this.#terms(all);
    return every === 'yes' ? some : every;
  }

  #terms(terms: readonly CompiledTerm[]): Truth {
    const wasPartial = this.partial;
    const matches: [CompiledTerm, readonly Attributes[]][] = [];
    let truth: Truth = 'yes';
    for (const term of terms) {
      const match = matchTerm(term, this.#context);
      if (this.#context.explain) this.#reasons.push(explainTerm(term, match, this.#context.scope));
      if (match.truth === 'no') {
        this.partial = wasPartial;
        return 'no';
      }
      if (match.truth === 'unknown') {
        truth = 'unknown';
        this.untold ??= this.#untoldElement(term);
      }
      this.partial ||= match.truth === 'unknown' || match.partial === true;
      matches.push([term, match.elements]);
    }
    if (truth === 'yes') this.matches.push(matches);
    return truth;
  }

  #untoldElement({ feature, expressions }: CompiledTerm): string | undefined {
    const { scope } = this.#context;
    if (feature === BACKREFERENCES || scope.isUnread(feature)) return undefined;
    const element = expressions?.find(([name]) => scope.mayExist(feature, name))?.[0];
    return element && `${shorten(element)} of ${feature}`;
  }
}

function expand(
  template: OutputTemplate | undefined,
  runs: readonly Matches[],
  { budget }: Context,
): Map<string, string> {
  const entries = new Map<string, string>();
  if (!template) return entries;
  for (const matches of runs) {
    const data = new Map<string, Map<string, ReadonlyMap<string, string>[]>>();
    for (const [{ dataKeys }, elements] of matches) {
      budget.spend(STEPS_PER_ENTRY * elements.length);
      const [source, name] = dataKeys;
      const features = data.get(source) ?? new Map<string, ReadonlyMap<string, string>[]>();
      const added = elements.map((element) => new Map(Object.entries(element)));
      data.set(source, features.set(name, [...(features.get(name) ?? []), ...added]));
    }
    for (const [key, value] of template.expand(data, budget)) entries.set(key, value);
    if (entries.size > MAX_RULE_ENTRIES) {
      throw new RuleError(`${template.path}: it yields more than the limit of ${MAX_RULE_ENTRIES} entries`);
    }
  }
  return entries;
}
