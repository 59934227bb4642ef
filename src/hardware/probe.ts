const STUCK_AFTER_MS = 10_000;

/**
 * A look at the hardware that may fail or hang. It is never started while its last run is under way, so one
 * that is stuck in a driver does not use up the thread pool.
 */
export class Probe {
  readonly #look: () => Promise<void>;
  readonly #stuckAfterMs: number;
  #run: { done: Promise<void>; startedAt: number } | undefined;
  #failure: string | undefined;

  constructor(look: () => Promise<void>, stuckAfterMs = STUCK_AFTER_MS) {
    this.#look = look;
    this.#stuckAfterMs = stuckAfterMs;
  }

  get running(): boolean {
    return this.#run !== undefined;
  }

  get stuck(): boolean {
    return this.#run !== undefined && performance.now() - this.#run.startedAt > this.#stuckAfterMs;
  }

  /** What is wrong with the current or last run. */
  get trouble(): string | undefined {
    return this.stuck ? `it has not answered for over ${this.#stuckAfterMs / 1000} s` : this.#failure;
  }

  /** Starts a run, or joins the one under way. Never rejects. */
  run(): Promise<void> {
    this.#run ??= { done: this.#attempt(), startedAt: performance.now() };
    return this.#run.done;
  }

  async #attempt(): Promise<void> {
    this.#failure = await this.#look().then(
      () => undefined,
      (error: Error) => error.message,
    );
    this.#run = undefined;
  }
}
