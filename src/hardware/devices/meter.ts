import { Probe } from '../probe.ts';
import { within } from '../within.ts';
import type { Device, Family, Reading } from './device.ts';

const PATIENCE_MS = 2000;
const INTERVAL_MS = 5000;
// Every third scrape, at the usual 30 s. Every other would use up all of the agent's 0.5 % of a core.
const COSTLY_INTERVAL_MS = 85_000;

/** Names whoever is using a device, if anyone is. */
export type UserOf = (device: Device) => string | undefined;

export interface Measurement extends Reading {
  device: Device;
  ageSeconds: number;
}

interface Taken {
  reading: Reading;
  user: string | undefined;
  at: number;
}

/** Takes one family's readings on demand. However often it is asked, the driver is asked once in an interval. */
export class Meter {
  readonly #family: Family;
  readonly #intervalMs: number;
  readonly #probe = new Probe(() => this.#measure());
  #wanted: { device: Device; user: string | undefined }[] = [];
  #startedAt = -Infinity;
  #taken = new Map<string, Taken>();

  constructor(family: Family) {
    this.#family = family;
    this.#intervalMs = family.costlyToMeasure ? COSTLY_INTERVAL_MS : INTERVAL_MS;
  }

  get trouble(): string | undefined {
    return this.#probe.trouble;
  }

  /** Leaves out a reading that is two intervals old, or was taken under another user. Never rejects. */
  async read(devices: readonly Device[], userOf: UserOf): Promise<Measurement[]> {
    if (!this.#probe.running && performance.now() - this.#startedAt >= this.#intervalMs)
      this.#start(devices, userOf);
    const patienceMs = this.#startedAt + PATIENCE_MS - performance.now();
    if (this.#probe.running && patienceMs > 0) await within(patienceMs, this.#probe.run(), undefined);

    return devices.flatMap((device) => {
      const taken = this.#taken.get(device.id);
      if (!taken || taken.user !== userOf(device)) return [];
      const ageMs = performance.now() - taken.at;
      return ageMs < 2 * this.#intervalMs ? { ...taken.reading, device, ageSeconds: ageMs / 1000 } : [];
    });
  }

  #start(devices: readonly Device[], userOf: UserOf): void {
    this.#wanted = devices
      .map((device) => ({ device, user: userOf(device) }))
      .filter(({ device, user }) => !this.#family.costlyToMeasure || (user && !device.fault));
    if (this.#wanted.length === 0) return;
    this.#startedAt = performance.now();
    void this.#probe.run();
  }

  async #measure(): Promise<void> {
    const taken = new Map<string, Taken>();
    try {
      const readings = await this.#family.measure?.(this.#wanted.map(({ device }) => device));
      for (const { device, user } of this.#wanted) {
        const reading = credible(readings?.get(device.id) ?? {});
        if (Object.values(reading).some((value) => value !== undefined))
          taken.set(device.id, { reading, user, at: this.#startedAt });
      }
    } finally {
      this.#taken = taken;
    }
  }
}

/** Firmware that has no figure may answer with all ones. */
function credible({ utilization, memoryUsedBytes, temperatureCelsius }: Reading): Reading {
  const between = (value: number | undefined, least: number, most: number): number | undefined =>
    value !== undefined && value >= least && value <= most ? value : undefined;
  return {
    utilization: between(utilization, 0, 1),
    memoryUsedBytes: between(memoryUsedBytes, 0, Number.MAX_SAFE_INTEGER),
    temperatureCelsius: between(temperatureCelsius, -100, 200),
  };
}
