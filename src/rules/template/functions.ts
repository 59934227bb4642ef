import { index, length, makeDict, slice, toStrings, uniq, until, without } from './collections.ts';
import { excerpt, Fault } from './fault.ts';
import { print, printf, show } from './format.ts';
import { checkSize, ITEM_SIZE, joinWithinLimit } from './limits.ts';
import { any, count, define, dict, flag, list, map, number, pattern, refuse, text } from './signature.ts';
import type { TemplateFunction } from './signature.ts';
import { byteLength, compareText, isSpace, lower, quote, sliceBytes, split, trim, upper } from './text.ts';
import {
  atoi,
  compare,
  equal,
  identity,
  Int,
  isList,
  isMap,
  isTrue,
  sortedEntries,
  toInteger,
} from './values.ts';
import type { List, Value } from './values.ts';

const shallow = { shallow: true };
const searches = { searches: true };
const variadic = { more: Infinity };
const shallowVariadic = { ...shallow, ...variadic };
const int64 = (value: bigint): Int => new Int(value, 'int64');

/** Go's built-in functions, then Sprig's. `and` and `or` evaluate lazily, so they belong to the syntax. */
export const FUNCTIONS: ReadonlyMap<string, TemplateFunction> = new Map(
  Object.entries({
    not: define([any], (value) => !isTrue(value), shallow),
    len: define([any], (value) => new Int(length(value)), shallow),
    index: define([any], index, shallowVariadic),
    eq: define([any, any], (a, b, more) => [b, ...more].some((other) => equal(a, other)), variadic),
    ne: define([any, any], (a, b) => !equal(a, b)),
    lt: define([any, any], (a, b) => compare(a, b) < 0),
    le: define([any, any], (a, b) => compare(a, b) <= 0),
    gt: define([any, any], (a, b) => compare(a, b) > 0),
    ge: define([any, any], (a, b) => compare(a, b) >= 0),
    print: define([], print, variadic),
    printf: define([text], printf, variadic),
    println: define([], (values) => `${words(values.map(show))}\n`, variadic),

    trim: define([text], (s) => trim(s, isSpace)),
    trimAll: define([text, text], trimAll),
    trimPrefix: define([text, text], (prefix, s) => (s.startsWith(prefix) ? s.slice(prefix.length) : s)),
    trimSuffix: define([text, text], (end, s) => (s.endsWith(end) ? s.slice(0, s.length - end.length) : s)),
    nospace: define([text], nospace),
    lower: define([text], lower),
    upper: define([text], upper),
    substr: define([count, count, text], substr),
    trunc: define([count, text], trunc),
    repeat: define([count, text], repeat),
    replace: define([text, text, text], replace, searches),
    contains: define([text, text], (part, s) => s.includes(part), searches),
    hasPrefix: define([text, text], (prefix, s) => s.startsWith(prefix)),
    hasSuffix: define([text, text], (suffix, s) => s.endsWith(suffix)),
    quote: define([], (values) => words(toStrings(values).map(quote)), variadic),
    squote: define([], (values) => words(toStrings(values).map((s) => `'${s}'`)), variadic),
    cat: define([], (values) => words(toStrings(values)), variadic),
    split: define(
      [text, text],
      (by, s) => new Map(pieces(by, s).map((piece, at) => [`_${at}`, piece])),
      searches,
    ),
    splitList: define([text, text], pieces, searches),
    join: define([text, any], (by, items) => joinWithinLimit(toStrings(items), by)),

    regexMatch: define([pattern, text], (re, s) => re.findAll(s, 1).length > 0),
    regexFind: define([pattern, text], (re, s) => re.findAll(s, 1)[0] ?? ''),
    regexFindAll: define([pattern, text, count], (re, s, most) => re.findAll(s, most)),
    regexReplaceAll: define([pattern, text, text], (re, s, by) => re.replaceAll(s, by, { literal: false })),
    regexReplaceAllLiteral: define([pattern, text, text], (re, s, by) =>
      re.replaceAll(s, by, { literal: true }),
    ),
    regexSplit: define([pattern, text, count], (re, s, most) => re.split(s, most)),

    list: define([], (items) => items, variadic),
    first: define([list], (items) => items[0] ?? null, shallow),
    last: define([list], (items) => items.at(-1) ?? null, shallow),
    rest: define([list], (items) => items.slice(1)),
    initial: define([list], (items) => items.slice(0, -1)),
    slice: define([any], slice, { more: 2 }),
    append: define([list, any], (items, item) => [...items, item]),
    prepend: define([list, any], (items, item) => [item, ...items]),
    concat: define([], (lists) => lists.flatMap((l) => (isList(l) ? l : refuse('a list', l))), variadic),
    reverse: define([list], (items) => items.toReversed()),
    compact: define([list], (items) => items.filter(isTrue)),
    uniq: define([list], uniq),
    without: define([list], without, variadic),
    has: define([any, any], has),
    sortAlpha: define([any], (items) => (isList(items) ? toStrings(items).sort(compareText) : [show(items)])),
    until: define([count], until),

    dict: define([], makeDict, variadic),
    get: define([map, text], (from, key) => (from.has(key) ? (from.get(key) ?? null) : ''), shallow),
    set: define([dict, text, any], (target, key, value) => target.set(key, value), shallow),
    hasKey: define([map, text], (from, key) => from.has(key), shallow),
    keys: define([], (maps) => maps.flatMap(keys), variadic),

    default: define([any], (fallback, [value = null]) => (isTrue(value) ? value : fallback), shallowVariadic),
    empty: define([any], (value) => !isTrue(value), shallow),
    coalesce: define([], (values) => values.find(isTrue) ?? null, shallowVariadic),
    ternary: define([any, any, flag], (yes, no, condition) => (condition ? yes : no), shallow),
    fail: define([text], fail),

    atoi: define([text], (s) => new Int(atoi(s))),
    int: define([number], (n) => new Int(n)),
    int64: define([number], int64),
    toString: define([any], show),
    toStrings: define([any], toStrings),
    add: define([], (more) => fold(0n, more, (a, b) => a + b), variadic),
    add1: define([number], (n) => int64(n + 1n)),
    sub: define([number, number], (a, b) => int64(a - b)),
    mul: define([number], (n, more) => fold(n, more, (a, b) => a * b), variadic),
    div: define([number, number], (a, b) => int64(a / divisor(b))),
    mod: define([number, number], (a, b) => int64(a % divisor(b))),
    min: define([number], (n, more) => fold(n, more, (a, b) => (a < b ? a : b)), variadic),
    max: define([number], (n, more) => fold(n, more, (a, b) => (a > b ? a : b)), variadic),
  }),
);

