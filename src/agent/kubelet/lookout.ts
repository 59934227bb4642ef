import { isDeepStrictEqual } from 'node:util';
import type { Host } from '../../hardware/host.ts';
import { Alarm } from '../../kube/alarm.ts';
import { lookAtSockets, withAllocatable } from './kubelet.ts';
import { socketsServing, TAKEOVER_DELAY_MS } from './rivals.ts';

const IDLE_POLL_MS = 10_000;
const RIVAL_POLL_MS = 1000;

/** Hardware, as another plugin would serve it. */
export interface Subject {
  resource: string;
  ids: readonly string[];
}

export interface LookoutDeps {
  host: Host;
  /** Those whose list in the kubelet is Berth's. */
  servedResources(): readonly string[];
  ownSockets(): readonly string[];
  onChange(): void;
}

/** Watches for other plugins on hardware that Berth is to offer through DRA or to reconfigure, and so has no list of. */
export class Lookout {
  readonly #deps: LookoutDeps;
  readonly #signal: AbortSignal;
  readonly #alarm: Alarm;
  #subjects: readonly Subject[] = [];
  /** The other plugins' sockets, by resource. */
  #rivals = new Map<string, readonly string[]>();
  readonly #lastSeenAt = new Map<string, number>();

  constructor(deps: LookoutDeps, signal: AbortSignal) {
    this.#deps = deps;
    this.#signal = signal;
    this.#alarm = new Alarm(signal);
  }

  /** It has looked for each subject that it was given. */
  get informed(): boolean {
    return this.#subjects.every(({ resource }) => this.#rivals.has(resource));
  }

  rivalFor({ resource }: Subject): string | undefined {
    const sockets = this.#rivals.get(resource);
    if (!sockets) return 'other plugins have yet to be looked for';
    return sockets.length > 0 ? `the plugin on ${sockets.join(' or ')} serves it` : undefined;
  }

  update(subjects: readonly Subject[]): void {
    this.#subjects = subjects;
    if (!this.informed) this.#alarm.ring();
  }

  async run(): Promise<void> {
    while (!this.#signal.aborted) {
      const before = this.#rivals;
      this.#rivals = await this.#look();
      if (!isDeepStrictEqual(before, this.#rivals)) this.#deps.onChange();
      await this.#alarm.sleep([...this.#rivals.values()].flat().length > 0 ? RIVAL_POLL_MS : IDLE_POLL_MS);
    }
  }

  async #look(): Promise<Map<string, readonly string[]>> {
    const rivals = new Map<string, readonly string[]>();
    if (this.#subjects.length === 0) return rivals;
    const { host } = this.#deps;
    const sockets = await lookAtSockets(host, this.#deps.ownSockets());
    const view = sockets.otherPlugins.length > 0 ? await withAllocatable(host, sockets) : sockets;
    for (const resource of new Set(this.#subjects.map((subject) => subject.resource))) {
      const ids = this.#subjects.flatMap((subject) => (subject.resource === resource ? subject.ids : []));
      const seen = socketsServing(view, resource, ids, this.#deps.servedResources());
      // A kubelet that is down says nothing about its plugins.
      if (seen.length > 0 || !view.running) this.#lastSeenAt.set(resource, view.takenAt);
      const mayReturn = view.takenAt - (this.#lastSeenAt.get(resource) ?? -Infinity) < TAKEOVER_DELAY_MS;
      rivals.set(resource, seen.length === 0 && mayReturn ? (this.#rivals.get(resource) ?? []) : seen);
    }
    return rivals;
  }
}
