import { excerpt, Fault } from './fault.ts';
import { show } from './format.ts';
import { type Budget, MAX_SIZE } from './limits.ts';
import type { Binding, Call, Expression, Statement } from './syntax.ts';
import { describe, Int, isList, isMap, isTrue, sortedEntries, type Value } from './values.ts';

type Jump = 'break' | 'continue' | undefined;

const MAX_KEYS_SHOWN = 12;

export function render(statements: Statement[], data: Value, budget: Budget): string {
  return new Renderer(data, budget).render(statements);
}

class Renderer {
  readonly #budget: Budget;
  readonly #variables: Value[];
  readonly #data: Value;
  #output = '';
  /** Where in the source the work is, for a fault's message. */
  #offset = 0;

  constructor(data: Value, budget: Budget) {
    this.#budget = budget;
    this.#data = data;
    this.#variables = [data];
  }

  render(statements: Statement[]): string {
    try {
      this.#run(statements, this.#data);
    } catch (error) {
      throw error instanceof Fault ? new Fault(error.message, this.#offset) : error;
    }
    return this.#output;
  }

  #run(statements: Statement[], dot: Value): Jump {
    for (const statement of statements) {
      const jump = this.#execute(statement, dot);
      if (jump) return jump;
    }
    return undefined;
  }

  #execute(statement: Statement, dot: Value): Jump {
    this.#step(statement);
    switch (statement.kind) {
      case 'text':
        this.#write(statement.text);
        return undefined;
      case 'action': {
        const value = this.#bind(statement, dot);
        if (statement.slots.length > 0) return undefined;
        this.#budget.weigh(value);
        this.#write(value === null ? '<no value>' : show(value));
        return undefined;
      }
      case 'if':
      case 'with':
        for (const branch of statement.branches) {
          const value = this.#bind(branch, dot);
          if (isTrue(value)) return this.#run(branch.body, statement.kind === 'with' ? value : dot);
        }
        return this.#run(statement.otherwise, dot);
      case 'range':
        return this.#range(statement, dot);
      default:
        return statement.kind;
    }
  }

  #range(loop: Extract<Statement, { kind: 'range' }>, dot: Value): Jump {
    const { slots, body, otherwise } = loop;
    const [itemSlot, keySlot] = slots.toReversed();
    const collection = this.#bind(loop, dot);
    if (collection instanceof Int && keySlot !== undefined) {
      throw new Fault('a range over an integer takes one variable');
    }
    let empty = true;
    for (const [key, item] of this.#entries(collection)) {
      this.#step(loop);
      empty = false;
      if (keySlot !== undefined) this.#variables[keySlot] = key;
      if (itemSlot !== undefined) this.#variables[itemSlot] = item;
      if (this.#run(body, item) === 'break') break;
    }
    // In Go, a break in the else part ends this range, not the one around it.
    return empty && this.#run(otherwise, dot) === 'continue' ? 'continue' : undefined;
  }

  *#entries(collection: Value): Iterable<[key: Value, item: Value]> {
    if (isList(collection)) {
      for (const [at, item] of collection.entries()) yield [new Int(at), item];
    } else if (isMap(collection)) {
      this.#budget.weigh([...collection.keys()]);
      this.#budget.spend(collection.size * Math.log2(collection.size + 1));
      yield* sortedEntries(collection);
    } else if (collection instanceof Int) {
      for (let at = 0; at < collection.value; at++) yield [null, new Int(at, collection.type)];
    } else if (collection !== null) {
      throw new Fault(`cannot range over ${describe(collection)}`);
    }
  }

  #bind({ slots, expression }: Binding, dot: Value): Value {
    const value = this.#evaluate(expression, dot);
    for (const slot of slots) this.#variables[slot] = value;
    this.#offset = expression.offset;
    return value;
  }

  #evaluate(expression: Expression, dot: Value): Value {
    this.#step(expression);
    switch (expression.kind) {
      case 'literal':
        return expression.value;
      case 'dot':
        return dot;
      case 'variable':
        return this.#variables[expression.slot] ?? null;
      case 'fields': {
        const start = this.#evaluate(expression.of, dot);
        this.#step(expression, expression.names.length - 1);
        return expression.names.reduce(field, start);
      }
      case 'pipeline': {
        const first = this.#evaluate(expression.first, dot);
        return expression.stages.reduce((piped, stage) => this.#call(stage, dot, piped), first);
      }
      default:
        return this.#call(expression, dot);
    }
  }

  #call(call: Call, dot: Value, piped?: Value): Value {
    this.#step(call);
    if (call.kind === 'logic') {
      let value: Value = null;
      for (const operand of call.operands) {
        value = this.#evaluate(operand, dot);
        if (isTrue(value) === (call.name === 'or')) return value;
      }
      return piped === undefined ? value : piped;
    }
    const values = call.operands.map((operand) => this.#evaluate(operand, dot));
    if (piped !== undefined) values.push(piped);
    this.#offset = call.offset;
    try {
      return call.target.call(values, this.#budget);
    } catch (error) {
      throw error instanceof Fault ? new Fault(`${call.name}: ${error.message}`) : error;
    }
  }

  #step({ offset }: { offset: number }, steps = 1): void {
    this.#offset = offset;
    this.#budget.spend(steps);
  }

  #write(text: string): void {
    this.#output += text;
    if (this.#output.length > MAX_SIZE) {
      throw new Fault(`the output is longer than the limit of ${MAX_SIZE} characters`);
    }
  }
}

function field(from: Value, name: string): Value {
  if (!isMap(from)) {
    const hint = isList(from) ? '; use range, first or index to reach its items' : '';
    throw new Fault(`cannot read the key ${excerpt(name)} of ${describe(from)}${hint}`);
  }
  const value = from.get(name);
  if (value !== undefined) return value;
  const keys = sortedEntries(from).map(([key]) => key);
  const shown = keys.slice(0, MAX_KEYS_SHOWN).map(excerpt);
  if (keys.length > MAX_KEYS_SHOWN) shown.push(`${keys.length - MAX_KEYS_SHOWN} more`);
  throw new Fault(`there is no key ${excerpt(name)}; the map has ${shown.join(', ') || 'none'}`);
}
