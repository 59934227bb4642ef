import { excerpt, Fault } from './fault.ts';
import { tokenize, type Token } from './lexer.ts';
import { checkDepth } from './limits.ts';
import type { Slot } from './syntax.ts';

/** The parser's place in a template: the next token, the depth of nesting and the variables in scope. */
export class Cursor {
  readonly #tokens: Token[];
  readonly #eof: Token;
  readonly #scopes = [new Map<string, Slot>([['$', 0]])];
  #slots = 1;
  #depth = 0;
  #at = 0;

  constructor(source: string) {
    this.#tokens = tokenize(source);
    this.#eof = { kind: 'eof', text: '', offset: source.length, spaced: false };
  }

  peek(ahead = 0): Token {
    return this.#tokens[this.#at + ahead] ?? this.#eof;
  }

  next(): Token {
    return this.#tokens[this.#at++] ?? this.#eof;
  }

  /** Whether the token is one of these keywords or symbols. */
  sees(texts: string[], ahead = 0): boolean {
    const token = this.peek(ahead);
    return token.kind !== 'text' && texts.includes(token.text);
  }

  accept(text: string): boolean {
    const found = this.sees([text]);
    if (found) this.#at++;
    return found;
  }

  expect(text: string): void {
    if (!this.accept(text)) throw this.expected(text);
  }

  expected(what: string): Fault {
    const { text, offset } = this.peek();
    return new Fault(`expected ${what}, but found ${excerpt(text)}`, offset);
  }

  nested<T>(offset: number, parse: () => T): T {
    checkDepth(++this.#depth, offset);
    const result = this.scoped(parse);
    this.#depth--;
    return result;
  }

  /** What `parse` declares is forgotten when it returns. */
  scoped<T>(parse: () => T): T {
    this.#scopes.push(new Map());
    const result = parse();
    this.#scopes.pop();
    return result;
  }

  declare({ text }: Token): Slot {
    this.#scopes.at(-1)?.set(text, this.#slots);
    return this.#slots++;
  }

  resolve({ text, offset }: Token): Slot {
    const slot = this.#scopes.findLast((scope) => scope.has(text))?.get(text);
    if (slot === undefined) throw new Fault(`the variable ${excerpt(text)} is not declared here`, offset);
    return slot;
  }
}
