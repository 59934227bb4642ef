import { Fault } from './fault.ts';
import { compareText } from './text.ts';

export type Value = string | boolean | null | Int | List | ValueMap;
export type List = readonly Value[];
export type ValueMap = ReadonlyMap<string, Value>;

/** A 64-bit integer that wraps. The Go type shows in results: to `has`, `add 1 1` is not `2`. */
export class Int {
  readonly value: bigint;
  readonly type: 'int' | 'int64' | 'uint8';

  constructor(value: bigint | number, type: Int['type'] = 'int') {
    this.value = BigInt.asIntN(64, BigInt(value));
    this.type = type;
  }
}

/** A map made by `dict`, and the only kind that a template may change. */
export class Dict extends Map<string, Value> {}

export function isList(value: Value): value is List {
  return Array.isArray(value);
}

export function isMap(value: Value): value is ValueMap {
  return value instanceof Map;
}

export function describe(value: Value): string {
  if (value === null) return 'nil';
  if (value instanceof Int) return 'an integer';
  if (isList(value)) return 'a list';
  return isMap(value) ? 'a map' : `a ${typeof value}`;
}

export function isTrue(value: Value): boolean {
  if (value instanceof Int) return value.value !== 0n;
  if (isList(value)) return value.length > 0;
  return isMap(value) ? value.size > 0 : Boolean(value);
}

export function sortedEntries(map: ValueMap): [string, Value][] {
  return [...map].sort(([a], [b]) => compareText(a, b));
}

/** Text that two values share exactly when they are deeply equal. */
export function identity(value: Value): string {
  if (typeof value === 'string') return `${value.length}"${value}`;
  if (value instanceof Int) return `${value.type}:${value.value}`;
  if (isList(value)) return `[${value.map(identity).join()}]`;
  return isMap(value) ? `map${identity(sortedEntries(value))}` : String(value);
}

export function equal(a: Value, b: Value): boolean {
  if (a === null || b === null) {
    // In Go, some empty lists and maps are nil and some are not.
    const other = a ?? b;
    if ((isList(other) || isMap(other)) && !isTrue(other)) throw incomparable(a, b);
    return a === b;
  }
  if (typeof a === 'boolean' && typeof b === 'boolean') return a === b;
  return compare(a, b) === 0;
}

export function compare(a: Value, b: Value): number {
  if (typeof a === 'string' && typeof b === 'string') return compareText(a, b);
  if (a instanceof Int && b instanceof Int) return Number(a.value - b.value);
  throw incomparable(a, b);
}

function incomparable(a: Value, b: Value): Fault {
  const mixed = [a, b].some((value) => typeof value === 'string') && [a, b].some((v) => v instanceof Int);
  const hint = mixed ? '; atoi turns a string into an integer' : '';
  return new Fault(`cannot compare ${describe(a)} with ${describe(b)}${hint}`);
}

const INTEGER = /^([-+]?)(?:0x((?:_?[\da-f])+)|0b((?:_?[01])+)|0o?((?:_?[0-7])+)|(0|[1-9](?:_?\d)*))$/i;
const MAX_INT = 2n ** 63n - 1n;
const MIN_INT = -(2n ** 63n);

/** Reads an integer as Go source writes it, in which a leading 0 means octal. */
export function parseInteger(text: string): bigint | undefined {
  // Leading zeros aside, the longest integer is 64 binary digits with underscores between them.
  const match = text.length <= 256 && INTEGER.exec(text);
  if (!match) return undefined;
  const [, sign, hex, binary, octal, decimal = ''] = match;
  const digits = hex ? `0x${hex}` : binary ? `0b${binary}` : octal ? `0o${octal}` : decimal;
  const value = BigInt(digits.replaceAll('_', '')) * (sign === '-' ? -1n : 1n);
  return value >= MIN_INT && value <= MAX_INT ? value : undefined;
}

/** Sprig's conversion for arithmetic: whatever is not an integer counts as 0. */
export function toInteger(value: Value): bigint {
  if (value instanceof Int) return value.value;
  if (typeof value === 'string') return parseInteger(value.replace(/\.0+$/, '')) ?? 0n;
  return value === true ? 1n : 0n;
}

/** Sprig's atoi: decimal, 0 for other text, and the nearest integer on overflow. */
export function atoi(text: string): bigint {
  const [read = '', sign = '', digits = ''] = /^([-+]?)0*(\d{0,21})/.exec(text) ?? [];
  const magnitude = BigInt(digits);
  // Go stops reading once 64 bits overflow, so it never sees what follows.
  if (read !== text && magnitude < 2n ** 64n) return 0n;
  if (magnitude > MAX_INT) return sign === '-' ? MIN_INT : MAX_INT;
  return sign === '-' ? -magnitude : magnitude;
}
