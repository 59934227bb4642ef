// Go's fmt package, for the values that a template can hold.
import { excerpt, Fault } from './fault.ts';
import { checkSize, joinWithinLimit } from './limits.ts';
import { quote, toBytes } from './text.ts';
import { Int, isList, isMap, sortedEntries, type List, type Value } from './values.ts';

interface Directive {
  text: string;
  flags: string;
  width: number;
  precision?: number;
  verb: string;
}

const PLAIN: Directive = { text: '%v', flags: '', width: 0, verb: 'v' };
const DIRECTIVE = /%([-+# 0]*)(\d*)(?:\.(?!$)(\d*))?(.?)/gsu;
const UNSUPPORTED_VERBS = new Set('*[OTUpw');
const BASES = new Map(Object.entries({ v: 10, d: 10, b: 2, o: 8, x: 16, X: 16 }));

export function show(value: Value): string {
  return typeof value === 'string' ? value : format(value, PLAIN);
}

export function print(values: List): string {
  const spaced = (at: number): boolean =>
    at > 0 && typeof values[at] !== 'string' && typeof values[at - 1] !== 'string';
  return joinWithinLimit(values.map((value, at) => (spaced(at) ? ' ' : '') + show(value)));
}

export function printf(layout: string, values: List): string {
  let used = 0;
  let size = 0;
  const result = layout.replace(
    DIRECTIVE,
    (text, flags: string, width: string, precision: string | undefined, verb: string) => {
      if (verb === '%') return '%';
      if (verb === '') return '%!(NOVERB)';
      const directive: Directive = { text, flags, width: Number(width), verb };
      if (precision !== undefined) directive.precision = Number(precision);
      if (UNSUPPORTED_VERBS.has(verb) || (verb === 'v' && flags.includes('#'))) throw unsupported(directive);
      checkSize(Math.max(directive.width, directive.precision ?? 0));
      // In %+v the plus asks for the names of a struct's fields, not for a sign.
      if (verb === 'v') directive.flags = flags.replaceAll('+', '');

      const value = values[used++];
      const formatted = value === undefined ? `%!${verb}(MISSING)` : format(value, directive);
      checkSize((size += formatted.length));
      return formatted;
    },
  );
  const extra = values.slice(used).map((value) => withType(value, PLAIN));
  return extra.length > 0 ? `${result}%!(EXTRA ${joinWithinLimit(extra, ', ')})` : result;
}

function format(value: Value, directive: Directive): string {
  const item = (inner: Value): string => (inner === null ? '<nil>' : format(inner, directive));
  if (isList(value)) return `[${joinWithinLimit(lazily(value, item), ' ')}]`;
  if (isMap(value)) {
    const entries = lazily(sortedEntries(value), ([key, inner]) => `${item(key)}:${item(inner)}`);
    return `map[${joinWithinLimit(entries, ' ')}]`;
  }
  return formatScalar(value, directive) ?? `%!${directive.verb}(${withType(value, directive)})`;
}

/** Gives undefined where the verb does not suit the value. */
function formatScalar(value: string | boolean | Int | null, directive: Directive): string | undefined {
  const { verb } = directive;
  if (typeof value === 'string') return formatString(value, directive);
  if (value instanceof Int) return formatInteger(value.value, directive);
  if (value === null) return verb === 'v' ? pad('<nil>', directive) : undefined;
  return verb === 'v' || verb === 't' ? pad(String(value), directive) : undefined;
}

function formatString(value: string, directive: Directive): string | undefined {
  const { verb, flags, precision } = directive;
  const cut = precision === undefined ? value : Array.from(value).slice(0, precision).join('');
  if (verb === 'v' || verb === 's') return pad(cut, directive);
  if (!'qxX'.includes(verb)) return undefined;
  if (/[+# ]/.test(flags)) throw unsupported(directive);
  if (verb === 'q') return pad(quote(cut), directive);
  const bytes = toBytes(value).subarray(0, precision);
  const hex = Array.from(bytes, (byte) => byte.toString(16).padStart(2, '0')).join('');
  return pad(verb === 'X' ? hex.toUpperCase() : hex, directive);
}

function formatInteger(value: bigint, directive: Directive): string | undefined {
  const { verb, flags, width, precision } = directive;
  if (verb === 'q') throw unsupported(directive);
  if (verb === 'c') {
    const valid = value >= 0 && value <= 0x10ffff && (value < 0xd800 || value > 0xdfff);
    return pad(String.fromCodePoint(valid ? Number(value) : 0xfffd), directive);
  }
  const base = BASES.get(verb);
  if (base === undefined) return undefined;
  if (precision === 0 && value === 0n) return ' '.repeat(width);

  const sign = value < 0 ? '-' : flags.includes('+') ? '+' : flags.includes(' ') ? ' ' : '';
  const zeroFilled = flags.includes('0') && !flags.includes('-');
  let digits = (value < 0 ? -value : value).toString(base);
  digits = digits.padStart(precision ?? (zeroFilled ? width - sign.length : 0), '0');
  if (flags.includes('#')) {
    if (base === 2) digits = `0b${digits}`;
    if (base === 8 && !digits.startsWith('0')) digits = `0${digits}`;
    if (base === 16) digits = `0x${digits}`;
  }
  return pad(sign + (verb === 'X' ? digits.toUpperCase() : digits), directive, ' ');
}

function pad(text: string, { flags, width }: Directive, fill = flags.includes('0') ? '0' : ' '): string {
  if (width === 0) return text;
  const missing = Math.max(0, width - Array.from(text).length);
  return flags.includes('-') ? text + ' '.repeat(missing) : fill.repeat(missing) + text;
}

function withType(value: Value, directive: Directive): string {
  if (value === null) return '<nil>';
  if (isList(value) || isMap(value)) throw new Fault('the format has fewer verbs than there are values');
  const type = value instanceof Int ? value.type : typeof value === 'string' ? 'string' : 'bool';
  return `${type}=${format(value, { ...directive, verb: 'v' })}`;
}

function* lazily<T>(items: readonly T[], toText: (item: T) => string): Iterable<string> {
  for (const item of items) yield toText(item);
}

function unsupported({ text }: Directive): Fault {
  return new Fault(`the format ${excerpt(text)} is not supported`);
}
