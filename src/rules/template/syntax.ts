import type { TemplateFunction } from './signature.ts';
import type { Value } from './values.ts';

/** Where a variable's value is kept. Each declaration has its own, and `$` has the first. */
export type Slot = number;

export type Expression = { offset: number } & (
  | { kind: 'literal'; value: Value }
  | { kind: 'dot' }
  | { kind: 'variable'; slot: Slot }
  | { kind: 'fields'; of: Expression; names: string[] }
  | { kind: 'pipeline'; first: Expression; stages: Call[] }
  | Call
);

export type Call = { offset: number; name: string; operands: Expression[] } & (
  { kind: 'call'; target: TemplateFunction } | { kind: 'logic' }
);

/** An expression, and the variables that take its value. */
export interface Binding {
  slots: Slot[];
  expression: Expression;
}

export interface Branch extends Binding {
  body: Statement[];
}

export type Statement = { offset: number } & (
  | { kind: 'text'; text: string }
  | ({ kind: 'action' } & Binding)
  | { kind: 'if' | 'with'; branches: Branch[]; otherwise: Statement[] }
  | ({ kind: 'range'; otherwise: Statement[] } & Branch)
  | { kind: 'break' | 'continue' }
);
