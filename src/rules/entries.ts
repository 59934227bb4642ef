import type { Taint } from '../api/nfd/rules.ts';
import { formatResource, NANOS_PER_MILLI, NANOS_PER_UNIT, parseQuantity } from '../api/quantity.ts';
import type { OutputKind } from './facts.ts';
import { isValidLabel } from './labels.ts';
import { byteLength } from './template/text.ts';
import { quote } from './text.ts';

const FEATURE_DOMAIN = 'feature.node.kubernetes.io';
const PROFILE_DOMAIN = 'profile.node.kubernetes.io';
// An agent's admission policy refuses these, and with them the whole write.
const RESERVED_DOMAINS = ['kubernetes.io', 'k8s.io', 'berth.dev'];
const EFFECTS = ['NoSchedule', 'PreferNoSchedule', 'NoExecute'];
const MAX_ANNOTATION_BYTES = 1024;
// The API server checks a resource in millis, in 64 bits.
const MAX_RESOURCE_NANOS = (2n ** 63n - 1n) * NANOS_PER_MILLI;
const TIME = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[-+]\d\d:\d\d)$/;
const NAME_RULE = 'at most 63 letters, digits, "-", "_" and ".", with a letter or digit at each end';

export const NOUNS: Readonly<Record<OutputKind, string>> = {
  labels: 'label',
  annotations: 'annotation',
  taints: 'taint',
  extendedResources: 'extended resource',
};

export const byKind = <T>(make: (kind: OutputKind) => T): Record<OutputKind, T> => ({
  labels: make('labels'),
  annotations: make('annotations'),
  taints: make('taints'),
  extendedResources: make('extendedResources'),
});

export const qualify = (name: string): string => (name.includes('/') ? name : `${FEATURE_DOMAIN}/${name}`);
export const domainOf = (key: string): string => key.slice(0, Math.max(0, key.indexOf('/')));
export const inFeatureDomain = (key: string): boolean => isUnder(domainOf(key), FEATURE_DOMAIN);

/** Gives bare names the feature domain. Where a name is given both ways, the one with the prefix wins. */
export function qualifyAll(entries: Iterable<readonly [string, string]>): Map<string, string> {
  const qualified = new Map<string, string>();
  for (const [name, value] of entries) {
    if (name.includes('/') || !qualified.has(qualify(name))) qualified.set(qualify(name), value);
  }
  return qualified;
}

/** Sorted, and without those that another covers. */
export function fewestPrefixes(prefixes: Iterable<string>): string[] {
  const kept: string[] = [];
  for (const prefix of [...prefixes].sort()) {
    const last = kept.at(-1);
    if (last === undefined || !prefix.startsWith(last)) kept.push(prefix);
  }
  return kept;
}

/** Why an agent cannot write this key, if it cannot. */
export function keyFault(kind: OutputKind, key: string): string | undefined {
  if (!isValidLabel(key, '')) return `its key must be a DNS name, "/", and ${NAME_RULE}`;
  const domain = domainOf(key);
  if (!domain) return `its key needs a prefix, such as ${FEATURE_DOMAIN}/`;
  if (inFeatureDomain(key) || (kind === 'labels' && isUnder(domain, PROFILE_DOMAIN))) return undefined;
  const reserved = RESERVED_DOMAINS.find((each) => isUnder(domain, each));
  return reserved && `keys under ${reserved} are reserved`;
}

/** Why the entry cannot have this value, if it cannot. */
export function valueFault(kind: OutputKind, key: string, value: string): string | undefined {
  if (kind === 'extendedResources') return resourceFault(key, value);
  if (kind === 'annotations') {
    const fits = value.length <= MAX_ANNOTATION_BYTES && byteLength(value) <= MAX_ANNOTATION_BYTES;
    return fits ? undefined : `its value is longer than ${MAX_ANNOTATION_BYTES} bytes`;
  }
  return isValidLabel('key', value) ? undefined : `its value ${quote(value)} must be ${NAME_RULE}`;
}

export function taintFault({ key, value = '', effect, timeAdded }: Taint): string | undefined {
  if (!EFFECTS.includes(effect)) return `its effect ${quote(effect)} is not one of ${EFFECTS.join(', ')}`;
  if (timeAdded !== undefined && !(TIME.test(timeAdded) && Number.isFinite(Date.parse(timeAdded)))) {
    return `its timeAdded ${quote(timeAdded)} is not a time`;
  }
  return keyFault('taints', key) ?? valueFault('taints', key, value);
}

/** A valid quantity, as the API server will give it back. */
export function canonicalResource(value: string): string {
  const quantity = parseQuantity(value);
  return quantity ? formatResource(quantity) : value;
}

/** Splits `@source.feature.element`. The element may have dots of its own. */
export function parseReference(value: string): { feature: string; element: string } | undefined {
  const [, feature, element] = /^@([^.]*\.[^.]*)\.(.*)$/s.exec(value) ?? [];
  return feature === undefined || element === undefined ? undefined : { feature, element };
}

export const malformedReference = (value: string): string =>
  `its value ${quote(value)} is not of the form @source.feature.element`;

function resourceFault(key: string, value: string): string | undefined {
  const nanos = parseQuantity(value)?.nanos;
  if (nanos === undefined) return `its value ${quote(value)} is not a quantity, such as 4 or 16Gi`;
  if (nanos < 0n) return `its value ${value} is negative`;
  if (nanos > MAX_RESOURCE_NANOS) return `its value ${value} is too large for Kubernetes to count`;
  // Kubernetes takes the feature domain for one of its own, whose resources may be fractions.
  if (nanos % NANOS_PER_UNIT !== 0n && !inFeatureDomain(key))
    return `its value ${value} is not a whole number`;
  return undefined;
}

function isUnder(domain: string, parent: string): boolean {
  return domain === parent || domain.endsWith(`.${parent}`);
}
