import { xxhash64 } from './xxhash.ts';

/** A scheduler works out the same from the pods that it knows of, to see whether the zones account for them all. */
export function fingerprintOf(pods: readonly { namespace: string; name: string }[]): string {
  const hashes = BigUint64Array.from(pods, ({ namespace, name }) =>
    xxhash64(Buffer.from(name), xxhash64(Buffer.from(namespace))),
  ).sort();
  const bytes = Buffer.alloc(hashes.byteLength);
  hashes.forEach((hash, index) => bytes.writeBigUInt64LE(hash, 8 * index));
  return `pfp0v001${xxhash64(bytes).toString(16).padStart(16, '0')}`;
}
