import type { CompiledTerm, PlacedTest } from './compile.ts';
import { BUILT_IN_FEATURES } from './known-features.ts';
import { Budget, OutOfSteps, RuleError } from './limits.ts';
import { candidatesOf, type Match, satisfies, type Truth } from './match.ts';
import { BACKREFERENCES, type Feature, type Scope } from './scope.ts';
import { own, quote, shorten, suggestion } from './text.ts';

const MAX_LISTED = 8;
/** Here a name that is one letter from another, as VMX is from MMX, is most likely right and merely absent. */
const CLOSELY_NAMED = ['cpu.cpuid', 'kernel.config', 'kernel.enabledmodule', 'kernel.loadedmodule'];

/** One line on why a term came out as it did. */
export function explainTerm(term: CompiledTerm, match: Match, scope: Scope): string {
  return `${term.path}: ${shorten(term.feature)} ${why(term, match, scope)}`;
}

function why(term: CompiledTerm, { truth, elements, untold: names = [] }: Match, scope: Scope): string {
  if (scope.isUnread(term.feature)) return 'could not be read';
  const feature = scope.feature(term.feature);
  const things = candidatesOf(feature);
  const { expressions = [], name } = term;

  if (truth === 'unknown') {
    if (scope.isPartial(term.feature)) return 'could be read only in part, and that part does not match';
    return term.feature === BACKREFERENCES
      ? `hangs on an undecided rule${names.length > 0 ? `, which may set ${list(names)}` : ''}`
      : `may or may not have ${list(names)}: this machine cannot tell`;
  }
  if (truth === 'yes') {
    const wants = [
      ...expressions.map(([element, test]) => `${shorten(element)} ${wanted(test)}`),
      ...(name ? [`a name ${wanted(name)}`] : []),
    ];
    if (wants.length === 0) return 'exists';
    const found = feature.instances
      ? [`${new Set(elements).size} of ${feature.instances.length}`]
      : elements.map(({ Name = '', Value }) => (Value ? `${Name}=${quote(Value)}` : Name));
    return `matches ${wants.join(' and ')}${feature.instances || name ? `: ${list(found)}` : ''}`;
  }

  if (things.length === 0) {
    if (feature.instances) return 'is an empty list on this node';
    if (term.feature === BACKREFERENCES) return 'does not exist until a rule has run';
    const known = BUILT_IN_FEATURES.includes(term.feature);
    const others = known ? [] : [...scope.featureNames(), ...BUILT_IN_FEATURES];
    return `is not a feature of this node${suggestion(term.feature, others)}`;
  }
  return (
    unmetExpression(term, things, scope) ??
    `wants a name ${name ? wanted(name) : ''}, and has ${list(namesOf(things))}${nameHint(term, things)}`
  );
}

/** Narrows the candidates by one expression after another, and describes the one that leaves none. */
function unmetExpression(term: CompiledTerm, things: readonly Feature[], scope: Scope): string | undefined {
  const budget = new Budget();
  const holds = (element: string, test: PlacedTest, thing: Feature): Truth => {
    try {
      budget.startRule();
      return satisfies(term.feature, element, test, thing, { scope, budget });
    } catch (error) {
      if (error instanceof RuleError || error instanceof OutOfSteps) return 'unknown';
      throw error;
    }
  };
  let left = things;
  const met: string[] = [];
  for (const [element, test] of term.expressions ?? []) {
    const next = left.filter((thing) => holds(element, test, thing) !== 'no');
    const want = `${shorten(element)} ${wanted(test)}`;
    if (next.length === 0) {
      const among = left.length < things.length ? `among the ${left.length} with ${met.join(' and ')} ` : '';
      return `wants ${want}, and ${among}${whatItHas(term.feature, element, test, left, things)}`;
    }
    if (next.length < left.length) met.push(want);
    left = next;
  }
  return undefined;
}

function whatItHas(
  feature: string,
  element: string,
  test: PlacedTest,
  left: readonly Feature[],
  all: readonly Feature[],
): string {
  const values = left.flatMap(({ attributes }) => own(attributes, element) ?? []);
  if (values.length > 0) return `has ${list(values.map(quote))}`;
  if (left.some(({ flags }) => flags?.has(element))) {
    return test.written.op === 'DoesNotExist' ? 'has it' : 'has it as a flag, which has no value: use Exists';
  }
  const names = namesOf(all);
  if (names.includes(element)) return 'has no such element';
  return `has no such element${hint(feature, element, names)}`;
}

function nameHint({ feature, name }: CompiledTerm, things: readonly Feature[]): string {
  const [first] = name?.written.op === 'In' ? (name.written.value ?? []) : [];
  return first === undefined ? '' : hint(feature, first, namesOf(things));
}

function hint(feature: string, element: string, names: readonly string[]): string {
  if (!CLOSELY_NAMED.includes(feature)) return suggestion(element, names);
  const plain = (name: string): string =>
    name
      .toLowerCase()
      .replaceAll('-', '_')
      .replace(/^config_/, '');
  const meant = names.find((name) => name !== element && plain(name) === plain(element));
  return meant === undefined ? '' : ` (did you mean ${meant}?)`;
}

function namesOf(things: readonly Feature[]): string[] {
  return [
    ...new Set(things.flatMap(({ flags = [], attributes = {} }) => [...flags, ...Object.keys(attributes)])),
  ];
}

function wanted({ written: { op, value } }: PlacedTest): string {
  return value?.length ? `${op} [${list(value.map(quote))}]` : op;
}

function list(items: readonly string[]): string {
  const distinct = [...new Set(items)];
  const more = distinct.length > MAX_LISTED ? ` and ${distinct.length - MAX_LISTED} more` : '';
  return distinct.slice(0, MAX_LISTED).join(', ') + more || 'none';
}
