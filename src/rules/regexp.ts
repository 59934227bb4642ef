import { RE2JS, RE2JSException } from 're2js';

const MAX_PATTERN_LENGTH = 4096;
const MAX_PROGRAM_SIZE = 10_000;
const ESTIMATE_MARGIN = 4;
const LAST_CASED_CHARACTER = 0x1e943;
const MAX_CACHED_PATTERNS = 128;
const MAX_CACHED_SIZE = 20_000;

// A count, quoted text, an escape, a character class, a word that no operator applies to, or one character.
const PATTERN_PART =
  /\{(\d+)(?:,(\d*))?\}|\\Q.*?(?:\\E|$)|\\[pPx]\{\w*\}|\\(?:[pP]\w|x\w\w|\d{1,3}|.)|\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]\\[]|\[(?!:\^?\w+:\]))*\]|\w+(?![*+?{])|./gs;

export class RegexpError extends Error {
  override name = 'RegexpError';
}

export interface RegexpMatch {
  readonly start: number;
  readonly end: number;
  /** A group by number or name. It is empty if there is no such group, or if it took no part. */
  group(key: number | string): string;
}

/** A pattern in Go's syntax, which is RE2's. */
export interface Regexp {
  /** The number of instructions. */
  readonly size: number;
  /** About how many of them a search can have to run for one character, at most. */
  readonly width: number;
  /** Whether the pattern matches anywhere in the text. */
  test(text: string): boolean;
  /** The first match that starts at `from` or later. */
  find(text: string, from: number): RegexpMatch | undefined;
}

const cache = new Map<string, Regexp>();
let cachedSize = 0;

/** Compiles a user's pattern, or throws a RegexpError that says what is wrong with it. */
export function compileRegexp(pattern: string): Regexp {
  const cached = cache.get(pattern);
  if (cached) return cached;

  const regexp = compile(pattern);
  cache.set(pattern, regexp);
  cachedSize += regexp.size;
  for (const [oldest, { size }] of cache) {
    if (cache.size <= MAX_CACHED_PATTERNS && cachedSize <= MAX_CACHED_SIZE) break;
    cache.delete(oldest);
    cachedSize -= size;
  }
  return regexp;
}

function compile(pattern: string): Regexp {
  const refusal = (reason: string): RegexpError => {
    const shown = pattern.length > 60 ? `${pattern.slice(0, 60)}...` : pattern;
    return new RegexpError(`invalid regular expression \`${shown}\`: ${reason}`);
  };
  if (pattern.length > MAX_PATTERN_LENGTH) {
    throw refusal(`longer than the limit of ${MAX_PATTERN_LENGTH} characters`);
  }
  const tooLarge = `compiles to more than the limit of ${MAX_PROGRAM_SIZE} instructions`;
  // re2js would build a million instructions, in 400 MiB, before its size could be asked.
  if (addUp(pattern, sizeOf) > ESTIMATE_MARGIN * MAX_PROGRAM_SIZE) throw refusal(tooLarge);
  const folding = foldingSize(pattern);
  if (folding > MAX_PROGRAM_SIZE) throw refusal(tooLarge);
  let program: RE2JS;
  try {
    program = RE2JS.compile(pattern);
  } catch (error) {
    if (!(error instanceof RE2JSException)) throw error;
    throw refusal(error.message.replace('error parsing regexp: ', '').slice(0, 120));
  }
  const size = program.programSize() + folding;
  if (size > MAX_PROGRAM_SIZE) throw refusal(tooLarge);
  return wrap(program, size, Math.min(size, 1 + addUp(pattern, widthOf)));
}

function sizeOf(part: string): number {
  if (part === '(') return 0;
  return /^(\w|\\Q)/.test(part) ? part.length : 1;
}

/** A search can be at several places in a word only where the word's first letter comes again. */
function widthOf(part: string): number {
  if (part === '(') return 2;
  return /^\w/.test(part) ? part.toLowerCase().split(part.charAt(0).toLowerCase()).length - 1 : sizeOf(part);
}

/** Weighs a pattern's parts as if each x{n,m} were written out. */
function addUp(pattern: string, weigh: (part: string) => number): number {
  const outer: number[] = [];
  let total = 0;
  let last = 0;
  for (const [part, least, most] of pattern.matchAll(PATTERN_PART)) {
    if (least !== undefined) {
      // Past 1000 it is a syntax error, which re2js explains better.
      const times = Math.min(Math.max(Number(most || least), 1), 1000);
      total += last * (times - 1);
    } else if (part === '(') {
      outer.push(total);
      total = weigh(part);
      last = 0;
    } else if (part === ')') {
      last = total;
      total += outer.pop() ?? 0;
    } else {
      last = weigh(part);
      total += last;
    }
  }
  return total;
}

/** Under (?i), compiling a range visits each of its characters. Sixteen of them count as an instruction. */
function foldingSize(pattern: string): number {
  if (!/\(\?[msU]*i/.test(pattern)) return 0;
  let characters = 0;
  for (const [part] of pattern.matchAll(PATTERN_PART)) {
    if (!part.startsWith('[')) continue;
    for (const [, hex, literal] of part.matchAll(/-(?:\\x\{([\da-f]+)\}|(\P{ASCII}))/giu)) {
      characters += Math.min(hex ? parseInt(hex, 16) : (literal?.codePointAt(0) ?? 0), LAST_CASED_CHARACTER);
    }
  }
  return Math.floor(characters / 16);
}

function wrap(program: RE2JS, size: number, width: number): Regexp {
  const names = new Set(Object.keys(program.namedGroups()));
  return {
    size,
    width,
    // RE2JS.test would build a DFA, which keeps up to 8 MiB for each pattern.
    test: (text) => program.matcher(text).find(),
    find(text, from) {
      const matcher = program.matcher(text);
      if (!matcher.find(from)) return undefined;
      return {
        start: matcher.start(),
        end: matcher.end(),
        group(key) {
          const exists = typeof key === 'number' ? key <= program.groupCount() : names.has(key);
          return exists ? (matcher.group(key) ?? '') : '';
        },
      };
    },
  };
}
