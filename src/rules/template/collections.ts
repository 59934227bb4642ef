// The functions on lists and maps that are too long for a row of the table.
import { Fault } from './fault.ts';
import { show } from './format.ts';
import { checkSize, ITEM_SIZE } from './limits.ts';
import { refuse } from './signature.ts';
import { byteLength, checkBounds, sliceBytes, toBytes } from './text.ts';
import { Dict, identity, Int, isList, isMap, toInteger } from './values.ts';
import type { List, Value, ValueMap } from './values.ts';

const ABSENT_SOURCE: ValueMap = new Map();

export function length(value: Value): number {
  if (typeof value === 'string') return byteLength(value);
  if (isList(value)) return value.length;
  return isMap(value) ? value.size : refuse('a string, list or map', value);
}

export function index(container: Value, keys: List): Value {
  if (container === null) return refuse('a string, list or map', container);
  return keys.reduce(lookUp, container);
}

function lookUp(container: Value, key: Value): Value {
  if (isMap(container)) {
    if (typeof key !== 'string') return refuse('a string as the key', key);
    return container.get(key) ?? zeroValue(container);
  }
  if (!isList(container) && typeof container !== 'string') return refuse('a string, list or map', container);
  if (!(key instanceof Int)) return refuse('an integer as the index', key);
  const item = (isList(container) ? container : toBytes(container))[Number(key.value)];
  if (item === undefined)
    throw new Fault(`there is no item ${key.value} in a length of ${length(container)}`);
  return typeof item === 'number' ? new Int(item, 'uint8') : item;
}

/** Go gives an empty value of the map's element type for an absent key, even with missingkey=error. */
function zeroValue(map: ValueMap): Value {
  if (map instanceof Dict) return null;
  const [sample = ''] = map.values();
  if (map === ABSENT_SOURCE || isList(sample)) return [];
  return isMap(sample) ? ABSENT_SOURCE : '';
}

export function slice(value: Value, bounds: List): Value {
  const [start = 0, end = length(value)] = bounds.map((bound) => Number(toInteger(bound)));
  if (typeof value === 'string') return sliceBytes(value, start, end);
  if (!isList(value)) return refuse('a string or list', value);
  if (value.length === 0) return null;
  checkBounds(start, end, value.length);
  return value.slice(start, end);
}

export function uniq(items: List): List {
  return [...new Map(items.map((item) => [identity(item), item])).values()];
}

export function without(items: List, unwanted: List): List {
  const identities = new Set(unwanted.map(identity));
  return items.filter((item) => !identities.has(identity(item)));
}

export function toStrings(value: Value): string[] {
  return (isList(value) ? value : [value]).filter((item) => item !== null).map(show);
}

export function until(end: number): List {
  checkSize(Math.abs(end) * ITEM_SIZE);
  return Array.from({ length: Math.abs(end) }, (_, at) => new Int(at * Math.sign(end)));
}

export function makeDict(pairs: List): Dict {
  const dict = new Dict();
  for (let at = 0; at < pairs.length; at += 2) {
    const [key = null, value = ''] = pairs.slice(at, at + 2);
    dict.set(show(key), value);
  }
  return dict;
}
