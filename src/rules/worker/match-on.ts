import type { Expression, Rule, Term } from '../../api/nfd/rules.ts';
import type { Field } from './document.ts';
import { checked, readExpression, readExpressions, splitExpression } from './expressions.ts';

/** Converts a rule in the `matchOn` format of early NFD. Gives none if it can never match. */
export function readOldRule(item: Field): Rule[] {
  const given = item.keys('name', 'value', 'matchOn');
  const name = given.name.text() || given.name.fail('a matchOn rule needs one, since it names the label');
  const label = name.includes('/') ? name : `custom-${name}`;
  const labels = { [label]: given.value.isEmpty ? 'true' : given.value.resolvedText() };

  const branches = given.matchOn.items();
  if (branches.length === 0) return [{ name, labels }];
  const matchAny = branches.flatMap((branch) => {
    const matchFeatures = readBranch(branch);
    if (matchFeatures.length > 0) return [{ matchFeatures }];
    // Wrong indentation does this, and must not label every node.
    branch.ignore('it has no condition');
    return [];
  });
  return matchAny.length > 0 ? [{ name, labels, matchAny }] : [];
}

function readBranch(branch: Field): Term[] {
  const given = branch.keys('pciId', 'usbId', 'loadedKMod', 'cpuId', 'kConfig', 'nodename');
  const byFeature = {
    'pci.device': readIds(given.pciId, 'class', 'vendor', 'device'),
    'usb.device': readIds(given.usbId, 'class', 'vendor', 'device', 'serial'),
    'kernel.loadedmodule': readExpressions(given.loadedKMod, 'kernel.loadedmodule'),
    'cpu.cpuid': readExpressions(given.cpuId, 'cpu.cpuid'),
    'kernel.config': Object.fromEntries(given.kConfig.texts().map(readOption)),
    'system.name': readNodeNames(given.nodename),
  };
  return Object.entries(byFeature)
    .filter(([, matchExpressions]) => Object.keys(matchExpressions).length > 0)
    .map(([feature, matchExpressions]) => ({ feature, matchExpressions }));
}

/** An empty list admits any ID. */
function readIds(field: Field, ...names: string[]): Record<string, Expression> {
  const ids: Record<string, Expression> = {};
  for (const [name, each] of Object.entries(field.keys(...names))) {
    const isOpen = each.isEmpty || (each.isList && each.items().length === 0);
    const expression = isOpen ? undefined : readExpression(each, '');
    if (expression) ids[name] = expression;
  }
  return ids;
}

/** This format called both `y` and `m` true, which a name alone also asks for. */
function readOption(text: string): [string, Expression] {
  const [name, { value: [value = 'true'] = [] }] = splitExpression(text);
  return [name, { op: 'In', value: value === 'true' ? ['y', 'm'] : [value] }];
}

function readNodeNames(field: Field): Record<string, Expression> {
  const patterns = field.texts();
  return patterns.length > 0 ? { nodename: checked(field, { op: 'InRegexp', value: patterns }) } : {};
}
