import type { Host } from '../../../host.ts';

const STEADY_MS = 5000;
/** Longer than the half second within which the driver answers a second query with a failure. */
const DOUBTFUL_MS = 900;

/** A card's pulse. The driver takes it when it is asked, and only then notices that the card hangs. */
export class Heartbeat {
  readonly #host: Host;
  readonly #path: string;
  /** Someone else's query can make one of ours fail, so a card that has answered is given a second chance. */
  #misses = 1;
  #dueAt = -Infinity;
  #query: Promise<void> | undefined;

  constructor(host: Host, debugDirectory: string) {
    this.#host = host;
    this.#path = `${debugDirectory}/heartbeat/status`;
  }

  async hasStopped(): Promise<boolean> {
    if (performance.now() >= this.#dueAt) await (this.#query ??= this.#ask());
    return this.#misses > 1;
  }

  async #ask(): Promise<void> {
    // The driver ends its answer with a line feed and a NUL.
    const missed = Number.parseInt((await this.#host.poll(this.#path)) ?? '') === -1;
    this.#misses = missed ? this.#misses + 1 : 0;
    this.#dueAt = performance.now() + (missed ? DOUBTFUL_MS : STEADY_MS);
    this.#query = undefined;
  }
}
