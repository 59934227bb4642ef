import type { Host } from '../../host.ts';
import { KernelLog } from '../../kernel-log.ts';
import { Probe } from '../../probe.ts';
import { within } from '../../within.ts';
import type { Device, Faults } from '../device.ts';

// Where the driver takes its errors from ACA, as on MI300, it names the files differently.
const COUNTER = /^aca_(\w+)$|^(\w+)_err_count$/;
const MEMORY_BLOCK = 'umc';
const SWEEP_INTERVAL_MS = 30_000;
// How long a slow card may hold up the news of the others, and when it counts as broken.
const PATIENCE_MS = 250;
const OVERDUE_MS = 5000;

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
  /** By the card's directory. */
  readonly #cards = new Map<string, CardCounters>();

  constructor(host: Host) {
    this.#host = host;
  }

  async faults(
    devices: readonly Device[],
    counts: (device: Device, error: string) => boolean,
  ): Promise<Faults> {
    if (this.#driverLoggedAnError() || performance.now() - this.#sweptAt > SWEEP_INTERVAL_MS) {
      this.#sweptAt = performance.now();
      for (const card of this.#cards.values()) card.requestSweep();
    }

    const cards = [...new Set(devices.flatMap(({ pci }) => (pci ? this.#card(pci.directory) : [])))];
    const reads = Promise.all(cards.map((card) => card.read()));
    // A new card is not reported before it has either answered or become overdue.
    do await within(PATIENCE_MS, reads, []);
    while (cards.some((card) => card.undecided));

    const faults = new Map<string, string>();
    for (const device of devices) {
      const fault = device.pci && this.#card(device.pci.directory).fault((error) => counts(device, error));
      if (fault) faults.set(device.id, fault);
    }
    return faults;
  }

  close(): void {
    this.#log?.close();
    this.#log = undefined;
  }

  #card(directory: string): CardCounters {
    const card = this.#cards.get(directory) ?? new CardCounters(this.#host, `${directory}/ras`);
    this.#cards.set(directory, card);
    return card;
  }

  #driverLoggedAnError(): boolean {
    this.#log ??= KernelLog.open(this.#host);
    let logged = false;
    for (const { text } of this.#log?.news() ?? []) logged ||= /amdgpu.*uncorrectable/i.test(text);
    return logged;
  }
}

/** One card's counters, of which at most one is being read at a time. */
class CardCounters {
  readonly #host: Host;
  readonly #directory: string;
  readonly #probe = new Probe(() => this.#update(), OVERDUE_MS);
  /** Each block's file, and the counts that are not zero. */
  #paths = new Map<string, string>();
  readonly #errors = new Map<string, number>();
  #sweepRequested = false;
  #answered = false;

  constructor(host: Host, directory: string) {
    this.#host = host;
    this.#directory = directory;
  }

  get undecided(): boolean {
    return !this.#answered && !this.#probe.trouble;
  }

  fault(counts: (error: string) => boolean): string | undefined {
    const errors = [...this.#errors]
      .filter(([block]) => counts(`ras-${block}`))
      .map(([block, count]) => `${count} in ${block}`);
    if (errors.length > 0) return `uncorrectable RAS errors: ${errors.join(', ')}`;
    const { trouble } = this.#probe;
    return trouble && counts('unresponsive') ? `its RAS counters cannot be read: ${trouble}` : undefined;
  }

  requestSweep(): void {
    this.#sweepRequested = true;
  }

  /** Does not wait for a read that is overdue. */
  read(): Promise<void> {
    return this.#probe.stuck ? Promise.resolve() : this.#probe.run();
  }

  async #update(): Promise<void> {
    const sweep = this.#sweepRequested || this.#paths.size === 0;
    this.#sweepRequested = false;
    if (sweep) this.#paths = this.#findCounters();

    for (const block of new Set([
      MEMORY_BLOCK,
      ...this.#errors.keys(),
      ...(sweep ? this.#paths.keys() : []),
    ])) {
      const count = await this.#count(block);
      if (count > 0) this.#errors.set(block, count);
      else if (count === 0) this.#errors.delete(block);
    }
    this.#answered = true;
  }

  #findCounters(): Map<string, string> {
    const names = this.#host.list(this.#directory, COUNTER);
    return new Map(names.map((name) => [name.replace(COUNTER, '$1$2'), `${this.#directory}/${name}`]));
  }

  /** NaN during a reset, when the driver answers with an error or an apology. */
  async #count(block: string): Promise<number> {
    const path = this.#paths.get(block);
    if (!path) return 0;
    const text = await this.#host.poll(path);
    if (text === undefined && !this.#host.exists(path)) return 0;
    return Number(/^ue: (\d+)/m.exec(text ?? '')?.[1]);
  }
}
