import { execFile, type ChildProcess, type ExecFileOptions } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import { setTimeout } from 'node:timers/promises';

export type Command = [program: string, ...args: string[]];

const interruption = new AbortController();
/** Aborted, with the signal's name as the reason, once this process has been asked to end. */
export const interrupted = interruption.signal;

export function interrupt(signal: NodeJS.Signals): void {
  interruption.abort(signal);
}

/** Makes signals abort whatever is under way instead of ending the process, so that it can clean up. */
export function catchSignals(): void {
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT'] as const) process.on(signal, interrupt);
  // npm passes SIGTERM only to the shell between it and us, so all that we see is our parent going.
  const parent = process.ppid;
  if (process.env.npm_lifecycle_event !== undefined) {
    setInterval(() => process.ppid !== parent && interrupt('SIGTERM'), 100).unref();
  }
}

/** The exit status that a shell reports for a process ended by this signal. */
export const signalStatus = (signal: NodeJS.Signals): number => 128 + constants.signals[signal];

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

export function progress(message: string): void {
  console.error(`lab: ${message}`);
}

/** Reports what ended a program, and returns the status to exit with. */
export function failureStatus(error: unknown): number {
  if (interrupted.aborted) return signalStatus(interrupted.reason as NodeJS.Signals);
  progress(messageOf(error));
  return 1;
}

type RunOptions = Pick<ExecFileOptions, 'cwd' | 'env'> & { input?: string };

/** Runs a command to its end and returns its output. A failure's message holds what the command printed. */
export function run([program, ...args]: Command, { input, ...options }: RunOptions = {}): Promise<string> {
  return new Promise((resolve, reject) => {
    interrupted.throwIfAborted();
    const child = execFile(program, args, { ...options, maxBuffer: Infinity }, (error, stdout) => {
      running.delete(child);
      if (error) reject(new Error(`${error.message}${stdout}`.trim(), { cause: error }));
      else resolve(stdout);
    });
    running.add(child);
    // A command that exits without reading its input says why itself.
    child.stdin?.on('error', () => {}).end(input);
  });
}

// execFile's own `signal` option answers before the command is gone, which is too early to clean up after it.
const running = new Set<ChildProcess>();
interrupted.addEventListener('abort', () => running.forEach((child) => child.kill()));

export async function exitStatus(child: ChildProcess): Promise<number> {
  const [code, signal] = (await once(child, 'exit')) as [number, null] | [null, NodeJS.Signals];
  return signal === null ? code : signalStatus(signal);
}

const PATIENCE_MS = 120_000;

/** Repeats a check until it holds. A check that throws ends the wait. */
export async function waitFor(
  what: string,
  holds: () => boolean | Promise<boolean>,
  intervalMs = 50,
): Promise<void> {
  const deadline = performance.now() + PATIENCE_MS;
  while (!(await holds())) {
    if (performance.now() > deadline) throw new Error(`gave up waiting for ${what}`);
    await setTimeout(intervalMs, undefined, { signal: interrupted });
  }
}
