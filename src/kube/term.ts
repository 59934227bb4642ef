/** Both clocks, since a monotonic one stands still while the machine is suspended and the other can be set back. */
export interface Instant {
  monotonic: number;
  wall: number;
}

export function now(): Instant {
  return { monotonic: performance.now(), wall: Date.now() };
}

/** One spell as the holder of a Lease. It lapses unless it is renewed in time, and never resumes. */
export class Term {
  readonly #ending = new AbortController();
  readonly #validMs: number;
  #renewedAt: Instant;
  #lost = false;

  /** Times are those at which the write to the Lease was sent, which is before any rival can have seen it. */
  constructor(acquiredAt: Instant, validMs: number) {
    this.#renewedAt = acquiredAt;
    this.#validMs = validMs;
  }

  /** Aborts when the leader is to stop working, whether it has lost the Lease or is about to give it up. */
  get signal(): AbortSignal {
    return this.#ending.signal;
  }

  /** How much longer the Lease is certainly ours. It reads the clocks, because a frozen process's timers are late. */
  remainingMs(): number {
    const { monotonic, wall } = now();
    const ageMs = Math.max(monotonic - this.#renewedAt.monotonic, wall - this.#renewedAt.wall);
    if (ageMs >= this.#validMs) this.lose('the Lease was not renewed in time');
    return this.#lost ? 0 : this.#validMs - ageMs;
  }

  /** The fence: throws unless the leader may still write. */
  readonly check = (): void => {
    this.remainingMs();
    this.signal.throwIfAborted();
  };

  renew(sentAt: Instant): void {
    if (this.remainingMs() > 0) this.#renewedAt = sentAt;
  }

  resign(): void {
    this.#ending.abort(new Error('the leader is stepping down'));
  }

  lose(reason: string): void {
    this.#lost = true;
    this.#ending.abort(new Error(reason));
  }
}
