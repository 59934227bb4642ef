import type { CompiledTerm, PlacedTest } from './compile.ts';
import type { Attributes } from './features.ts';
import { type Budget, RuleError } from './limits.ts';
import { BACKREFERENCES, type Feature, type Scope } from './scope.ts';
import { byText, own } from './text.ts';

export type Truth = 'yes' | 'no' | 'unknown';

export interface Match {
  readonly truth: Truth;
  /** What matched, as templates see it. */
  readonly elements: readonly Attributes[];
  /** More may match than `elements` shows. */
  readonly partial?: boolean;
}

export interface Context {
  readonly scope: Scope;
  readonly budget: Budget;
}

const NO: Match = { truth: 'no', elements: [] };
const UNKNOWN: Match = { truth: 'unknown', elements: [] };
const STEPS_PER_LOOKUP = 10;

export function matchTerm(term: CompiledTerm, context: Context): Match {
  const { scope, budget } = context;
  budget.spend(STEPS_PER_LOOKUP);
  if (scope.isUnread(term.feature)) return UNKNOWN;
  const match = matchFound(term, context);
  if (!scope.isPartial(term.feature)) return match;
  const mayGrow = !scope.feature(term.feature).flags && !scope.feature(term.feature).attributes;
  if (match.truth === 'no') return mayGrow || term.name ? UNKNOWN : NO;
  return { ...match, partial: match.partial || mayGrow || term.name !== undefined };
}

function matchFound(term: CompiledTerm, context: Context): Match {
  const { scope } = context;
  const feature = scope.feature(term.feature);
  if (!feature.flags && !feature.attributes && !feature.instances) {
    return term.expressions?.some(([element]) => scope.mayExist(term.feature, element)) ? UNKNOWN : NO;
  }

  const byValue: Match = term.expressions
    ? matchExpressions(term, feature, context)
    : { truth: 'yes', elements: [] };
  if (byValue.truth === 'no' || !term.name) return byValue;
  const byName = matchName(term.feature, term.name, feature, context);
  if (byName.truth !== 'yes') return byName;
  if (byValue.truth === 'unknown') return UNKNOWN;
  return {
    truth: 'yes',
    elements: [...byValue.elements, ...byName.elements],
    partial: byValue.partial || byName.partial,
  };
}

/** Flags and attributes count as one thing, and each instance as another. One such thing must satisfy all. */
export function candidatesOf({ flags, attributes, instances = [] }: Feature): Feature[] {
  return [
    ...(flags || attributes ? [{ flags, attributes }] : []),
    ...instances.map((instance) => ({ attributes: instance })),
  ];
}

function matchExpressions(term: CompiledTerm, feature: Feature, context: Context): Match {
  const { flags, attributes, instances = [] } = feature;
  context.budget.spend(STEPS_PER_LOOKUP * instances.length);
  const named = flags || attributes ? satisfiesAll(term, feature, context) : 'no';
  const truths = instances.map((instance) => satisfiesAll(term, { attributes: instance }, context));
  const all = [named, ...truths];
  if (!all.includes('yes')) return all.includes('unknown') ? UNKNOWN : NO;
  return {
    truth: 'yes',
    elements: [
      ...(named === 'yes' ? namedElements(term, feature) : []),
      ...instances.filter((_, index) => truths[index] === 'yes'),
    ],
    partial:
      all.includes('unknown') ||
      term.expressions?.some(([name]) => context.scope.mayDiffer(term.feature, name)),
  };
}

function namedElements({ expressions = [] }: CompiledTerm, { flags, attributes }: Feature): Attributes[] {
  return expressions.flatMap(([Name, { written }]): Attributes[] => {
    const Value = own(attributes, Name);
    const absent = written.op === 'DoesNotExist';
    return [
      ...(flags && (absent || (written.op === 'Exists' && flags.has(Name))) ? [{ Name }] : []),
      ...(attributes && (absent || Value !== undefined) ? [{ Name, Value: Value ?? '' }] : []),
    ];
  });
}

/** NFD tries expressions in random order, so an error races a mismatch. Here the mismatch always wins. */
function satisfiesAll({ feature, expressions = [] }: CompiledTerm, thing: Feature, context: Context): Truth {
  let truth: Truth = 'yes';
  let failure: RuleError | undefined;
  for (const [element, test] of expressions) {
    context.budget.spend(STEPS_PER_LOOKUP);
    try {
      const result = satisfies(feature, element, test, thing, context);
      if (result === 'no') return 'no';
      if (result === 'unknown') truth = 'unknown';
    } catch (error) {
      if (!(error instanceof RuleError)) throw error;
      failure ??= error;
    }
  }
  if (failure && truth === 'yes') throw failure;
  return truth;
}

export function satisfies(
  feature: string,
  element: string,
  test: PlacedTest,
  { flags, attributes }: Feature,
  { scope, budget }: Context,
): Truth {
  const { op } = test.written;
  const value = own(attributes, element);
  const exists = value !== undefined || flags?.has(element) === true;
  if (!exists && scope.mayExist(feature, element)) return 'unknown';
  if (op === 'Exists' || op === 'DoesNotExist') return run(test, '', budget) === exists ? 'yes' : 'no';
  if (value === undefined) return 'no';
  if (scope.mayDiffer(feature, element)) return 'unknown';
  return run(test, value, budget) ? 'yes' : 'no';
}

function matchName(name: string, test: PlacedTest, feature: Feature, { scope, budget }: Context): Match {
  const { flags = [], attributes = {}, instances = [] } = feature;
  const hits = (element: string): boolean => run(test, element, budget);
  const named: Attributes[] = [
    ...[...flags].filter(hits).map((Name) => ({ Name })),
    ...Object.keys(attributes)
      .filter(hits)
      .map((Name) => ({ Name, Value: attributes[Name] ?? '' })),
  ];
  const elements = [
    ...named.sort((a, b) => byText(a.Name ?? '', b.Name ?? '')),
    ...instances.filter((instance) => Object.keys(instance).filter(hits).length > 0),
  ];
  // Elements that a machine cannot tell are ignored, or no search of CPUID's names could ever be decided.
  const { names, prefixes } = scope.doubts;
  const partial = name === BACKREFERENCES && (prefixes.size > 0 || [...names].some(hits));
  if (elements.length > 0) return { truth: 'yes', elements, partial };
  return partial ? UNKNOWN : NO;
}

function run(test: PlacedTest, value: string, budget: Budget): boolean {
  try {
    return test.accepts(value, budget);
  } catch (error) {
    throw error instanceof RuleError ? new RuleError(`${test.path}: ${error.message}`) : error;
  }
}
