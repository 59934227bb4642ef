import { Cursor } from './cursor.ts';
import { parseBinding } from './expressions.ts';
import { Fault } from './fault.ts';
import type { Token } from './lexer.ts';
import type { Branch, Statement } from './syntax.ts';

export function parse(source: string): Statement[] {
  const cursor = new Cursor(source);
  const statements = parseBody(cursor, false);
  const { kind, text, offset } = cursor.peek();
  if (kind !== 'eof') throw new Fault(`"${text}" has no if, range or with before it`, offset);
  return statements;
}

function parseBody(cursor: Cursor, inLoop: boolean): Statement[] {
  return cursor.scoped(() => {
    const statements: Statement[] = [];
    while (cursor.peek().kind !== 'eof' && !cursor.sees(['else', 'end'])) {
      statements.push(parseStatement(cursor, inLoop));
    }
    return statements;
  });
}

function parseStatement(cursor: Cursor, inLoop: boolean): Statement {
  const { kind, text, offset } = cursor.peek();
  if (kind === 'text') return { kind, offset, text: cursor.next().text };
  switch (text) {
    case 'if':
    case 'with':
      return cursor.nested(offset, () => parseChoice(cursor, text, inLoop));
    case 'range':
      return cursor.nested(offset, () => parseRange(cursor, inLoop));
    case 'break':
    case 'continue':
      if (!inLoop) throw new Fault(`"${text}" is outside a range`, offset);
      cursor.next();
      cursor.expect('}}');
      return { kind: text, offset };
    default:
      return { kind: 'action', offset, ...parseBinding(cursor, 1) };
  }
}

// A chain of `else if` is kept flat, so that its length does not count as nesting.
function parseChoice(cursor: Cursor, kind: 'if' | 'with', inLoop: boolean): Statement {
  const opening = cursor.next();
  const branches: Branch[] = [];
  do branches.push({ ...parseBinding(cursor, 1), body: parseBody(cursor, inLoop) });
  while (cursor.sees([kind], 1) && cursor.accept('else') && cursor.accept(kind));
  return { kind, offset: opening.offset, branches, otherwise: parseEnding(cursor, opening, inLoop) };
}

function parseRange(cursor: Cursor, inLoop: boolean): Statement {
  const opening = cursor.next();
  const loop = { ...parseBinding(cursor, 2), body: parseBody(cursor, true) };
  return { kind: 'range', offset: opening.offset, ...loop, otherwise: parseEnding(cursor, opening, inLoop) };
}

/** Parses `{{ end }}`, and returns the `{{ else }}` part before it. */
function parseEnding(cursor: Cursor, opening: Token, inLoop: boolean): Statement[] {
  let otherwise: Statement[] = [];
  if (cursor.accept('else')) {
    cursor.expect('}}');
    otherwise = parseBody(cursor, inLoop);
  }
  if (cursor.peek().kind === 'eof') throw new Fault(`"${opening.text}" has no {{ end }}`, opening.offset);
  cursor.expect('end');
  cursor.expect('}}');
  return otherwise;
}
