import type { Rule } from '../api/nfd/rules.ts';
import { type CompiledRule, compileRule, type Fault } from './compile.ts';
import { keyFault, malformedReference, parseReference, qualify, taintFault, valueFault } from './entries.ts';
import { BUILT_IN_FEATURES } from './known-features.ts';
import { MAX_OBJECT_PATTERN_SIZE, MAX_RULES } from './limits.ts';
import { nearest, quote, shorten } from './text.ts';

export interface RuleCheck {
  /** What can never work. */
  errors: string[];
  /** What would be dropped, or looks like a slip. */
  warnings: string[];
}

const MAX_MESSAGES = 50;

/** Checks rules without a node. Each message starts with the path of its field, below `path`. */
export function checkRules(rules: readonly Rule[], path: string): RuleCheck {
  if (rules.length > MAX_RULES) {
    return { errors: [`${path}: there are more than the limit of ${MAX_RULES} rules`], warnings: [] };
  }
  const errors: string[] = [];
  const warnings: string[] = [];
  let patternSize = 0;
  for (const [index, rule] of rules.entries()) {
    const place = `${path}[${index}]`;
    const describe = (fault: Fault): string => `${place}.${fault.path}: ${fault.message}`;
    const compiled = compileRule(rule);
    if (compiled.excess) {
      errors.push(`${place}: ${compiled.excess}`);
      continue;
    }
    errors.push(...compiled.faults.slice(0, MAX_MESSAGES).map(describe));
    if (warnings.length < MAX_MESSAGES) {
      warnings.push(
        ...[...doubtfulMatching(compiled), ...droppedEntries(rule)].slice(0, MAX_MESSAGES).map(describe),
      );
    }
    patternSize += compiled.patternSize;
    if (patternSize > MAX_OBJECT_PATTERN_SIZE) {
      errors.push(
        `${path}: the patterns compile to more than the limit of ${MAX_OBJECT_PATTERN_SIZE} instructions`,
      );
      break;
    }
    if (errors.length >= MAX_MESSAGES) break;
  }
  return { errors: errors.slice(0, MAX_MESSAGES), warnings: warnings.slice(0, MAX_MESSAGES) };
}

function* doubtfulMatching({ all, any, labelsTemplate, varsTemplate }: CompiledRule): Generator<Fault> {
  for (const { path, feature } of [...all, ...any.flat()]) {
    const message = misspelt(feature);
    if (message) yield { path: `${path}.feature`, message };
  }
  if (all.length > 0 || any.length > 0) return;
  for (const template of [labelsTemplate, varsTemplate]) {
    if (template) yield { path: template.path, message: 'it never runs without matchFeatures or matchAny' };
  }
}

function* droppedEntries(rule: Rule): Generator<Fault> {
  for (const kind of ['labels', 'annotations', 'extendedResources'] as const) {
    for (const [name, value] of Object.entries(rule[kind] ?? {})) {
      const path = `${kind}[${shorten(name)}]`;
      const key = qualify(name);
      const dynamic = kind !== 'annotations' && value.startsWith('@');
      const reference = dynamic ? parseReference(value) : undefined;
      const fault =
        keyFault(kind, key) ??
        (reference ? undefined : dynamic ? malformedReference(value) : valueFault(kind, key, value));
      const message = fault ? `it will be dropped: ${fault}` : reference && misspelt(reference.feature);
      if (message) yield { path, message };
    }
  }
  for (const [index, taint] of (rule.taints ?? []).entries()) {
    const fault = taintFault(taint);
    if (fault) yield { path: `taints[${index}]`, message: `it will be dropped: ${fault}` };
  }
}

/** Any name may be a third party's, so only one that is close to a built-in name is worth a warning. */
function misspelt(feature: string): string | undefined {
  const meant = BUILT_IN_FEATURES.includes(feature) ? undefined : nearest(feature, BUILT_IN_FEATURES);
  return meant && `${quote(feature)} is not a built-in feature (did you mean ${meant}?)`;
}