function words(parts: string[]): string {
  return joinWithinLimit(parts, ' ');
}

function pieces(separator: string, s: string): string[] {
  const result = split(s, separator);
  checkSize(result.length * ITEM_SIZE);
  return result;
}

function replace(old: string, by: string, s: string): string {
  return joinWithinLimit(old === '' ? ['', ...split(s, ''), ''] : split(s, old), by);
}

function trimAll(characters: string, s: string): string {
  const unwanted = new Set(characters);
  return trim(s, (character) => unwanted.has(character));
}

function nospace(s: string): string {
  return s.replace(/\p{White_Space}/gu, '');
}

function substr(start: number, end: number, s: string): string {
  const size = byteLength(s);
  return start < 0 ? sliceBytes(s, 0, end) : sliceBytes(s, start, end < 0 ? size : Math.min(end, size));
}

function trunc(keep: number, s: string): string {
  const size = byteLength(s);
  return keep < 0 ? sliceBytes(s, Math.max(0, size + keep), size) : sliceBytes(s, 0, Math.min(keep, size));
}

function repeat(times: number, s: string): string {
  if (times < 0) throw new Fault('the count is negative');
  checkSize(times * s.length);
  return s && s.repeat(times);
}

function has(wanted: Value, items: Value): boolean {
  if (items === null) return false;
  return isList(items) ? items.map(identity).includes(identity(wanted)) : refuse('a list', items);
}

function keys(from: Value): string[] {
  if (from === null) return [];
  return isMap(from) ? sortedEntries(from).map(([key]) => key) : refuse('a map', from);
}

function fail(message: string): never {
  throw new Fault(excerpt(message));
}

function fold(first: bigint, more: List, combine: (a: bigint, b: bigint) => bigint): Int {
  return more.reduce<Int>((total, next) => int64(combine(total.value, toInteger(next))), int64(first));
}

function divisor(n: bigint): bigint {
  if (n === 0n) throw new Fault('division by zero');
  return n;
}
