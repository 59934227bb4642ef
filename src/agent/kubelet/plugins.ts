import { type FSWatcher, watch } from 'node:fs';
import { Alarm } from '../../kube/alarm.ts';
import type { Offer } from '../offers/offer.ts';
import { entryOf } from './entry.ts';
import { lookAtKubelet, PLUGIN_DIRECTORY } from './kubelet.ts';
import { Plugin, type PluginDeps, type PluginStatus } from './plugin.ts';

const POLL_MS = 1000;
const WATCHED_POLL_MS = 10_000;

/** Serves every resource to the kubelet. */
export class Plugins {
  readonly #deps: PluginDeps;
  readonly #signal: AbortSignal;
  readonly #alarm: Alarm;
  readonly #plugins = new Map<string, Plugin>();
  #watcher: FSWatcher | undefined;
  #passedAt = performance.now();

  constructor(deps: Omit<PluginDeps, 'wake'>, signal: AbortSignal) {
    this.#signal = signal;
    this.#alarm = new Alarm(signal);
    this.#deps = { ...deps, wake: () => this.#alarm.ring() };
  }

  get statuses(): ReadonlyMap<string, PluginStatus> {
    return new Map([...this.#plugins].map(([resource, { status }]) => [resource, status]));
  }

  /** When the loop last came round. */
  get passedAt(): number {
    return this.#passedAt;
  }

  get served(): string[] {
    return [...this.statuses].flatMap(([resource, { state }]) => (state === 'serving' ? resource : []));
  }

  get sockets(): string[] {
    return [...this.#plugins.values()].flatMap(({ socket }) => socket ?? []);
  }

  /** The `retained` resources stay registered even with no device. */
  update(offers: readonly Offer[], retained: readonly string[]): void {
    for (const resource of new Set([...offers.map(({ listing }) => listing.resource), ...retained])) {
      if (!this.#plugins.has(resource)) this.#plugins.set(resource, new Plugin(resource, this.#deps));
    }
    for (const [resource, plugin] of this.#plugins) {
      const own = offers.filter(({ listing }) => listing.resource === resource);
      plugin.update(own.map(entryOf), retained.includes(resource));
    }
    this.#alarm.ring();
  }

  /** Sends one resource's list again, if any is being served. */
  resend(): boolean {
    return [...this.#plugins.values()].some((plugin) => plugin.resend());
  }

  async run(): Promise<void> {
    // Closing at once, rather than after the pass, does not wait for a kubelet that is slow to answer.
    this.#signal.addEventListener('abort', () => this.#close());
    while (!this.#signal.aborted) {
      await this.#pass();
      this.#passedAt = performance.now();
      const dueIn = [...this.#plugins.values()].map(({ dueAt }) => dueAt - this.#passedAt);
      await this.#alarm.sleep(Math.max(1, Math.min(this.#watcher ? WATCHED_POLL_MS : POLL_MS, ...dueIn)));
    }
  }

  async #pass(): Promise<void> {
    for (const plugin of this.#plugins.values()) {
      plugin.checkConnection();
      if (plugin.obsolete) this.#plugins.delete(plugin.resource);
    }
    const due = [...this.#plugins.values()].filter(({ dueAt }) => dueAt <= performance.now());
    if (due.length === 0) return;

    this.#watchSockets();
    const view = await lookAtKubelet(this.#deps.host, this.sockets);
    if (!this.#signal.aborted) await Promise.all(due.map((plugin) => plugin.reconcile(view)));
  }

  /** Polling finds everything that this does, only later, so a machine that is out of watches still works. */
  #watchSockets(): void {
    try {
      this.#watcher ??= watch(this.#deps.host.locate(PLUGIN_DIRECTORY), (_, name) => {
        // Our own sockets come and go with each attempt, and the kubelet's checkpoint with each list.
        if (name?.startsWith('berth-')) return this.#alarm.ring();
        if (name?.startsWith('.') || name?.includes('checkpoint')) return;
        for (const plugin of this.#plugins.values()) plugin.hurry();
        this.#alarm.ring();
      }).on('error', () => (this.#watcher = undefined));
    } catch (error) {
      this.#deps.log.debug({ reason: (error as Error).message }, 'cannot watch the plugin directory');
    }
  }

  #close(): void {
    this.#watcher?.close();
    for (const plugin of this.#plugins.values()) plugin.close();
  }
}
