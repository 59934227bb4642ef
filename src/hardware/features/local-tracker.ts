import type { WorkerConfig } from '../../rules/worker/defaults.ts';
import type { Host } from '../host.ts';
import { FolderWatch } from './folder-watch.ts';
import { FEATURES_DIRECTORY, LocalSource } from './local.ts';
import { SourceTracker } from './source-tracker.ts';

/** Timers run on another clock than the time of day, so a far expiry is approached tick by tick. */
const EXPIRY_HORIZON_MS = 60_000;

/** Has features.d read again as soon as a file changes or an entry expires. */
export class LocalTracker {
  readonly tracker: SourceTracker;
  readonly #host: Host;
  readonly #source = new LocalSource();
  #following: { config: WorkerConfig; watch: FolderWatch } | undefined;
  #expiry: NodeJS.Timeout | undefined;

  constructor(host: Host, onRead: () => void) {
    this.#host = host;
    this.tracker = new SourceTracker(this.#source, host, undefined, () => {
      this.#awaitExpiry();
      onRead();
    });
  }

  follow(config: WorkerConfig): void {
    this.#following?.watch.renew();
    const watch =
      this.#following?.watch ?? new FolderWatch(this.#host, FEATURES_DIRECTORY, () => void this.#read());
    this.#following = { config, watch };
  }

  async tick(): Promise<void> {
    this.#awaitExpiry();
    if (this.#following?.watch.blind) await this.#read();
  }

  stop(): void {
    this.#following?.watch.close();
    this.#following = undefined;
    clearTimeout(this.#expiry);
  }

  async #read(): Promise<void> {
    if (this.#following) await this.tracker.refresh(this.#following.config);
  }

  #awaitExpiry(): void {
    clearTimeout(this.#expiry);
    const leftMs = this.#source.changesAt - Date.now();
    if (!this.#following || leftMs > EXPIRY_HORIZON_MS) return;
    this.#expiry = setTimeout(() => void this.#read(), Math.max(leftMs, 0)).unref();
  }
}
