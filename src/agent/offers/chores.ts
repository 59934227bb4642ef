import type { Logger } from 'pino';
import { messageOf } from '../../kube/errors.ts';
import { overlap } from './offer.ts';
import type { FamilyChore } from './plan.ts';

const FIRST_RETRY_MS = 2000;
const LAST_RETRY_MS = 300_000;

export interface ChoreDeps {
  log: Logger;
  /** Those that are wanted and whose hardware is free, by a look that is taken now. */
  ready(): readonly FamilyChore[];
  onDone(family: string): void;
}

interface Attempt {
  chore: FamilyChore;
  notBefore: number;
  retryMs: number;
  failure?: string;
  threw: boolean;
}

const keyOf = ({ place, purpose }: FamilyChore): string => `${place} ${purpose}`;

/** Performs each family's chores, one at a time. One that is found undone again is retried ever more slowly. */
export class ChoreRunner {
  readonly #deps: ChoreDeps;
  readonly #attempts = new Map<string, Attempt>();
  readonly #busyFamilies = new Set<string>();

  constructor(deps: ChoreDeps) {
    this.#deps = deps;
  }

  /** By source. */
  get failures(): Record<string, string> {
    return Object.fromEntries(
      [...this.#attempts.values()].flatMap(({ chore, failure }) =>
        failure ? [[chore.source, `cannot ${chore.purpose}: ${failure}`]] : [],
      ),
    );
  }

  isBusyWith(family: string): boolean {
    return this.#busyFamilies.has(family);
  }

  /** Forgets all but these. */
  keep(chores: readonly FamilyChore[]): void {
    const keys = new Set(chores.map(keyOf));
    for (const key of this.#attempts.keys()) if (!keys.has(key)) this.#attempts.delete(key);
  }

  start(candidates: readonly FamilyChore[]): void {
    for (const chore of candidates) {
      if (this.#isDue(chore) && !this.#busyFamilies.has(chore.family)) void this.#work(chore.family);
    }
  }

  async #work(family: string): Promise<void> {
    this.#busyFamilies.add(family);
    const done: FamilyChore[] = [];
    // What a chore has changed must be discovered anew before another goes there.
    const isNext = (chore: FamilyChore): boolean =>
      chore.family === family && this.#isDue(chore) && !done.some(({ place }) => overlap(place, chore.place));
    for (let chore; (chore = this.#deps.ready().find(isNext)); done.push(chore)) await this.#perform(chore);
    this.#busyFamilies.delete(family);
    if (done.length > 0) this.#deps.onDone(family);
  }

  async #perform(chore: FamilyChore): Promise<void> {
    const { source, purpose, place } = chore;
    const earlier = this.#attempts.get(keyOf(chore));
    const retryMs = earlier ? Math.min(2 * earlier.retryMs, LAST_RETRY_MS) : FIRST_RETRY_MS;
    const thrown = await chore.perform().then(() => undefined, messageOf);
    if (thrown) this.#deps.log.warn({ source, purpose, place, reason: thrown }, 'cannot configure a device');
    else this.#deps.log.info({ source, purpose, place }, 'configured a device');
    const failure = thrown ?? (earlier && !earlier.threw ? 'the change does not last' : undefined);
    this.#attempts.set(keyOf(chore), {
      chore,
      notBefore: performance.now() + retryMs,
      retryMs,
      failure,
      threw: thrown !== undefined,
    });
  }

  #isDue(chore: FamilyChore): boolean {
    return performance.now() >= (this.#attempts.get(keyOf(chore))?.notBefore ?? 0);
  }
}
