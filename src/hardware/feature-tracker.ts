import { findAcceleratorFunctions, PCI_DEVICES, type PciFunction } from './devices/pci.ts';
import { findFeatureLabels } from './features/index.ts';
import type { LabelFindings } from './findings.ts';
import type { Host } from './host.ts';
import { Probe } from './probe.ts';
import { FEATURE_SOURCE, type FeatureState } from './summary.ts';

const INTERVAL_MS = 60_000;
const EVERY_LABEL = '';

/** Keeps current what belongs to no device family: the node's features, and the accelerators on its bus. */
export class FeatureTracker {
  readonly #host: Host;
  readonly #onChange: () => void;
  readonly #probe = new Probe(() => this.#look());
  #features: LabelFindings | undefined;
  #accelerators: readonly PciFunction[] = [];
  #signature: string | undefined;
  #lookedAt = -Infinity;
  #announcedStuck = false;

  constructor(host: Host, onChange: () => void) {
    this.#host = host;
    this.#onChange = onChange;
  }

  get state(): FeatureState {
    const { trouble } = this.#probe;
    const { labels = {}, unknownLabels = [EVERY_LABEL], problems = [] } = this.#features ?? {};
    return {
      accelerators: this.#accelerators,
      labels,
      unknownLabels: trouble ? [EVERY_LABEL] : unknownLabels,
      problems: trouble
        ? [...problems, { source: FEATURE_SOURCE, message: `discovery failed: ${trouble}` }]
        : problems,
      pending: !this.#features && !trouble,
      troubled: trouble !== undefined,
    };
  }

  /** `deviceIds` is there to notice a driver that loads late, which features depend on too. */
  async tick(deviceIds: string): Promise<void> {
    if (this.#probe.stuck && !this.#announcedStuck) this.#onChange();
    this.#announcedStuck = this.#probe.stuck;
    if (this.#probe.running) return;

    const signature = `${this.#listBus()} ${deviceIds}`;
    if (signature === this.#signature && performance.now() - this.#lookedAt < INTERVAL_MS) return;
    this.#signature = signature;
    this.#lookedAt = performance.now();
    await this.#probe.run();
    this.#onChange();
  }

  async #look(): Promise<void> {
    const features = await findFeatureLabels(this.#host);
    try {
      this.#accelerators = await findAcceleratorFunctions(this.#host);
    } finally {
      this.#features = features;
    }
  }

  #listBus(): string {
    try {
      return this.#host.list(PCI_DEVICES).join();
    } catch (error) {
      return (error as Error).message;
    }
  }
}
