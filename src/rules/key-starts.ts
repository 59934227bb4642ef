import type { Expression, Statement } from './template/syntax.ts';

/** How a key that a template yields must begin. */
export interface KeyStart {
  readonly text: string;
  /** The text is all of the key. */
  readonly whole: boolean;
}

export const ANY_KEY: readonly KeyStart[] = [{ text: '', whole: false }];

const MAX_STARTS = 64;
const MAX_VISITS = 10_000;
const LINE_BREAKERS = new Set(['println', 'nindent', 'wrap', 'wrapWith', 'toPrettyJson', 'b64dec']);

/** What may have been written of the current line's key. It is empty once the key has been noted. */
type Open = readonly string[];

/** Follows every path through a template without data. It assumes that features' values are single lines. */
export function findKeyStarts(statements: readonly Statement[]): readonly KeyStart[] {
  const starts = new Map<string, KeyStart>();
  let visits = 0;
  let unsure = false;
  /** A `break` or `continue` may leave the innermost range at the start of a line. */
  let jumpsAtLineStart = false;

  const note = (text: string, whole: boolean): void => void starts.set(`${whole}${text}`, { text, whole });
  /** Notes the keys under way, so that only a line with nothing on it stays open. */
  const settle = (open: Open): Open => {
    for (const text of open) if (text) note(text, false);
    return open.includes('') ? [''] : [];
  };

  const write = (open: Open, text: string): Open =>
    text.split('\n').reduce<Open>(
      (before, piece, index) =>
        (index === 0 ? before : ['']).flatMap((start) => {
          const line = (start + piece).trimStart();
          if (!line.includes('=')) return [line];
          note(line.slice(0, line.indexOf('=')), true);
          return [];
        }),
      open,
    );

  const loop = (open: Open, body: readonly Statement[]): Open => {
    const outer = jumpsAtLineStart;
    jumpsAtLineStart = false;
    const ended = settle(walk(open, body));
    const after = jumpsAtLineStart ? [''] : ended;
    if (after.length > open.length) settle(walk(after, body));
    jumpsAtLineStart = outer;
    return after;
  };

  const step = (open: Open, statement: Statement): Open => {
    switch (statement.kind) {
      case 'text':
        return write(open, statement.text);
      case 'action':
        unsure ||= breaksLines(statement.expression);
        if (statement.slots.length > 0) return open;
        for (const text of open) note(text, false);
        return [];
      case 'if':
      case 'with':
        unsure ||= statement.branches.some(({ expression }) => breaksLines(expression));
        return [...statement.branches.map(({ body }) => body), statement.otherwise].flatMap((body) =>
          walk(open, body),
        );
      case 'range': {
        unsure ||= breaksLines(statement.expression);
        const before = settle(open);
        return [...loop(before, statement.body), ...walk(before, statement.otherwise)];
      }
      default: {
        const left = settle(open);
        jumpsAtLineStart ||= left.length > 0;
        // In the else part of a range, the text after that range comes next.
        return left;
      }
    }
  };

  const walk = (open: Open, body: readonly Statement[]): Open =>
    body.reduce<Open>((before, statement) => {
      unsure ||= ++visits > MAX_VISITS || before.length > MAX_STARTS;
      return unsure ? [] : [...new Set(step(before, statement))];
    }, open);

  walk([''], statements);
  return unsure || starts.size > MAX_STARTS ? ANY_KEY : [...starts.values()];
}

function breaksLines(expression: Expression): boolean {
  switch (expression.kind) {
    case 'literal':
      return typeof expression.value === 'string' && /\n|%c/.test(expression.value);
    case 'fields':
      return breaksLines(expression.of);
    case 'pipeline':
      return [expression.first, ...expression.stages].some(breaksLines);
    case 'call':
    case 'logic':
      return LINE_BREAKERS.has(expression.name) || expression.operands.some(breaksLines);
    default:
      return false;
  }
}
