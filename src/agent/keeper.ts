import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { Alarm } from '../kube/alarm.ts';
import { isStaleWrite, messageOf } from '../kube/errors.ts';

const FIRST_RETRY_MS = 2000;
const LAST_RETRY_MS = 120_000;
const IDLE_MS = 600_000;
const BURST_MS = 150_000;

/** How long each kind of write holds off the next, once its own burst has been used up. */
const WRITE_COST_MS = {
  change: 1000,
  /** A tool that keeps undoing our writes must not draw every agent into flooding the API server. */
  repair: 5000,
};

/** The loop that keeps one object as it should be: a pass after each `wake`, paced, and repeated while it fails. */
export class Keeper {
  readonly #subject: string;
  readonly #log: Logger;
  readonly #signal: AbortSignal;
  readonly #alarm: Alarm;
  #failure: string | undefined;
  readonly #paidUpAt = { change: 0, repair: 0 };
  #resumeAt = 0;
  #retryMs = FIRST_RETRY_MS;

  constructor(subject: string, log: Logger, signal: AbortSignal) {
    this.#subject = subject;
    this.#log = log;
    this.#signal = signal;
    this.#alarm = new Alarm(signal);
  }

  /** Why the last pass failed. */
  get failure(): string | undefined {
    return this.#failure;
  }

  readonly wake = (): void => {
    this.#retryMs = FIRST_RETRY_MS;
    this.#alarm.ring();
  };

  charge(kind: keyof typeof WRITE_COST_MS): void {
    this.#paidUpAt[kind] = Math.max(this.#paidUpAt[kind], performance.now()) + WRITE_COST_MS[kind];
    this.#resumeAt = this.#paidUpAt[kind] - BURST_MS;
  }

  async run(pass: () => Promise<void>, onFailureChange: () => void = () => {}): Promise<void> {
    while (!this.#signal.aborted) {
      let again = false;
      try {
        await pass();
        this.#setFailure(undefined, onFailureChange);
      } catch (error) {
        again = true;
        // After a conflict the watch brings the newer object, and with it the next attempt.
        if (!isStaleWrite(error) && !this.#signal.aborted)
          this.#setFailure(messageOf(error), onFailureChange);
      }
      const pauseMs = this.#resumeAt - performance.now();
      if (pauseMs > 0) await sleep(pauseMs, undefined, { signal: this.#signal }).catch(() => {});
      await this.#alarm.sleep(again ? this.#nextRetryMs() : IDLE_MS);
    }
  }

  /** What fails for one agent is likely to fail for all, and they should not all come back together. */
  #nextRetryMs(): number {
    const ceilingMs = this.#retryMs;
    this.#retryMs = Math.min(2 * ceilingMs, LAST_RETRY_MS);
    return (ceilingMs * (1 + Math.random())) / 2;
  }

  #setFailure(failure: string | undefined, onChange: () => void): void {
    if (failure === this.#failure) return;
    if (failure) this.#log.warn({ object: this.#subject, reason: failure }, 'cannot write');
    this.#failure = failure;
    onChange();
  }
}
