// Parses what stands inside an action.
import type { Cursor } from './cursor.ts';
import { Fault } from './fault.ts';
import { FUNCTIONS } from './functions.ts';
import type { Token } from './lexer.ts';
import type { Binding, Call, Expression } from './syntax.ts';
import { whyNoFunction } from './unsupported.ts';

const CONSTANTS = new Map(Object.entries({ true: true, false: false, nil: null }));
const KEYWORDS = new Set(['if', 'else', 'end', 'range', 'with', 'break', 'continue']);
const COMMAND_ENDS = ['|', ')', '}}'];

/** Parses the rest of an action, which may begin by declaring or assigning variables. */
export function parseBinding(cursor: Cursor, maxVariables: number): Binding {
  const variables: Token[] = [];
  let operator = ',';
  while (operator === ',' && cursor.peek().kind === 'variable' && cursor.sees([',', ':=', '='], 1)) {
    const variable = cursor.next();
    if (variables.push(variable) > maxVariables) throw new Fault('too many variables', variable.offset);
    operator = cursor.next().text;
  }
  if (operator === ',' && variables.length > 0) throw cursor.expected('a variable and :=');

  const expression = parsePipeline(cursor);
  cursor.expect('}}');
  const slots = variables.map((name) => (operator === '=' ? cursor.resolve(name) : cursor.declare(name)));
  return { slots, expression };
}

function parsePipeline(cursor: Cursor): Expression {
  const first = parseCommand(cursor);
  const stages: Call[] = [];
  // Go lets a pipeline end with a stray bar.
  while (cursor.accept('|') && !cursor.sees([')', '}}'])) {
    if (!isFunctionName(cursor.peek())) throw cursor.expected('a function');
    stages.push(call(cursor.next(), parseOperands(cursor), true));
  }
  return stages.length > 0 ? { kind: 'pipeline', offset: first.offset, first, stages } : first;
}

function parseCommand(cursor: Cursor): Expression {
  if (cursor.sees(['nil'])) throw cursor.expected('a value');
  if (isFunctionName(cursor.peek()) && !isChained(cursor.peek(1))) {
    return call(cursor.next(), parseOperands(cursor), false);
  }
  const operand = parseOperand(cursor);
  if (parseOperands(cursor).length > 0) throw new Fault('only a function takes arguments', operand.offset);
  return operand;
}

function parseOperands(cursor: Cursor): Expression[] {
  const operands: Expression[] = [];
  while (!cursor.sees(COMMAND_ENDS)) {
    if (!cursor.peek().spaced) throw cursor.expected('a space');
    operands.push(parseOperand(cursor));
  }
  return operands;
}

function parseOperand(cursor: Cursor): Expression {
  const { kind, offset } = cursor.peek();
  const names = kind === 'field' ? [cursor.next().text.slice(1)] : [];
  const takesFields = kind !== 'literal' && !cursor.sees(names.length > 0 ? [] : ['.', ...CONSTANTS.keys()]);
  const of: Expression = kind === 'field' ? { kind: 'dot', offset } : parseTerm(cursor);
  while (takesFields && isChained(cursor.peek())) names.push(cursor.next().text.slice(1));
  return names.length > 0 ? { kind: 'fields', offset, of, names } : of;
}

function parseTerm(cursor: Cursor): Expression {
  const token = cursor.peek();
  const { kind, text, offset } = token;
  if (cursor.accept('.')) return { kind: 'dot', offset };
  if (cursor.accept('(')) {
    if (cursor.peek().kind === 'variable' && cursor.sees([':=', '='], 1)) {
      throw new Fault('setting a variable inside parentheses is not supported', offset);
    }
    const inner = cursor.nested(offset, () => parsePipeline(cursor));
    cursor.expect(')');
    return inner;
  }
  if (kind === 'symbol' || KEYWORDS.has(text)) throw cursor.expected('a value');
  cursor.next();
  if (kind === 'variable') return { kind: 'variable', offset, slot: cursor.resolve(token) };
  if (isFunctionName(token)) return call(token, [], false);
  return { kind: 'literal', offset, value: token.value ?? CONSTANTS.get(text) ?? null };
}

function isFunctionName({ kind, text }: Token): boolean {
  return kind === 'word' && !CONSTANTS.has(text) && !KEYWORDS.has(text);
}

function isChained({ kind, spaced }: Token): boolean {
  return kind === 'field' && !spaced;
}

function call({ text: name, offset }: Token, operands: Expression[], piped: boolean): Call {
  const target = FUNCTIONS.get(name);
  if (!target && name !== 'and' && name !== 'or') throw new Fault(whyNoFunction(name), offset);

  const { minArguments: min, maxArguments: max } = target ?? { minArguments: 1, maxArguments: Infinity };
  const given = operands.length + Number(piped);
  if (given < min || given > max) {
    const [bound, wanted] = given < min ? ['at least ', min] : ['at most ', max];
    const takes = `${min === max ? '' : bound}${wanted} argument${wanted === 1 ? '' : 's'}`;
    throw new Fault(`${name} takes ${takes}, but gets ${given}${piped ? ' with the piped one' : ''}`, offset);
  }
  return target
    ? { kind: 'call', offset, name, operands, target }
    : { kind: 'logic', offset, name, operands };
}
