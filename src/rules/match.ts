import type { CompiledTerm, PlacedTest } from './compile.ts';
import type { Attributes } from './features.ts';
import { type Budget, RuleError, STEPS_PER_COMPARISON } from './limits.ts';
import type { Feature, Scope } from './scope.ts';
import { byText, own } from './text.ts';

export type Truth = 'yes' | 'no' | 'unknown';

export interface Match {
  readonly truth: Truth;
  /** What matched, as templates see it. */
  readonly elements: readonly Attributes[];
  /** More may match than `elements` shows. */
  readonly partial?: boolean;
  /** Elements that were not found, but may exist and would count. */
  readonly untold?: readonly string[];
}

export interface Context {
  readonly scope: Scope;
  readonly budget: Budget;
}

const YES: Match = { truth: 'yes', elements: [] };
const NO: Match = { truth: 'no', elements: [] };
const UNKNOWN: Match = { truth: 'unknown', elements: [] };

export function matchTerm(term: CompiledTerm, context: Context): Match {
  const { scope, budget } = context;
  budget.spend(STEPS_PER_COMPARISON);
  if (scope.isUnread(term.feature)) return UNKNOWN;
  const feature = scope.feature(term.feature);
  const mayGainInstances = scope.isPartial(term.feature) && !feature.flags && !feature.attributes;
  const byValue = matchValues(term, feature, context);
  if (byValue.truth === 'no') return mayGainInstances ? UNKNOWN : NO;
  const byName = term.name ? matchName(term.feature, term.name, feature, context) : YES;
  if (byName.truth === 'no') return NO;

  const unsure = byValue.truth === 'unknown' ? (term.expressions ?? []).map(([element]) => element) : [];
  const untold = [
    ...unsure.filter((element) => isUntold(term.feature, element, feature, scope)),
    ...(byName.untold ?? []),
  ];
  if (byValue.truth === 'unknown' || byName.truth === 'unknown') return { ...UNKNOWN, untold };
  return {
    truth: 'yes',
    elements: [...byValue.elements, ...byName.elements],
    partial: mayGainInstances || byValue.partial || byName.partial,
  };
}

function matchValues(term: CompiledTerm, feature: Feature, context: Context): Match {
  if (feature.flags || feature.attributes || feature.instances) {
    return term.expressions ? matchExpressions(term, feature, context) : YES;
  }
  // The feature is absent, unless it has one of the elements that are unknown.
  const { scope } = context;
  if (!term.expressions) return scope.unknownNames(term.feature).size > 0 ? UNKNOWN : NO;
  return term.expressions.some(([element]) => scope.mayExist(term.feature, element)) ? UNKNOWN : NO;
}

function isUntold(name: string, element: string, { flags, attributes }: Feature, scope: Scope): boolean {
  const found = flags?.has(element) === true || own(attributes, element) !== undefined;
  return found ? scope.mayDiffer(name, element) : scope.mayExist(name, element);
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
  context.budget.spend(STEPS_PER_COMPARISON * instances.length);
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
    context.budget.spend(STEPS_PER_COMPARISON);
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
  const { op, value = [] } = test.written;
  const untold = (op === 'In' ? value : [...scope.unknownNames(name)]).filter(
    (element) => hits(element) && isUntold(name, element, feature, scope),
  );
  const partial =
    untold.length > 0 || (op === 'In' ? scope.isPartial(name) && !!feature.instances : scope.isOpen(name));
  if (elements.length > 0) return { truth: 'yes', elements, partial };
  return partial ? { ...UNKNOWN, untold } : NO;
}

function run(test: PlacedTest, value: string, budget: Budget): boolean {
  try {
    return test.accepts(value, budget);
  } catch (error) {
    throw error instanceof RuleError ? new RuleError(`${test.path}: ${error.message}`) : error;
  }
}
