import type { Host } from '../../host.ts';
import { KernelLog } from '../../kernel-log.ts';
import type { Device, Faults } from '../device.ts';

const MEMORY_COUNTER = 'umc_err_count';
const SWEEP_INTERVAL_MS = 30_000;

/**
 * Watches amdgpu's uncorrectable-error counters, one for each block of the chip. They count from the moment
 * the driver binds, so a GPU recovers when it is bound again.
 *
 * Each read makes the driver query the hardware. Only the memory's counter is therefore read every time; the
 * others are swept now and then, and at once when the driver logs an uncorrectable error.
 */
export class RasMonitor {
  readonly #host: Host;
  #log: KernelLog | undefined;
  #sweptAt = -Infinity;
  /** Non-zero counts, by the card's directory and the counter's name. */
  readonly #errors = new Map<string, Map<string, number>>();

  constructor(host: Host) {
    this.#host = host;
  }

  async faults(devices: readonly Device[]): Promise<Faults> {
    const sweep = this.#driverLoggedAnError() || performance.now() - this.#sweptAt > SWEEP_INTERVAL_MS;
    if (sweep) this.#sweptAt = performance.now();

    const cards = new Set(devices.flatMap(({ pci }) => pci?.directory ?? []));
    await Promise.all([...cards].map((card) => this.#update(card, sweep)));

    const faults = new Map<string, string>();
    for (const { id, pci } of devices) {
      const errors = [...(this.#errors.get(pci?.directory ?? '') ?? [])];
      const counts = errors.map(([counter, count]) => `${count} in ${counter.replace('_err_count', '')}`);
      if (counts.length > 0) faults.set(id, `uncorrectable RAS errors: ${counts.join(', ')}`);
    }
    return faults;
  }

  close(): void {
    this.#log?.close();
    this.#log = undefined;
  }

  async #update(card: string, sweep: boolean): Promise<void> {
    const sweepCard = sweep || !this.#errors.has(card);
    const errors = this.#errors.get(card) ?? new Map<string, number>();
    this.#errors.set(card, errors);

    const others = sweepCard ? this.#host.list(`${card}/ras`, /_err_count$/) : [];
    for (const counter of new Set([MEMORY_COUNTER, ...errors.keys(), ...others])) {
      const path = `${card}/ras/${counter}`;
      const text = this.#host.exists(path) ? await this.#host.poll(path) : 'ue: 0';
      // During a reset the driver answers with an error or an apology, and the last count stands.
      const count = Number(/^ue: (\d+)/m.exec(text ?? '')?.[1]);
      if (count > 0) errors.set(counter, count);
      else if (count === 0) errors.delete(counter);
    }
  }

  #driverLoggedAnError(): boolean {
    this.#log ??= KernelLog.open(this.#host);
    let logged = false;
    for (const { text } of this.#log?.news() ?? []) logged ||= /amdgpu.*uncorrectable/i.test(text);
    return logged;
  }
}
