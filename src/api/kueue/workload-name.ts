import { createHash } from 'node:crypto';
import type { KindName } from '../crd.ts';

const MAX_PREFIX = 247;

/** The name that Kueue gives, so that either tool finds the other's Workloads. */
export function workloadNameFor(
  { kind, group }: Pick<KindName, 'kind' | 'group'>,
  { name = '', uid = '' }: { name?: string; uid?: string } = {},
): string {
  const hash = createHash('sha1').update([kind, group, name, uid].join('\n')).digest('hex');
  // A name cannot have a dash after a dot.
  const prefix = `${kind.toLowerCase()}-${name}`.slice(0, MAX_PREFIX).replace(/\.$/, '');
  return `${prefix}-${hash.slice(0, 5)}`;
}
