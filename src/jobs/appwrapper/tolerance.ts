// The annotations that say how long an AppWrapper is borne with.
import { type AppWrapper, WRAPPER_PREFIX } from '../../api/appwrapper.ts';
import { parseDuration } from '../../api/duration.ts';
import { annotationPath } from '../job-faults.ts';

export interface Tolerance {
  admissionMs: number;
  warmupMs: number;
  failureMs: number;
  retryPauseMs: number;
  forcefulDeletionMs: number;
  deletionOnFailureMs: number;
  successTtlMs: number;
  retryLimit: number;
  /** Whether a container that fails with this code rules out a retry. */
  isTerminal: (exitCode: number) => boolean;
}

const MINUTE = 60_000;
const DAY = 24 * 60 * MINUTE;
const WEEK = 7 * DAY;

/** An annotation that makes no sense gives the default, and a warning. */
export function toleranceOf({ metadata }: AppWrapper): { tolerance: Tolerance; warnings: string[] } {
  const unread = new Map(
    Object.entries(metadata?.annotations ?? {}).filter(([key]) => key.startsWith(WRAPPER_PREFIX)),
  );
  const warnings: string[] = [];
  const warn = (key: string, text: string): void => void warnings.push(`${annotationPath(key)}: ${text}`);

  function read<T>(name: string, parse: (text: string) => T | undefined, what: string): T | undefined {
    const key = WRAPPER_PREFIX + name;
    const text = unread.get(key)?.trim();
    unread.delete(key);
    const value = text === undefined ? undefined : parse(text);
    if (text !== undefined && value === undefined) warn(key, `is not ${what}, and has no effect`);
    return value;
  }
  function duration(name: string, usual: number, most = DAY): number {
    const ms = read(`${name}Duration`, parseDuration, 'a duration such as 90s or 1h30m') ?? usual;
    if (ms > most)
      warn(`${WRAPPER_PREFIX}${name}Duration`, `counts as ${most / (60 * MINUTE)}h, which is the most`);
    return Math.min(Math.max(ms, 0), most);
  }

  const [terminal, retryable] = ['terminalExitCodes', 'retryableExitCodes'].map((name) =>
    read(name, parseCodes, 'a list of exit codes such as 1,137'),
  );
  const tolerance = {
    admissionMs: duration('admissionGracePeriod', MINUTE),
    warmupMs: duration('warmupGracePeriod', 5 * MINUTE),
    failureMs: duration('failureGracePeriod', MINUTE),
    retryPauseMs: duration('retryPausePeriod', 1.5 * MINUTE),
    forcefulDeletionMs: duration('forcefulDeletionGracePeriod', 10 * MINUTE),
    deletionOnFailureMs: duration('deletionOnFailureGracePeriod', 0),
    successTtlMs: duration('successTTL', WEEK, WEEK) || WEEK,
    retryLimit: read('retryLimit', parseInteger, 'a whole number') ?? 3,
    isTerminal: (code: number) => terminal?.includes(code) === true || retryable?.includes(code) === false,
  };
  for (const key of unread.keys()) warn(key, 'is not known, and has no effect');
  return { tolerance, warnings };
}

function parseInteger(text: string): number | undefined {
  return /^[-+]?\d+$/.test(text) ? Number(text) : undefined;
}

function parseCodes(text: string): number[] | undefined {
  const codes = text.match(/[^,\s]+/g)?.map(parseInteger);
  return codes?.every((code) => code !== undefined) ? codes : undefined;
}
