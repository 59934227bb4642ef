import { Fault } from './fault.ts';
import { isList, isMap, type Value } from './values.ts';

export const MAX_SOURCE_BYTES = 65_536;
export const MAX_DEPTH = 100;
export const MAX_STEPS = 1_000_000;
/** For a value and for the output, in characters. */
export const MAX_SIZE = 1_048_576;
/** What an item of a list or map adds to its size, besides its content. */
export const ITEM_SIZE = 16;
const SIZE_PER_STEP = 16;

export function checkSize(size: number): void {
  if (size > MAX_SIZE) throw new Fault(`the result is larger than the limit of ${MAX_SIZE} characters`);
}

export function checkDepth(depth: number, offset?: number): void {
  if (depth > MAX_DEPTH) throw new Fault(`nested deeper than the limit of ${MAX_DEPTH} levels`, offset);
}

/** Joins text, and gives up before the result would pass the size limit. */
export function joinWithinLimit(parts: Iterable<string>, separator = ''): string {
  const kept: string[] = [];
  let size = -separator.length;
  for (const part of parts) {
    checkSize((size += separator.length + part.length));
    kept.push(part);
  }
  return kept.join(separator);
}

/** Counts the work of one rendering. Unlike a clock, it refuses the same templates on every machine. */
export class Budget {
  #steps = 0;
  readonly #paidFor = new Set<string>();
  readonly #limit: number;

  constructor(limit = MAX_STEPS) {
    this.#limit = Math.min(limit, MAX_STEPS);
  }

  get spent(): number {
    return Math.min(this.#steps, this.#limit);
  }

  get exhausted(): boolean {
    return this.#steps > this.#limit;
  }

  spend(steps: number): void {
    this.#steps += steps;
    if (this.exhausted) throw new Fault(`rendering takes more than the limit of ${this.#limit} steps`);
  }

  spendOnce(key: string, steps: number): void {
    if (!this.#paidFor.has(key)) this.spend(steps);
    this.#paidFor.add(key);
  }

  /** Pays for a pass over a value, and returns its size. A map that holds itself is refused as too deep. */
  weigh(value: Value, depth = 0): number {
    checkDepth(depth);
    let size = depth > 0 ? ITEM_SIZE : 0;
    if (typeof value === 'string') size += value.length;
    this.spend(size / SIZE_PER_STEP);
    if (isList(value)) for (const item of value) size += this.weigh(item, depth + 1);
    if (isMap(value)) for (const [key, item] of value) size += this.weigh(key) + this.weigh(item, depth + 1);
    return size;
  }
}
