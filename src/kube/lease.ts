import type { Logger } from 'pino';

import { Alarm } from './alarm.ts';
import { WatchCache } from './cache.ts';
import type { KubeClient } from './client.ts';
import { isStaleWrite, messageOf, unlessNotFound } from './errors.ts';
import { LEASES } from './resources.ts';
import { now, Term } from './term.ts';
import type { Lease } from './types.ts';

export interface LeaseTiming {
  /** How long a candidate must see the Lease unchanged before it takes it. */
  durationSeconds: number;
  /** How long a renewal lets the leader write. The rest of the duration is for writes in flight to land. */
  validMs: number;
  renewEveryMs: number;
}

export interface ElectorOptions {
  namespace: string;
  name: string;
  /** Unique to this process. */
  identity: string;
  log: Logger;
  timing?: LeaseTiming;
}

/** Works until the term's signal aborts. Resolves to whether all its writes have been answered. */
export type Lead = (term: Term) => Promise<boolean>;

const DEFAULT_TIMING: LeaseTiming = { durationSeconds: 15, validMs: 10_000, renewEveryMs: 2000 };

/**
 * Elects one leader through a Lease. The times in the Lease are for people: a candidate measures on its own
 * clock how long the Lease has gone unchanged, so machines' clocks need not agree.
 */
export class Elector {
  readonly #client: KubeClient;
  readonly #target: { namespace: string; name: string };
  readonly #identity: string;
  readonly #log: Logger;
  readonly #timing: LeaseTiming;
  /** The last version seen, and from when it may be taken. */
  #seen: { version: string | undefined; freeAt: number } = { version: undefined, freeAt: 0 };

  constructor(
    client: KubeClient,
    { namespace, name, identity, log, timing = DEFAULT_TIMING }: ElectorOptions,
  ) {
    this.#client = client;
    this.#target = { namespace, name };
    this.#identity = identity;
    this.#log = log;
    this.#timing = timing;
  }

  /** Stands for election, and again after each term, until the signal aborts. */
  async run(lead: Lead, signal: AbortSignal): Promise<void> {
    const { namespace, name } = this.#target;
    const alarm = new Alarm(signal);
    const leases = new WatchCache(this.#client, LEASES, {
      namespace,
      fieldSelector: `metadata.name=${name}`,
      log: this.#log,
    });
    leases.onChange(({ after }) => {
      this.#observe(after);
      alarm.ring();
    });
    const watching = leases.run(signal);

    while (!signal.aborted) {
      const won = this.#waitMs > 0 ? undefined : await this.#tryToAcquire(signal);
      if (won) await this.#hold(won.lease, won.term, lead, signal);
      else await alarm.sleep(this.#waitMs || this.#timing.renewEveryMs);
    }
    await watching;
  }

  get #waitMs(): number {
    return Math.max(0, this.#seen.freeAt - performance.now());
  }

  #observe(lease: Lease | undefined): void {
    const version = lease?.metadata?.resourceVersion;
    if (version === this.#seen.version) return;
    // Deleting a Lease does not stop its holder, so the wait for that one stands.
    let { freeAt } = this.#seen;
    if (lease) {
      const { holderIdentity, leaseDurationSeconds = this.#timing.durationSeconds } = lease.spec ?? {};
      const heldByAnother = holderIdentity && holderIdentity !== this.#identity;
      freeAt = heldByAnother ? performance.now() + leaseDurationSeconds * 1000 : 0;
    }
    this.#seen = { version, freeAt };
  }

  async #tryToAcquire(signal: AbortSignal): Promise<{ lease: Lease; term: Term } | undefined> {
    const timeoutMs = this.#timing.validMs / 2;
    try {
      // The watch may be behind, above all in a process that has just been thawed.
      const current = await this.#read({ timeoutMs, signal });
      this.#observe(current);
      if (this.#waitMs > 0) return undefined;

      const sentAt = now();
      const spec = {
        holderIdentity: this.#identity,
        leaseDurationSeconds: this.#timing.durationSeconds,
        acquireTime: microTime(),
        renewTime: microTime(),
        leaseTransitions: (current?.spec?.leaseTransitions ?? -1) + 1,
      };
      const lease = current
        ? await this.#client.replace(LEASES, { ...current, spec }, { timeoutMs })
        : await this.#client.create(LEASES, { metadata: this.#target, spec }, { timeoutMs });
      return { lease, term: new Term(sentAt, this.#timing.validMs) };
    } catch (error) {
      if (!isStaleWrite(error) && !signal.aborted) {
        this.#log.warn({ reason: messageOf(error) }, 'cannot take the Lease');
      }
      return undefined;
    }
  }

  /** Renews until the work has stopped, so that no successor starts while this leader's writes are in flight. */
  async #hold(acquired: Lease, term: Term, lead: Lead, signal: AbortSignal): Promise<void> {
    this.#log.info('leading');
    const resign = (): void => term.resign();
    signal.addEventListener('abort', resign);
    if (signal.aborted) resign();

    const stopped = new AbortController();
    const work = lead(term).finally(() => stopped.abort());
    const [drained, lease] = await Promise.all([work, this.#renewUntil(stopped.signal, acquired, term)]);
    signal.removeEventListener('abort', resign);
    term.resign();
    this.#log.info({ reason: messageOf(term.signal.reason) }, 'no longer leading');
    if (drained && term.remainingMs() > 0) await this.#release(lease);
  }

  async #renewUntil(stopped: AbortSignal, acquired: Lease, term: Term): Promise<Lease> {
    const alarm = new Alarm(stopped);
    let lease = acquired;
    for (;;) {
      await alarm.sleep(Math.min(this.#timing.renewEveryMs, term.remainingMs()));
      if (stopped.aborted || term.remainingMs() === 0) return lease;
      lease = await this.#renew(lease, term).catch((error: unknown) => {
        this.#log.warn({ reason: messageOf(error) }, 'cannot renew the Lease');
        return lease;
      });
    }
  }

  async #renew(lease: Lease, term: Term): Promise<Lease> {
    const limit = (): { timeoutMs: number } => ({
      timeoutMs: Math.min(term.remainingMs(), this.#timing.validMs / 2),
    });
    const sentAt = now();
    try {
      const spec = { ...lease.spec, renewTime: microTime() };
      const renewed = await this.#client.replace(LEASES, { ...lease, spec }, limit());
      term.renew(sentAt);
      return renewed;
    } catch (error) {
      if (!isStaleWrite(error)) throw error;
      // Our own last renewal may have landed without its answer arriving.
      const current = await this.#read(limit());
      if (current?.spec?.holderIdentity === this.#identity) return current;
      term.lose('the Lease was taken or deleted');
      return lease;
    }
  }

  async #release(lease: Lease): Promise<void> {
    const spec = { ...lease.spec, holderIdentity: '', renewTime: microTime() };
    await this.#client
      .replace(LEASES, { ...lease, spec }, { timeoutMs: this.#timing.renewEveryMs })
      .catch((error: unknown) => this.#log.warn({ reason: messageOf(error) }, 'cannot release the Lease'));
  }

  #read(options: { timeoutMs: number; signal?: AbortSignal }): Promise<Lease | undefined> {
    return this.#client.get(LEASES, this.#target, options).catch(unlessNotFound);
  }
}

// The API server demands six fractional digits.
function microTime(): string {
  return new Date().toISOString().replace('Z', '000Z');
}
