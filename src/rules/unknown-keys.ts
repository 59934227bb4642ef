import { qualify } from './entries.ts';
import type { KeyStart } from './key-starts.ts';

const FEATURE_PREFIX = qualify('');
const BUILT_IN_FAMILIES = ['cpu', 'kernel', 'memory', 'network', 'pci', 'storage', 'system', 'usb'].map(
  (source) => qualify(`${source}-`),
);

/** Ends a prefix that leaves out the built-in sources' labels. No key contains it. */
const BUT_BUILT_IN = '*';

/** Whether one of these prefixes of unknown keys covers the key. */
export function isUnknown(key: string, prefixes: readonly string[]): boolean {
  return prefixes.some((prefix) =>
    prefix.endsWith(BUT_BUILT_IN)
      ? key.startsWith(prefix.slice(0, -1)) && !BUILT_IN_FAMILIES.some((family) => key.startsWith(family))
      : key.startsWith(prefix),
  );
}

/** Whether it gives away nothing of the name that follows the prefix. */
export const isOpenEnded = ({ text, whole }: KeyStart): boolean =>
  !whole && (text === '' || text === FEATURE_PREFIX);

/** Prefixes of the whole keys that a name which starts in this way can come to. */
export function keyPrefixes(start: KeyStart): string[] {
  const { text, whole } = start;
  // A template that imitates a built-in label spells out its family.
  if (isOpenEnded(start)) return [text + BUT_BUILT_IN];
  const mayBeDomain = !whole && /^[-a-z0-9.]*$/.test(text);
  return mayBeDomain ? [qualify(text), text] : [qualify(text)];
}
