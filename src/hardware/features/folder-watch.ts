import { type FSWatcher, watch } from 'node:fs';
import type { Host } from '../host.ts';

/** Long enough for a program to fill the file that it has just emptied, so that its labels do not flap. */
const SETTLE_MS = 20;

/** Calls back soon after anything changes in a folder, which may come, go or be replaced. */
export class FolderWatch {
  readonly #host: Host;
  readonly #directory: string;
  readonly #onChange: () => void;
  #watchers: FSWatcher[] = [];
  #timer: NodeJS.Timeout | undefined;
  /** The kernel has refused a watch, as it does once its limits are reached. */
  blind = false;

  constructor(host: Host, directory: string, onChange: () => void) {
    this.#host = host;
    this.#directory = directory;
    this.#onChange = onChange;
    this.renew();
  }

  /** Watches the folder, and each one above it for the name that leads there. */
  renew(): void {
    const earlier = this.#watchers;
    this.#watchers = [];
    this.blind = false;
    const names = this.#directory.split('/');
    for (let depth = 1; depth <= names.length; depth++) {
      if (!this.#watch(names.slice(0, depth).join('/') || '/', names[depth])) break;
    }
    for (const watcher of earlier) watcher.close();
  }

  close(): void {
    clearTimeout(this.#timer);
    for (const watcher of this.#watchers.splice(0)) watcher.close();
  }

  /** Whether the folder is there. */
  #watch(directory: string, onlyName: string | undefined): boolean {
    try {
      const watcher = watch(this.#host.locate(directory), { persistent: false }, (_, name) => {
        if (onlyName === undefined || name === onlyName) this.#settle();
      });
      this.#watchers.push(watcher.on('error', () => (this.blind = true)));
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'ENOENT') return false;
      this.blind = true;
    }
    return true;
  }

  #settle(): void {
    this.#timer ??= setTimeout(() => {
      this.#timer = undefined;
      this.renew();
      this.#onChange();
    }, SETTLE_MS).unref();
  }
}
