import { isDeepStrictEqual } from 'node:util';
import type { Logger } from 'pino';
import { DRA_DRIVER } from '../../api/berth/names.ts';
import { digestOf } from '../../api/digest.ts';
import { WatchCache } from '../../kube/cache.ts';
import type { KubeClient } from '../../kube/client.ts';
import { unlessNotFound } from '../../kube/errors.ts';
import { nameOf } from '../../kube/objects.ts';
import { RESOURCE_SLICES } from '../../kube/resources.ts';
import type { Node, ResourceSlice } from '../../kube/types.ts';
import { Keeper } from '../keeper.ts';
import type { Offer } from '../offers/offer.ts';
import { type DeviceRecord, recordOf, type Records } from './records.ts';
import { generationOf, sameSlices, slicesOf } from './slices.ts';

export interface PublisherDeps {
  client: KubeClient;
  nodeName: string;
  log: Logger;
  records: Records;
  onFailureChange: () => void;
}

interface Pool {
  node: Node;
  offers: readonly Offer[];
  entries: readonly DeviceRecord[];
  digest: string;
}

/** Keeps this node's ResourceSlices, and the record of what they may list. */
export class SlicePublisher {
  readonly #deps: PublisherDeps;
  readonly #signal: AbortSignal;
  readonly #keeper: Keeper;
  readonly #fieldSelector: string;
  #wanted: Pool | undefined;
  #mustLook = false;
  #lastWritten: string | undefined;
  #watch: { stored: WatchCache<ResourceSlice>; stopping: AbortController } | undefined;

  constructor(deps: PublisherDeps, signal: AbortSignal) {
    this.#deps = deps;
    this.#signal = signal;
    this.#keeper = new Keeper(RESOURCE_SLICES.kind, deps.log, signal);
    this.#fieldSelector = `spec.nodeName=${deps.nodeName},spec.driver=${DRA_DRIVER}`;
  }

  get failure(): string | undefined {
    return this.#keeper.failure;
  }

  update(node: Node, offers: readonly Offer[]): void {
    const before = this.#wanted;
    if (node === before?.node && isSame(offers, before.offers)) return;
    const entries = offers.map(recordOf);
    const digest = digestOf([slicesOf(node, offers, 0), entries]);
    this.#wanted = { node, offers, entries, digest };
    if (digest !== before?.digest) this.#keeper.wake();
  }

  /** The kubelet deletes no slices of a driver that it can reach, so those that the records have lost would stay. */
  look(): void {
    this.#mustLook = true;
    this.#keeper.wake();
  }

  async run(): Promise<void> {
    await this.#keeper.run(() => this.#reconcile(), this.#deps.onFailureChange);
    this.#stopWatching();
  }

  async #reconcile(): Promise<void> {
    const { client, records } = this.#deps;
    if (!this.#wanted || this.#isSettled(this.#wanted)) return;

    // Hardware is freed by what this finds, and a cache could be behind the last write.
    const selection = { fieldSelector: this.#fieldSelector, signal: this.#signal };
    const stored = (await client.list(RESOURCE_SLICES, selection).catch(unlessNotFound))?.items;
    this.#mustLook = false;
    if (!stored) {
      this.#stopWatching();
      records.save({ listed: [] });
      if (this.#isIdle) return;
      throw new Error('the cluster does not serve resource.k8s.io/v1, which came with Kubernetes 1.34');
    }
    this.#startWatching();

    const wanted = this.#wanted;
    if (fits(wanted, stored)) records.save({ listed: wanted.entries });
    else await this.#write(wanted, stored);
    if (this.#isIdle) this.#stopWatching();
  }

  get #isIdle(): boolean {
    return this.#wanted?.offers.length === 0 && this.#deps.records.listed.length === 0;
  }

  #isSettled(wanted: Pool): boolean {
    if (this.#mustLook) return false;
    const stored = this.#watch?.stored;
    if (!stored) return this.#isIdle;
    if (this.#isIdle || !stored.synced) return false;
    return fits(wanted, stored.list()) && isDeepStrictEqual(this.#deps.records.listed, wanted.entries);
  }

  /** The watch then brings the pass that confirms it. */
  async #write({ node, offers, entries, digest }: Pool, stored: readonly ResourceSlice[]): Promise<void> {
    const { client, records, log } = this.#deps;
    const byName = new Map([...records.listed, ...entries].map((entry) => [entry.name, entry]));
    records.save({ listed: [...byName.values()] });
    this.#keeper.charge(digest === this.#lastWritten ? 'repair' : 'change');
    this.#lastWritten = digest;

    // The first slice of a new generation voids all the old ones, so the scheduler never sees a device twice.
    const slices = slicesOf(node, offers, generationOf(stored) + 1);
    const spare = new Set(stored);
    const options = { signal: this.#signal };
    for (const slice of slices) {
      const old = [...spare].find(
        ({ metadata, spec }) => spec.pool.name === slice.spec.pool.name && !metadata?.deletionTimestamp,
      );
      if (old) {
        spare.delete(old);
        const metadata = { ...old.metadata, ownerReferences: slice.metadata?.ownerReferences };
        await client.replace(RESOURCE_SLICES, { ...slice, metadata }, options);
      } else await client.create(RESOURCE_SLICES, slice, options);
    }
    for (const old of spare)
      await client.delete(RESOURCE_SLICES, { name: nameOf(old) }, options).catch(unlessNotFound);
    log.info({ devices: offers.length, slices: slices.length }, 'published devices through DRA');
  }

  #startWatching(): void {
    if (this.#watch) return;
    const { client, log } = this.#deps;
    const stored = new WatchCache(client, RESOURCE_SLICES, { log, fieldSelector: this.#fieldSelector });
    this.#watch = { stored, stopping: new AbortController() };
    stored.onChange(this.#keeper.wake);
    void stored.whenSynced.then(this.#keeper.wake);
    void stored.run(this.#watch.stopping.signal);
  }

  #stopWatching(): void {
    this.#watch?.stopping.abort();
    this.#watch = undefined;
  }
}

/** Spares each poll the describing and hashing of every device. */
function isSame(a: readonly Offer[], b: readonly Offer[]): boolean {
  return a.length === b.length && a.every((offer, index) => offer === b[index]);
}

function fits({ node, offers }: Pool, stored: readonly ResourceSlice[]): boolean {
  return sameSlices(stored, slicesOf(node, offers, generationOf(stored)));
}
