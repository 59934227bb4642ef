// Go's rules for finding, replacing and splitting by a regular expression.
import { compileRegexp, RegexpError, type Regexp, type RegexpMatch } from '../regexp.ts';
import { Fault } from './fault.ts';
import { checkSize, joinWithinLimit, type Budget } from './limits.ts';

const COMPILE_STEPS_PER_CHARACTER = 50;
const INSTRUCTIONS_PER_STEP = 4;
const REFERENCE = /\$(?:\$|\{([\p{L}\p{Nd}_]+)\}|([\p{L}\p{Nd}_]+))/gu;

export class Pattern {
  readonly #source: string;
  readonly #regexp: Regexp;
  readonly #budget: Budget;

  constructor(source: string, budget: Budget) {
    try {
      this.#regexp = compileRegexp(source);
    } catch (error) {
      throw error instanceof RegexpError ? new Fault(error.message) : error;
    }
    budget.spendOnce(source, source.length * COMPILE_STEPS_PER_CHARACTER);
    budget.spend(this.#regexp.size);
    this.#source = source;
    this.#budget = budget;
  }

  /** At most `count` matches, or all of them if it is negative. */
  findAll(text: string, count: number): string[] {
    return Array.from(this.#matches(text, count), ({ start, end }) => text.slice(start, end));
  }

  replaceAll(text: string, replacement: string, { literal }: { literal: boolean }): string {
    const parts: string[] = [];
    let from = 0;
    let size = 0;
    for (const match of this.#matches(text, -1)) {
      const inserted = literal ? replacement : this.#expand(replacement, match);
      checkSize((size += inserted.length));
      parts.push(text.slice(from, match.start), inserted);
      from = match.end;
    }
    return joinWithinLimit([...parts, text.slice(from)]);
  }

  split(text: string, count: number): string[] {
    if (count === 0) return [];
    if (text === '' && this.#source !== '') return [''];
    const parts: string[] = [];
    let last = { start: 0, end: 0 };
    for (const match of this.#matches(text, count)) {
      if (parts.length === count - 1) break;
      if (match.end > 0) parts.push(text.slice(last.end, match.start));
      last = match;
    }
    if (last.start < text.length) parts.push(text.slice(last.end));
    return parts;
  }

  *#matches(text: string, count: number): Iterable<RegexpMatch> {
    let previousEnd = -1;
    for (let from = 0, found = 0; from <= text.length && found !== count;) {
      this.#budget.spend((this.#regexp.width * (text.length - from + 1)) / INSTRUCTIONS_PER_STEP);
      const match = this.#regexp.find(text, from);
      if (!match) return;
      // An empty match right after another match does not count.
      if (match.end > previousEnd) {
        found++;
        yield match;
      }
      previousEnd = match.end;
      from = match.end > from ? match.end : from + ((text.codePointAt(from) ?? 0) > 0xffff ? 2 : 1);
    }
  }

  #expand(replacement: string, match: RegexpMatch): string {
    this.#budget.spend(replacement.length);
    let size = 0;
    return replacement.replace(REFERENCE, (_, braced?: string, bare?: string) => {
      const name = braced ?? bare;
      if (name === undefined) return '$';
      const group = match.group(/^(0|[1-9]\d*)$/.test(name) ? Number(name) : name);
      checkSize((size += group.length));
      return group;
    });
  }
}
