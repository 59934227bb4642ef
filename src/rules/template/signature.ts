import { Fault } from './fault.ts';
import { checkSize, type Budget } from './limits.ts';
import { Pattern } from './patterns.ts';
import { describe, Dict, Int, isList, isMap, toInteger } from './values.ts';
import type { List, Value, ValueMap } from './values.ts';

export interface TemplateFunction {
  readonly minArguments: number;
  readonly maxArguments: number;
  call(values: List, budget: Budget): Value;
}

/** Checks an argument, and converts it to what the function's body works with. */
type Parameter<T> = (value: Value, budget: Budget) => T;
type Arguments<P> = { [K in keyof P]: P[K] extends Parameter<infer T> ? T : never };

export const any: Parameter<Value> = (value) => value;
export const text: Parameter<string> = (value) =>
  typeof value === 'string' ? value : refuse('a string', value);
export const flag: Parameter<boolean> = (value) =>
  typeof value === 'boolean' ? value : refuse('a boolean', value);
export const count: Parameter<number> = (value) =>
  value instanceof Int ? Number(value.value) : refuse('an integer', value);
export const number: Parameter<bigint> = toInteger;
export const list: Parameter<List> = (value) => (isList(value) ? value : refuse('a list', value));
export const map: Parameter<ValueMap> = (value) =>
  isMap(value) ? value : value === null ? new Map() : refuse('a map', value);
export const dict: Parameter<Dict> = (value) =>
  value instanceof Dict ? value : refuse('a map made by dict', value);
export const pattern: Parameter<Pattern> = (value, budget) => new Pattern(text(value, budget), budget);

export function refuse(expected: string, value: Value): never {
  throw new Fault(`expected ${expected}, but got ${describe(value)}`);
}

const COMPARISONS_PER_STEP = 1024;

interface Options {
  /** The function looks for its first argument in its last, which can take the product of their lengths. */
  searches?: boolean;
  /** The function reads no more than one item of a list or map, and so pays nothing for the rest. */
  shallow?: boolean;
  /** How many arguments may follow the listed ones. The body gets them as a list. */
  more?: number;
}

export function define<P extends Parameter<unknown>[]>(
  parameters: [...P],
  body: (...values: [...Arguments<P>, more: List]) => Value,
  { searches = false, shallow = false, more = 0 }: Options = {},
): TemplateFunction {
  return {
    minArguments: parameters.length,
    maxArguments: parameters.length + more,
    call(values, budget) {
      for (const value of values) if (!shallow || typeof value === 'string') budget.weigh(value);
      const listed = parameters.map((parameter, at) => parameter(values[at] ?? null, budget)) as Arguments<P>;
      if (searches) {
        const [part = null, whole = null] = [values[0], values.at(-1)];
        budget.spend((text(part, budget).length * text(whole, budget).length) / COMPARISONS_PER_STEP);
      }
      const result = body(...listed, values.slice(parameters.length));
      if (!shallow) checkSize(budget.weigh(result));
      return result;
    },
  };
}
