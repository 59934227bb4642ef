import { isDeepStrictEqual } from 'node:util';
import type { Device } from '../../hardware/devices/device.ts';
import type { Host } from '../../hardware/host.ts';
import { Alarm } from '../../kube/alarm.ts';
import { lookAtKubelet } from './kubelet.ts';
import { socketsServing } from './rivals.ts';

const INTERVAL_MS = 5000;

export interface LookoutDeps {
  host: Host;
  ownSockets(): readonly string[];
  onChange(): void;
}

/** Watches for other plugins on hardware that Berth is to offer through DRA or to reconfigure, and so has no list of. */
export class Lookout {
  readonly #deps: LookoutDeps;
  readonly #signal: AbortSignal;
  readonly #alarm: Alarm;
  #devices: readonly Device[] = [];
  /** By the devices' own resource. */
  #rivals = new Map<string, readonly string[]>();

  constructor(deps: LookoutDeps, signal: AbortSignal) {
    this.#deps = deps;
    this.#signal = signal;
    this.#alarm = new Alarm(signal);
  }

  /** It has looked for each device that it was given. */
  get informed(): boolean {
    return this.#devices.every(({ resource }) => this.#rivals.has(resource));
  }

  rivalFor({ resource }: Device): string | undefined {
    const sockets = this.#rivals.get(resource);
    if (!sockets) return 'other plugins have yet to be looked for';
    return sockets.length > 0 ? `the plugin on ${sockets.join(' or ')} serves it` : undefined;
  }

  update(devices: readonly Device[]): void {
    this.#devices = devices;
    if (!this.informed) this.#alarm.ring();
  }

  async run(): Promise<void> {
    while (!this.#signal.aborted) {
      const before = this.#rivals;
      this.#rivals = await this.#look();
      if (!isDeepStrictEqual(before, this.#rivals)) this.#deps.onChange();
      await this.#alarm.sleep(INTERVAL_MS);
    }
  }

  async #look(): Promise<Map<string, readonly string[]>> {
    if (this.#devices.length === 0) return new Map();
    const view = await lookAtKubelet(this.#deps.host, this.#deps.ownSockets());
    const rivals = new Map<string, readonly string[]>();
    for (const resource of new Set(this.#devices.map((device) => device.resource))) {
      const ids = this.#devices.filter((device) => device.resource === resource).map(({ id }) => id);
      // A kubelet that is down says nothing about its plugins.
      rivals.set(
        resource,
        view.running ? socketsServing(view, resource, ids) : (this.#rivals.get(resource) ?? []),
      );
    }
    return rivals;
  }
}
