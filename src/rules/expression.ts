import type { Expression } from '../api/nfd/rules.ts';
import { type Budget, RuleError, STEPS_PER_COMPARISON } from './limits.ts';
import { compileRegexp, RegexpError } from './regexp.ts';
import { quote } from './text.ts';

/** An expression that is ready to run. */
export interface Test {
  readonly written: Expression;
  /** Why it can never work. It then throws when it is run. */
  readonly fault?: string;
  /** The instructions of its patterns. */
  readonly size: number;
  /** Tests an element that exists and has a value. Throws a RuleError if the value is of the wrong sort. */
  accepts(value: string, budget: Budget): boolean;
}

/** A version's numbers, or a single integer. */
type Numbers = readonly bigint[];

// re2js runs an instruction several times faster where both the pattern's width and the text are within this.
const SMALL_SEARCH = 256;
const MAX_NUMBER_LENGTH = 256;

export function compileExpression(written: Expression, maxSize: number): Test {
  try {
    const { size = 0, width = 0, accepts } = compile(written, maxSize);
    return {
      written,
      size,
      accepts(value, budget) {
        const stepsPerCharacter = Math.max(width, value.length) <= SMALL_SEARCH ? width / 4 : width;
        budget.spend(STEPS_PER_COMPARISON + stepsPerCharacter * (value.length + 1));
        return accepts(value);
      },
    };
  } catch (error) {
    if (!(error instanceof RuleError || error instanceof RegexpError)) throw error;
    return {
      written,
      fault: error.message,
      size: 0,
      accepts() {
        throw new RuleError(error.message);
      },
    };
  }
}

function compile(
  expression: Expression,
  maxSize: number,
): { size?: number; width?: number; accepts: (value: string) => boolean } {
  const { op } = expression;
  const values = expression.value ?? [];
  const need = (wanted: string, satisfied: boolean): void => {
    if (!satisfied) throw new RuleError(`${op} takes ${wanted}, and has ${values.length}`);
  };
  switch (op) {
    case 'Exists':
    case 'DoesNotExist':
      need('no value', values.length === 0);
      return { accepts: () => op === 'Exists' };
    case 'IsTrue':
    case 'IsFalse':
      need('no value', values.length === 0);
      return { accepts: (value) => value === String(op === 'IsTrue') };
    case 'In':
    case 'NotIn': {
      need('at least one value', values.length > 0);
      const listed = new Set(values);
      return { accepts: (value) => listed.has(value) === (op === 'In') };
    }
    case 'InRegexp': {
      need('at least one value', values.length > 0);
      let size = 0;
      const patterns = values.map((value) => {
        const pattern = compileRegexp(value);
        size += pattern.size;
        if (size > maxSize) throw new RuleError("the rule's patterns together pass the limit on their size");
        return pattern;
      });
      const width = patterns.reduce((sum, pattern) => sum + pattern.width, 0);
      return { size, width, accepts: (value) => patterns.some((pattern) => pattern.test(value)) };
    }
    case 'Gt':
    case 'Ge':
    case 'Lt':
    case 'Le':
      need('one value', values.length === 1);
      return { accepts: comparison(expression) };
    case 'GtLt':
    case 'GeLe':
      need('two values', values.length === 2);
      return { accepts: comparison(expression) };
    default:
      throw new RuleError(`${quote(String(op))} is not an operator`);
  }
}

function comparison({ op, type, value: values = [] }: Expression): (value: string) => boolean {
  if (type && type !== 'version')
    throw new RuleError(`type must be "version" or left out, not ${quote(type)}`);
  const parse = type ? parseVersion : parseInteger;
  const bounds = values.map(parse);
  const low = op.startsWith('G') ? bounds[0] : undefined;
  const high = op.includes('L') ? bounds.at(-1) : undefined;
  if (!type && low && high && compare(low, high) >= 0) {
    throw new RuleError(`the first value of ${op} must be less than the second`);
  }
  const margin = op.endsWith('e') ? 0 : 1;
  return (value) => {
    const numbers = parse(value);
    return (!low || compare(numbers, low) >= margin) && (!high || compare(high, numbers) >= margin);
  };
}

function parseInteger(text: string): Numbers {
  const number = text.length <= MAX_NUMBER_LENGTH && /^[-+]?\d+$/.test(text) ? BigInt(text) : undefined;
  if (number === undefined || BigInt.asIntN(64, number) !== number) {
    const hint = /^v?\d+\.\d/.test(text) ? '; to compare versions, set type: version' : '';
    throw new RuleError(`${quote(text)} is not a 64-bit integer${hint}`);
  }
  return [number];
}

/** Only the leading numbers count: what follows them in a kernel's version obeys no standard. */
function parseVersion(text: string): Numbers {
  const numbers = /^v?(\d+(?:\.\d+)*)(?:[-+_~]|$)/.exec(text.slice(0, MAX_NUMBER_LENGTH))?.[1];
  if (numbers === undefined) throw new RuleError(`${quote(text)} is not a version`);
  return numbers.split('.').map(BigInt);
}

function compare(a: Numbers, b: Numbers): number {
  for (let i = 0; i < Math.max(a.length, b.length); i++) {
    const difference = (a[i] ?? 0n) - (b[i] ?? 0n);
    if (difference !== 0n) return difference > 0n ? 1 : -1;
  }
  return 0;
}
