import type { Rule } from '../api/nfd/rules.ts';
import { type CompiledRule, type CompiledTerm, compileRule } from './compile.ts';
import { explainTerm } from './explain.ts';
import type { Attributes } from './features.ts';
import { ANY_KEY, type KeyStart } from './key-starts.ts';
import { MAX_RULE_ENTRIES, OutOfSteps, RuleError, STEPS_PER_COMPARISON } from './limits.ts';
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
  /** What its template made of a part of its data. All of the data might give other values. */
  readonly guessedLabels: ReadonlyMap<string, string>;
  /** Further labels that its template might yield, and those of them that cast doubt on earlier values. */
  readonly possibleLabels: readonly KeyStart[];
  readonly contestedLabels: readonly KeyStart[];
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
  const search = new Search(context, reasons);
  const nothing = {
    labels: new Map<string, string>(),
    guessedLabels: new Map<string, string>(),
    possibleLabels: [],
    contestedLabels: [],
    reasons,
  };
  const doubt = (possible: readonly KeyStart[]): readonly KeyStart[] => {
    // What a machine can never tell must not freeze, for good, every value that shares a prefix.
    const contested = search.unfinished ? possible : possible.filter(({ whole }) => whole);
    budget.spent(STEPS_PER_COMPARISON * scope.doubtStarts(possible, contested));
    return contested;
  };

  let compiled: CompiledRule | undefined;
  const undecided = (problem: string | undefined): Execution => {
    const starts = (template: 'labelsTemplate' | 'varsTemplate'): readonly KeyStart[] =>
      rule[template] ? (compiled?.[template]?.keyStarts() ?? ANY_KEY) : [];
    scope.doubt(new Map([...labels, ...vars]));
    doubt(starts('varsTemplate'));
    const possibleLabels = starts('labelsTemplate');
    return {
      ...nothing,
      outcome: 'undecided',
      labels,
      possibleLabels,
      contestedLabels: doubt(possibleLabels),
      problem,
    };
  };

  try {
    budget.startRule();
    budget.spend(STEPS_PER_RULE);
    compiled = compileRule(rule);
    if (compiled.excess) throw new RuleError(compiled.excess);
    budget.spent(STEPS_TO_COMPILE_INSTRUCTION * compiled.patternSize);
    const truth = search.rule(compiled);
    if (truth === 'unknown') {
      return undecided(search.untold && `it is undecided: this machine cannot tell ${search.untold}`);
    }
    if (truth === 'no') {
      scope.record([]);
      return { outcome: 'unmatched', ...nothing };
    }

    const { labelsTemplate, varsTemplate } = compiled;
    const madeLabels = expand(labelsTemplate, search.matches, context);
    const madeVars = expand(varsTemplate, search.matches, context);
    budget.spend(STEPS_PER_ENTRY * (madeLabels.size + labels.size + madeVars.size + vars.size));
    const record = (
      made: Map<string, string>,
      fixed: Map<string, string>,
      template?: OutputTemplate,
    ): Omit<Execution, 'outcome' | 'reasons'> => {
      const [guessed, sure] = search.unfinished
        ? [made, fixed]
        : [nothing.labels, new Map([...made, ...fixed])];
      const possible = template && search.partial ? template.keyStarts() : [];
      scope.record(guessed);
      const contested = doubt(possible);
      scope.record(sure);
      return { labels: sure, guessedLabels: guessed, possibleLabels: possible, contestedLabels: contested };
    };
    const output = record(madeLabels, labels, labelsTemplate);
    record(madeVars, vars, varsTemplate);
    return { outcome: 'matched', ...output, reasons };
  } catch (error) {
    if (error instanceof OutOfSteps) {
      search.unfinished = true;
      return undecided(`it is undecided: ${error.message}`);
    }
    if (!(error instanceof RuleError)) throw error;
    // With the unknown known, the rule might never have come to this error.
    if (search.partial) return undecided(error.message);
    return { outcome: 'failed', ...nothing, problem: error.message };
  }
}

/** Walks a rule's terms in NFD's order, and stops where NFD would. */
class Search {
  /** One for each run of the templates. */
  readonly matches: Matches[] = [];
  /** Something unknown was met, so `matches` may be incomplete. */
  partial = false;
  /** That was more than what the machine can never tell of its CPU, so a later try may give another result. */
  unfinished = false;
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
    const { scope } = this.#context;
    const { partial, unfinished } = this;
    const matches: [CompiledTerm, readonly Attributes[]][] = [];
    let truth: Truth = 'yes';
    for (const term of terms) {
      const match = matchTerm(term, this.#context);
      if (this.#context.explain) this.#reasons.push(explainTerm(term, match, scope));
      if (match.truth === 'no') {
        this.partial = partial;
        this.unfinished = unfinished;
        return 'no';
      }
      if (match.truth === 'unknown') truth = 'unknown';
      if (match.truth === 'unknown' || match.partial) {
        const { feature } = term;
        const [element] = match.untold ?? [];
        this.partial = true;
        const unread = scope.isUnread(feature) || scope.isPartial(feature);
        this.unfinished ||= unread || !feature.startsWith('cpu.');
        if (element !== undefined && !unread && feature !== BACKREFERENCES)
          this.untold ??= `${shorten(element)} of ${feature}`;
      }
      matches.push([term, match.elements]);
    }
    if (truth === 'yes') this.matches.push(matches);
    return truth;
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
