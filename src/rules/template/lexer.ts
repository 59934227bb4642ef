import { excerpt, Fault } from './fault.ts';
import { ESCAPES, fromBytes } from './text.ts';
import { Int, parseInteger, type Value } from './values.ts';

export interface Token {
  /** An action yields the tokens between its braces, then the symbol `}}`. */
  kind: 'text' | 'word' | 'field' | 'variable' | 'literal' | 'symbol' | 'eof';
  text: string;
  offset: number;
  /** Whether blanks come before it, which tells `$a .b` from `$a.b`. */
  spaced: boolean;
  value?: Value;
}

const BLANKS = /[ \t\r\n]*/y;
const TRIM_BEFORE = /-[ \t\r\n]/y;
const CLOSE = /(?:[ \t\r\n]-)?\}\}/y;
const AFTER_NAME = /[ \t\r\n.,|:()]|\}\}|$/y;
const TOKENS = [
  ['number', /(?:[-+]|\.?\d)[\p{L}\p{Nd}_.]*/uy],
  ['field', /\.[\p{L}\p{Nd}_]+/uy],
  ['variable', /\$[\p{L}\p{Nd}_]*/uy],
  ['word', /[\p{L}\p{Nd}_]+/uy],
  ['string', /"(?:[^"\\\n]|\\[^\n])*"|`[^`]*`/y],
  ['symbol', /:=|[=|(),.]/y],
] as const;
const ESCAPE = /((?:\\x[\da-fA-F]{2}|\\[0-3][0-7]{2})+)|\\(u[\da-fA-F]{4}|U[\da-fA-F]{8}|.)/gs;
const OPENING_QUOTES = new Map([
  ['"', 'the string has no closing quote on its line'],
  ['`', 'the string has no closing quote'],
  ["'", 'character constants are not supported; write a string in double quotes'],
]);

export function tokenize(source: string): Token[] {
  return new Lexer(source).run();
}

class Lexer {
  readonly #source: string;
  readonly #tokens: Token[] = [];
  #at = 0;

  constructor(source: string) {
    this.#source = source;
  }

  run(): Token[] {
    for (let open; (open = this.#source.indexOf('{{', this.#at)) >= 0;) {
      const start = this.#at;
      let end = open;
      this.#at = open + 2;
      if (this.#take(TRIM_BEFORE))
        while (end > start && ' \t\r\n'.includes(this.#source.charAt(end - 1))) end--;
      this.#text(start, end);
      if (this.#source.startsWith('/*', this.#at)) this.#comment(open);
      else this.#action(open);
    }
    this.#text(this.#at, this.#source.length);
    return this.#tokens;
  }

  #text(offset: number, end: number): void {
    if (end === offset) return;
    this.#tokens.push({ kind: 'text', text: this.#source.slice(offset, end), offset, spaced: false });
  }

  #comment(open: number): void {
    const end = this.#source.indexOf('*/', this.#at + 2);
    if (end < 0) throw new Fault('the comment has no closing */', open);
    this.#at = end + 2;
    if (!this.#close()) throw new Fault('a comment must end with */}} or */ -}}', end);
  }

  #action(open: number): void {
    for (let spaced = false; ;) {
      const offset = this.#at;
      if (offset === this.#source.length) throw new Fault('the action has no closing }}', open);
      if (this.#close()) {
        this.#tokens.push({ kind: 'symbol', text: '}}', offset, spaced });
        return;
      }
      // One blank at a time, since the last may belong to a trim marker.
      if (' \t\r\n'.includes(this.#source.charAt(offset))) {
        this.#at++;
        spaced = true;
      } else {
        this.#tokens.push({ ...this.#token(), offset, spaced });
        spaced = false;
      }
    }
  }

  #close(): boolean {
    const close = this.#take(CLOSE);
    if (close?.includes('-')) this.#take(BLANKS);
    return close !== undefined;
  }

  #token(): Pick<Token, 'kind' | 'text' | 'value'> {
    const offset = this.#at;
    for (const [kind, pattern] of TOKENS) {
      const text = this.#take(pattern);
      if (text === undefined) continue;
      if (kind === 'number') return { kind: 'literal', text, value: readNumber(text, offset) };
      if (kind === 'string') return { kind: 'literal', text, value: readString(text, offset) };
      if (kind !== 'symbol' && this.#peek(AFTER_NAME) === undefined) throw this.#unexpected(kind === 'field');
      return { kind, text };
    }
    const reason = OPENING_QUOTES.get(this.#source.charAt(offset));
    throw reason ? new Fault(reason, offset) : this.#unexpected(false);
  }

  #unexpected(afterField: boolean): Fault {
    const character = String.fromCodePoint(this.#source.codePointAt(this.#at) ?? 0);
    const hint = afterField && '-/'.includes(character) ? '; use index to read a key that holds it' : '';
    return new Fault(`unexpected ${excerpt(character)}${hint}`, this.#at);
  }

  #peek(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.#at;
    return pattern.exec(this.#source)?.[0];
  }

  #take(pattern: RegExp): string | undefined {
    const text = this.#peek(pattern);
    this.#at += text?.length ?? 0;
    return text;
  }
}

function readNumber(text: string, offset: number): Int {
  const value = parseInteger(text);
  if (value !== undefined) return new Int(value);
  if (/^[-+]?[\d_]*(\.|\d[eEi])/.test(text)) {
    throw new Fault(
      `floating-point and complex numbers, such as ${excerpt(text)}, are not supported`,
      offset,
    );
  }
  throw new Fault(`${excerpt(text)} is not a 64-bit integer`, offset);
}

function readString(text: string, offset: number): string {
  const body = text.slice(1, -1);
  if (text.startsWith('`')) return body.replaceAll('\r', '');
  return body.replace(ESCAPE, (escape, bytes: string | undefined, name: string, at: number) => {
    if (bytes) return fromBytes(Uint8Array.from(bytes.split('\\').slice(1), readByte));
    const code = name.length > 1 ? parseInt(name.slice(1), 16) : Infinity;
    if (code <= 0x10ffff && (code < 0xd800 || code > 0xdfff)) return String.fromCodePoint(code);
    const character = ESCAPES.get(name);
    if (character !== undefined) return character;
    throw new Fault(`${escape} is not an escape; double the backslash, or use backquotes`, offset + 1 + at);
  });
}

function readByte(escape: string): number {
  return escape.startsWith('x') ? parseInt(escape.slice(1), 16) : parseInt(escape, 8);
}
