// Go's strings are UTF-8, so lengths, offsets and order differ from JavaScript's outside ASCII.
import { Fault } from './fault.ts';

const NOT_ASCII = /[^ -~\t\n\r]/;
const encoder = new TextEncoder();

export function toBytes(text: string): Uint8Array {
  return encoder.encode(text);
}

export function fromBytes(bytes: Uint8Array): string {
  return new TextDecoder('utf-8', { ignoreBOM: true }).decode(bytes);
}

export function byteLength(text: string): number {
  return NOT_ASCII.test(text) ? toBytes(text).length : text.length;
}

export function sliceBytes(text: string, start: number, end: number): string {
  checkBounds(start, end, byteLength(text));
  return NOT_ASCII.test(text) ? fromBytes(toBytes(text).subarray(start, end)) : text.slice(start, end);
}

export function checkBounds(start: number, end: number, length: number): void {
  if (start < 0 || start > end || end > length) {
    throw new Fault(`the range ${start}:${end} does not fit a length of ${length}`);
  }
}

export function compareText(a: string, b: string): number {
  let at = 0;
  while (at < a.length && a.charCodeAt(at) === b.charCodeAt(at)) at++;
  return (a.codePointAt(at) ?? -1) - (b.codePointAt(at) ?? -1);
}

export function split(text: string, separator: string): string[] {
  return separator === '' ? Array.from(text) : text.split(separator);
}

export function trim(text: string, unwanted: (character: string) => boolean): string {
  const characters = Array.from(text);
  const wanted = (character: string): boolean => !unwanted(character);
  return characters.slice(characters.findIndex(wanted), characters.findLastIndex(wanted) + 1).join('');
}

export function isSpace(character: string): boolean {
  return /\p{White_Space}/u.test(character);
}

// Go maps one character to one character, whatever stands around it: ß stays ß, and Σ is always σ.
export function upper(text: string): string {
  if (!NOT_ASCII.test(text)) return text.toUpperCase();
  return Array.from(text, (character) => {
    const mapped = character.toUpperCase();
    return mapped.length === character.length ? mapped : character;
  }).join('');
}

export function lower(text: string): string {
  return text.replaceAll('İ', 'i').replaceAll('Σ', 'σ').toLowerCase();
}

/** The letters that may follow a backslash, and what they stand for. */
export const ESCAPES: ReadonlyMap<string, string> = new Map(
  Object.entries({ a: '\x07', b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v', '\\': '\\', '"': '"' }),
);
const LETTERS = new Map([...ESCAPES].map(([letter, character]) => [character, letter]));

/** Go's strconv.Quote. */
export function quote(text: string): string {
  const escaped = text.replace(/["\\]|[^ \p{L}\p{M}\p{N}\p{P}\p{S}]/gu, (character) => {
    const code = character.codePointAt(0) ?? 0;
    const [prefix, digits] = code < 0x80 ? ['x', 2] : code < 0x10000 ? ['u', 4] : ['U', 8];
    return `\\${LETTERS.get(character) ?? prefix + code.toString(16).padStart(digits, '0')}`;
  });
  return `"${escaped}"`;
}
