import type { Publishing } from '../api/berth/node-policy.ts';
import { domainOf } from './entries.ts';
import type { OutputKind } from './facts.ts';
import { compileRegexp, RegexpError } from './regexp.ts';

/** Whether the master's settings keep this key off Nodes, whatever the rules and features say. */
export function isFiltered(kind: OutputKind, key: string, settings: Publishing): boolean {
  if (kind === 'taints') return !settings.enableTaints;
  if (kind === 'annotations') return settings.disableAnnotations === true;
  if (kind === 'extendedResources') return settings.disableExtendedResources === true;
  return settings.disableLabels === true || isDenied(key, settings) || isUnlisted(key, settings);
}

export function isDenied(key: string, { denyLabelNs = [], extraLabelNs = [] }: Publishing): boolean {
  const domain = domainOf(key);
  return (
    !extraLabelNs.includes(domain) &&
    denyLabelNs.some((each) =>
      each.startsWith('*') ? domain.endsWith(each.replace(/^\*+/, '')) : each === domain,
    )
  );
}

/** A white list that does not compile rules nothing out. */
export function isUnlisted(key: string, settings: Publishing): boolean {
  const { labelWhiteList } = settings;
  if (!labelWhiteList || whiteListFault(settings)) return false;
  return !compileRegexp(labelWhiteList).test(key.slice(key.indexOf('/') + 1));
}

export function whiteListFault({ labelWhiteList = '' }: Publishing): string | undefined {
  try {
    compileRegexp(labelWhiteList);
    return undefined;
  } catch (error) {
    if (error instanceof RegexpError) return error.message;
    throw error;
  }
}
