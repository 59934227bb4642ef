import { createHash } from 'node:crypto';

/** Equal for equal JSON, whatever the order of its keys, which the API server does not keep. */
export function digestOf(value: unknown): string {
  const canonical = JSON.stringify(value, (_, part: unknown) =>
    part && typeof part === 'object' && !Array.isArray(part)
      ? Object.fromEntries(Object.entries(part).sort(([a], [b]) => (a < b ? -1 : 1)))
      : part,
  );
  return createHash('sha256').update(canonical).digest('hex').slice(0, 20);
}

/** A node's name can be too long for a label's value. */
export function audienceOf(nodeName: string): string {
  return `node-${digestOf(nodeName)}`;
}

const specDigests = new WeakMap<object, string>();

/** For objects that are never changed in place, as those in a cache are not. */
export function specDigest({ spec }: { spec: object }): string {
  const digest = specDigests.get(spec) ?? digestOf(spec);
  specDigests.set(spec, digest);
  return digest;
}
