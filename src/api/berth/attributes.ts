import { digestOf } from '../digest.ts';

const MAX_BYTES = 64;

/** Text as a ResourceSlice can hold it. What is too long keeps its start, and a hash keeps it distinct. */
export function attributeText(text: string): string {
  if (Buffer.byteLength(text) <= MAX_BYTES) return text;
  const ending = `~${digestOf(text).slice(0, 12)}`;
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(MAX_BYTES - ending.length));
  return text.slice(0, read) + ending;
}
