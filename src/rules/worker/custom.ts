import type { Rule, Term } from '../../api/nfd/rules.ts';
import { checkRules } from '../check.ts';
import { MAX_RULES } from '../limits.ts';
import { quote } from '../text.ts';
import { type Field, readDocument } from './document.ts';
import { readExpression, readExpressions } from './expressions.ts';
import { readOldRule } from './match-on.ts';

const MAX_NAMED = 10;

/** These run before any other. */
export const BUILT_IN_RULES: readonly Rule[] = [
  {
    name: 'rdma.capable',
    labels: { 'rdma.capable': 'true' },
    matchFeatures: [{ feature: 'pci.device', matchExpressions: { vendor: { op: 'In', value: ['15b3'] } } }],
  },
  {
    name: 'rdma.available',
    labels: { 'rdma.available': 'true' },
    matchFeatures: [
      {
        feature: 'kernel.loadedmodule',
        matchExpressions: { ib_uverbs: { op: 'Exists' }, rdma_ucm: { op: 'Exists' } },
      },
    ],
  },
];

export interface CustomRules {
  rules: Rule[];
  /** The parts of the file that have no effect. */
  ignored: string[];
}

/** Reads a file of custom.d, or throws an error that names the faulty key. As in NFD, an unknown key is a fault. */
export function parseCustomRules(text: string): CustomRules {
  const { root, ignored, wrongKeys } = readDocument(text);
  const rules = readRules(root);
  if (wrongKeys.length > 0) throw new Error(`not understood: ${wrongKeys.slice(0, MAX_NAMED).join(', ')}`);
  return { rules, ignored };
}

/** What cannot work or looks like a slip. Labels are left out: the worker checks those that a rule yields. */
export function checkCustomRules(rules: readonly Rule[]): string[] {
  return rules.flatMap((rule) => {
    const { errors, warnings } = checkRules([{ ...rule, labels: undefined }], '');
    return [...errors, ...warnings].map(
      (message) => `rule ${quote(rule.name)}: ${message.replace(/^(\[0\])?(\.|: )/, '')}`,
    );
  });
}

export function readRules(list: Field): Rule[] {
  const items = list.items();
  if (items.length > MAX_RULES) list.fail(`there are more than the limit of ${MAX_RULES} rules`);
  return items.flatMap((item) =>
    item.entries().some(([key]) => key.toLowerCase() === 'matchon') ? readOldRule(item) : [readRule(item)],
  );
}

function readRule(item: Field): Rule {
  const given = item.keys(
    'name',
    'labels',
    'labelsTemplate',
    'vars',
    'varsTemplate',
    'matchFeatures',
    'matchAny',
  );
  const rule: Rule = { name: given.name.text() };
  for (const key of ['labels', 'vars'] as const) if (!given[key].isEmpty) rule[key] = given[key].textMap();
  for (const key of ['labelsTemplate', 'varsTemplate'] as const)
    if (!given[key].isEmpty) rule[key] = given[key].text();
  if (!given.matchFeatures.isEmpty) rule.matchFeatures = given.matchFeatures.items().map(readTerm);
  if (!given.matchAny.isEmpty) {
    rule.matchAny = given.matchAny
      .items()
      .map((branch) => ({ matchFeatures: branch.keys('matchFeatures').matchFeatures.items().map(readTerm) }));
  }
  return rule;
}

function readTerm(item: Field): Term {
  const { feature, matchExpressions, matchName } = item.keys('feature', 'matchExpressions', 'matchName');
  const term: Term = { feature: feature.text() };
  if (!matchExpressions.isEmpty) term.matchExpressions = readExpressions(matchExpressions, term.feature);
  if (!matchName.isEmpty) term.matchName = readExpression(matchName, term.feature) ?? { op: 'Exists' };
  return term;
}
