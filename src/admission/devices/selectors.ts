// Tenants write selectors, and a price must never come out too low. So only the part of CEL that has no loops and one
// plain meaning is worked out here. All else is unknown, and a device counts as selected unless it surely is not.
import { type ASTNode, Environment } from '@marcbachmann/cel-js';
import { parseQuantity } from '../../api/quantity.ts';
import type { ResourceSlice } from '../../kube/types.ts';

type Published = NonNullable<ResourceSlice['spec']['devices']>[number];
export type Device = Pick<Published, 'attributes' | 'capacity'> & { driver: string };
/** False only if the device is surely not selected. */
export type Selector = (scope: Fields) => boolean;

type Fields = ReadonlyMap<string, Value>;
/** Undefined is unknown. */
type Value = string | bigint | boolean | { nanos: bigint } | Value[] | Fields | undefined;

const parser = new Environment({ enableOptionalTypes: true, limits: { maxAstNodes: 1000, maxDepth: 100 } });

export function compileSelector(expression: string): Selector {
  try {
    const { ast } = parser.parse(expression);
    return (scope) => evaluate(ast, scope) !== false;
  } catch {
    return () => true;
  }
}

/** What an expression sees of the device. */
export function scopeOf({ driver, attributes = {}, capacity = {} }: Device): Fields {
  const fields = new Map<string, Value>([
    ['driver', driver],
    ['attributes', byDomain(driver, attributes, (each) => each.string ?? each.bool ?? integer(each.int))],
    ['capacity', byDomain(driver, capacity, ({ value }) => quantity(value))],
  ]);
  return new Map([['device', fields]]);
}

function byDomain<T>(driver: string, entries: Record<string, T>, valueOf: (entry: T) => Value): Fields {
  const domains = new Map<string, Map<string, Value>>();
  for (const [key, entry] of Object.entries(entries)) {
    const [domain = '', name = ''] = key.includes('/') ? key.split('/') : [driver, key];
    domains.set(domain, (domains.get(domain) ?? new Map<string, Value>()).set(name, valueOf(entry)));
  }
  return domains;
}

function evaluate(node: ASTNode, scope: Fields): Value {
  const of = (child: ASTNode | undefined): Value => child && evaluate(child, scope);
  switch (node.op) {
    case 'value':
      return isScalar(node.args) ? node.args : undefined;
    case 'id':
      return scope.get(node.args);
    case 'list':
      return node.args.map(of);
    case '.':
      return field(of(node.args[0]), node.args[1]);
    case '[]':
      return field(of(node.args[0]), of(node.args[1]));
    case '!_':
      return not(of(node.args));
    case '-_': {
      const value = of(node.args);
      return typeof value === 'bigint' ? -value : undefined;
    }
    case '||':
      return any(node.args.map(of));
    case '&&':
      return not(any(node.args.map((each) => not(of(each)))));
    case '==':
      return equal(of(node.args[0]), of(node.args[1]));
    case '!=':
      return not(equal(of(node.args[0]), of(node.args[1])));
    case '<':
      return less(of(node.args[0]), of(node.args[1]));
    case '>':
      return less(of(node.args[1]), of(node.args[0]));
    case '<=':
      return not(less(of(node.args[1]), of(node.args[0])));
    case '>=':
      return not(less(of(node.args[0]), of(node.args[1])));
    case 'in':
      return within(of(node.args[0]), of(node.args[1]));
    case 'call':
      return node.args[0] === 'quantity' ? quantity(of(node.args[1][0])) : undefined;
    case 'rcall':
      return method(node.args[0], of(node.args[1]), of(node.args[2][0]));
    default:
      return undefined;
  }
}

function method(name: string, receiver: Value, argument: Value): Value {
  if (typeof receiver === 'string') {
    if (name === 'lowerAscii') return receiver.replace(/[A-Z]+/g, (letters) => letters.toLowerCase());
    if (typeof argument !== 'string') return undefined;
    if (name === 'startsWith' || name === 'endsWith') return receiver[name](argument);
    return name === 'contains' ? receiver.includes(argument) : undefined;
  }
  if (!isQuantity(receiver) || !isQuantity(argument)) return undefined;
  const order = BigInt(Math.sign(Number(receiver.nanos - argument.nanos)));
  if (name === 'isGreaterThan') return order > 0n;
  if (name === 'isLessThan') return order < 0n;
  return name === 'compareTo' ? order : undefined;
}

function within(item: Value, container: Value): Value {
  if (Array.isArray(container)) return any(container.map((each) => equal(item, each)));
  return container instanceof Map && typeof item === 'string' ? container.has(item) : undefined;
}

function field(fields: Value, name: Value): Value {
  return fields instanceof Map && typeof name === 'string' ? (fields as Fields).get(name) : undefined;
}

function equal(left: Value, right: Value): Value {
  if (isQuantity(left) && isQuantity(right)) return left.nanos === right.nanos;
  return isScalar(left) && typeof left === typeof right ? left === right : undefined;
}

function less(left: Value, right: Value): Value {
  return typeof left === 'bigint' && typeof right === 'bigint' ? left < right : undefined;
}

function any(values: Value[]): Value {
  if (values.includes(true)) return true;
  return values.every((each) => each === false) ? false : undefined;
}

function not(value: Value): Value {
  return typeof value === 'boolean' ? !value : undefined;
}

function integer(value: number | undefined): Value {
  return value !== undefined && Number.isSafeInteger(value) ? BigInt(value) : undefined;
}

function quantity(text: Value): Value {
  return typeof text === 'string' ? parseQuantity(text) : undefined;
}

function isQuantity(value: Value): value is { nanos: bigint } {
  return typeof value === 'object' && 'nanos' in value;
}

function isScalar(value: unknown): value is string | bigint | boolean {
  return typeof value === 'string' || typeof value === 'bigint' || typeof value === 'boolean';
}
