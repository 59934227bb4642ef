import type { Expression, Rule, Term } from '../api/nfd/rules.ts';
import { compileExpression, type Test } from './expression.ts';
import { MAX_BRANCHES, MAX_RULE_ENTRIES, MAX_RULE_PATTERN_SIZE } from './limits.ts';
import { compileOutputTemplate, type OutputTemplate } from './output-template.ts';
import { byText, shorten } from './text.ts';

/** A test, with its place in the rule. */
export type PlacedTest = Test & { readonly path: string };

export interface CompiledTerm {
  readonly path: string;
  /** In lower case, as it is looked up. */
  readonly feature: string;
  /** Where templates find what it matched. These keep the case that was written. */
  readonly dataKeys: readonly [source: string, name: string];
  /** In order of element. An empty list matches every instance, whereas an absent one lists none. */
  readonly expressions?: readonly (readonly [element: string, test: PlacedTest])[];
  readonly name?: PlacedTest;
}

export interface Fault {
  readonly path: string;
  readonly message: string;
}

export interface CompiledRule {
  readonly all: readonly CompiledTerm[];
  readonly any: readonly (readonly CompiledTerm[])[];
  readonly labelsTemplate?: OutputTemplate;
  readonly varsTemplate?: OutputTemplate;
  /** Parts that can never work. As in NFD, each fails the rule only on a node that reaches it. */
  readonly faults: readonly Fault[];
  /** A limit that the rule passes, so that it fails everywhere. */
  readonly excess?: string;
  readonly patternSize: number;
}

const compiled = new WeakMap<Rule, CompiledRule>();

export function compileRule(rule: Rule): CompiledRule {
  const result = compiled.get(rule) ?? compile(rule);
  compiled.set(rule, result);
  return result;
}

function compile(rule: Rule): CompiledRule {
  const excess = findExcess(rule);
  if (excess) return { all: [], any: [], faults: [], excess, patternSize: 0 };

  const faults: Fault[] = [];
  let patternSize = 0;
  const test = (expression: Expression, path: string): PlacedTest => {
    const result = compileExpression(expression, MAX_RULE_PATTERN_SIZE - patternSize);
    patternSize += result.size;
    if (result.fault) faults.push({ path, message: result.fault });
    return { ...result, path };
  };
  const terms = (list: readonly Term[] | undefined, prefix: string): CompiledTerm[] =>
    (list ?? []).map(({ feature, matchExpressions, matchName }, index) => {
      const path = `${prefix}matchFeatures[${index}]`;
      const dot = feature.indexOf('.');
      return {
        path,
        feature: feature.toLowerCase(),
        dataKeys: dot < 0 ? [feature.toLowerCase(), ''] : [feature.slice(0, dot), feature.slice(dot + 1)],
        expressions:
          matchExpressions &&
          Object.entries(matchExpressions)
            .sort(([a], [b]) => byText(a, b))
            .map(([element, each]) => [element, test(each, `${path}.matchExpressions[${shorten(element)}]`)]),
        name: matchName && test(matchName, `${path}.matchName`),
      };
    });
  const template = (path: 'labelsTemplate' | 'varsTemplate'): OutputTemplate | undefined => {
    const result = rule[path] ? compileOutputTemplate(rule[path], path) : undefined;
    if (result?.fault) faults.push({ path, message: result.fault });
    return result;
  };

  const all = terms(rule.matchFeatures, '');
  const any = (rule.matchAny ?? []).map(({ matchFeatures }, i) => terms(matchFeatures, `matchAny[${i}].`));
  const labelsTemplate = template('labelsTemplate');
  return { all, any, labelsTemplate, varsTemplate: template('varsTemplate'), faults, patternSize };
}

function findExcess({
  matchAny,
  labels,
  annotations,
  extendedResources,
  vars,
  taints,
}: Rule): string | undefined {
  if ((matchAny?.length ?? 0) > MAX_BRANCHES) {
    return `it has more than the limit of ${MAX_BRANCHES} branches in matchAny`;
  }
  const entries = [labels, annotations, extendedResources, vars, taints].flatMap((each) =>
    Object.keys(each ?? {}),
  );
  return entries.length > MAX_RULE_ENTRIES
    ? `it has more than the limit of ${MAX_RULE_ENTRIES} entries`
    : undefined;
}
