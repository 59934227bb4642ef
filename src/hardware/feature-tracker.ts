import { isDeepStrictEqual } from 'node:util';
import { findAcceleratorFunctions, PCI_DEVICES, type PciFunction, readPciFunction } from './devices/pci.ts';
import type { WorkerTexts } from './features/settings.ts';
import { Worker, type WorkerOptions } from './features/worker.ts';
import type { Host } from './host.ts';
import { Probe } from './probe.ts';
import { FEATURE_SOURCE, type FeatureState } from './summary.ts';

/** For what does not follow the worker's `sleepInterval`: the bus, Intel's labels and the host's settings. */
const INTERVAL_MS = 60_000;
const SEARCH_INTERVAL_MS = 5 * 60_000;
const EVERY_LABEL = '';

/** Keeps current what belongs to no device family: the node's features, and the accelerators on its bus. */
export class FeatureTracker {
  readonly #host: Host;
  readonly #onChange: () => void;
  readonly #worker: Worker;
  readonly #bus = new Probe(() => this.#readBus());
  #accelerators: readonly PciFunction[] | undefined;
  #signature: string | undefined;
  #lookedAt = -Infinity;
  #searchedAt = -Infinity;
  #announced: FeatureState | undefined;
  #closed = false;

  constructor(host: Host, options: WorkerOptions, onChange: () => void) {
    this.#host = host;
    this.#onChange = onChange;
    this.#worker = new Worker(host, options, () => this.#announce());
  }

  get state(): FeatureState {
    const { trouble } = this.#bus;
    const worker = this.#worker.state;
    const state = { ...worker, accelerators: this.#accelerators ?? [] };
    if (!trouble && this.#accelerators) return state;
    // Without the bus, nobody can tell whether a vendor's hardware is waiting for its driver.
    if (!trouble) return { ...state, unknownLabels: [EVERY_LABEL], pending: true };
    const problem = { source: FEATURE_SOURCE, message: `discovery failed: ${trouble}` };
    return { ...state, unknownLabels: [EVERY_LABEL], problems: [...state.problems, problem], troubled: true };
  }

  configure(texts: WorkerTexts): void {
    const started = this.#signature !== undefined;
    if (!this.#worker.configure(texts) || !started || this.#closed) return;
    // The caller may have seen the features pending, and must hear when they no longer are.
    this.#announced = undefined;
    void this.#worker.pass(true);
  }

  /** `deviceIds` is there to notice a driver that loads late, which features depend on too. */
  async tick(deviceIds: string): Promise<void> {
    // A probe gets stuck without a word.
    if (this.#bus.stuck || this.#worker.stuck) this.#announce();

    const work = [this.#worker.tick()];
    const signature = `${this.#listBus()} ${deviceIds}`;
    const changed = signature !== this.#signature && (!this.#bus.running || this.#bus.stuck);
    const routine = changed || performance.now() - this.#lookedAt >= INTERVAL_MS;
    if (changed) [this.#signature, this.#searchedAt] = [signature, -Infinity];
    if (routine) this.#lookedAt = performance.now();
    if (routine || this.#worker.due) work.push(this.#worker.pass(changed || this.#worker.due));
    if (routine && !this.#bus.running) work.push(this.#bus.run().then(() => this.#announce()));
    await Promise.all(work);
  }

  close(): void {
    this.#closed = true;
    this.#worker.close();
  }

  /** A server has hundreds of functions. While they stay the same, only an accelerator's driver can change. */
  async #readBus(): Promise<void> {
    const now = performance.now();
    if (!this.#accelerators || this.#bus.trouble || now - this.#searchedAt >= SEARCH_INTERVAL_MS) {
      this.#searchedAt = now;
      this.#accelerators = await findAcceleratorFunctions(this.#host);
      return;
    }
    const functions = [];
    for (const { directory } of this.#accelerators)
      functions.push(await readPciFunction(this.#host, directory));
    this.#accelerators = functions;
  }

  #announce(): void {
    const { state } = this;
    if (this.#closed || isDeepStrictEqual(state, this.#announced)) return;
    this.#announced = state;
    this.#onChange();
  }

  #listBus(): string {
    try {
      return this.#host.list(PCI_DEVICES).join();
    } catch (error) {
      return (error as Error).message;
    }
  }
}
