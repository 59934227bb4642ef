import { isDeepStrictEqual } from 'node:util';
import type { NodeFacts } from '../../rules/facts.ts';
import { DEFAULT_CONFIG } from '../../rules/worker/defaults.ts';
import type { LabelFindings, Problem } from '../findings.ts';
import type { Host } from '../host.ts';
import { Probe } from '../probe.ts';
import { SOURCES } from './index.ts';
import { kernel } from './kernel.ts';
import { LocalTracker } from './local-tracker.ts';
import { type Settings, SettingsReader, type WorkerTexts } from './settings.ts';
import { SourceTracker } from './source-tracker.ts';
import { intelFindings, NOTHING_KNOWN, workerFacts } from './worker-facts.ts';

/** Intel's labels need these sources, whatever the configuration says. */
const INTEL_SOURCES = ['cpu', 'kernel', 'pci'];

export interface WorkerOptions {
  /** Whether to watch features.d. If not, a person is looking, and the facts explain the custom rules. */
  resident: boolean;
  nodeName?: string;
}

/** The labels are Intel's. NFD's are in the facts. */
export interface WorkerState extends LabelFindings {
  facts: NodeFacts;
  pending: boolean;
  troubled: boolean;
}

/** Does the work of NFD's worker: reads the sources that the configuration asks for, and makes facts of them. */
export class Worker {
  readonly #resident: boolean;
  readonly #onChange: () => void;
  readonly #reader: SettingsReader;
  readonly #settingsProbe = new Probe(() => this.#readSettings());
  readonly #local: LocalTracker;
  readonly #trackers: readonly SourceTracker[];
  /** Stands in for Intel's labels while `kconfigFile` gives the kernel source other options. */
  readonly #runningKernel: SourceTracker;
  #texts: WorkerTexts = {};
  #loaded: { texts: WorkerTexts; settings: Settings } | undefined;
  #made = { inputs: [] as unknown[], facts: NOTHING_KNOWN, problems: [] as readonly Problem[] };
  #fullPassAt = -Infinity;
  #closed = false;

  constructor(host: Host, { resident, nodeName }: WorkerOptions, onChange: () => void) {
    this.#resident = resident;
    this.#onChange = onChange;
    this.#reader = new SettingsReader(host);
    this.#local = new LocalTracker(host, onChange);
    this.#trackers = [
      ...SOURCES.map((source) => new SourceTracker(source, host, nodeName, onChange)),
      this.#local.tracker,
    ];
    this.#runningKernel = new SourceTracker(kernel, host, nodeName, onChange);
  }

  get state(): WorkerState {
    const { trouble } = this.#settingsProbe;
    const config = this.#loaded?.settings.config ?? DEFAULT_CONFIG;
    const active = this.#active();
    const isAwaited = (tracker: SourceTracker): boolean => tracker.config !== config && !tracker.stuck;
    const pending =
      !trouble &&
      (this.#loaded?.texts !== this.#texts ||
        active.some((tracker) => (tracker === this.#runningKernel ? !tracker.reading : isAwaited(tracker))));
    if (!pending && this.#loaded) this.#make(this.#loaded.settings);

    const forIntel = this.#trackers
      .filter(({ source }) => INTEL_SOURCES.includes(source.name))
      .map((tracker) =>
        tracker.source === kernel && tracker.config?.kconfigFile ? this.#runningKernel : tracker,
      );
    return {
      ...intelFindings(Object.fromEntries(forIntel.map(({ source, reading }) => [source.name, reading]))),
      facts: pending || trouble ? NOTHING_KNOWN : this.#made.facts,
      problems: [
        ...(trouble ? [{ source: 'worker', message: `cannot read the configuration: ${trouble}` }] : []),
        ...(this.#loaded?.settings.problems ?? []),
        ...active.flatMap((tracker) =>
          tracker === this.#runningKernel ? [] : (tracker.reading?.problems ?? []),
        ),
        ...this.#made.problems,
      ],
      pending,
      troubled: trouble !== undefined || this.stuck,
    };
  }

  get stuck(): boolean {
    return this.#settingsProbe.stuck || this.#active().some(({ stuck }) => stuck);
  }

  /** Whether `sleepInterval` has passed, or the texts have yet to be read. */
  get due(): boolean {
    const { sleepIntervalMs } = this.#loaded?.settings.config ?? DEFAULT_CONFIG;
    return performance.now() - this.#fullPassAt >= sleepIntervalMs;
  }

  /** Whether the texts differ from the last. If so, a pass is due. */
  configure({ workerConfig, customRules }: WorkerTexts): boolean {
    if (workerConfig === this.#texts.workerConfig && customRules === this.#texts.customRules) return false;
    this.#texts = { workerConfig, customRules };
    this.#fullPassAt = -Infinity;
    return true;
  }

  /** Reads the settings, then every source. Unless `full`, only those that Intel's labels or new settings need. */
  async pass(full: boolean): Promise<void> {
    if (full) this.#fullPassAt = performance.now();
    if (this.#settingsProbe.stuck) return;
    do await this.#settingsProbe.run();
    while (this.#loaded?.texts !== this.#texts && !this.#settingsProbe.trouble);
    if (this.#closed) return;

    const config = this.#loaded?.settings.config ?? DEFAULT_CONFIG;
    const active = this.#active();
    if (this.#resident && active.includes(this.#local.tracker)) this.#local.follow(config);
    else this.#local.stop();

    const reads = active
      .filter(
        ({ source, config: earlier }) =>
          full || earlier !== config || [...INTEL_SOURCES, 'local'].includes(source.name),
      )
      .map((tracker) => tracker.refresh(tracker === this.#runningKernel ? DEFAULT_CONFIG : config));
    this.#onChange();
    await Promise.all(reads);
  }

  tick(): Promise<void> {
    return this.#local.tick();
  }

  close(): void {
    this.#closed = true;
    this.#local.stop();
  }

  async #readSettings(): Promise<void> {
    const texts = this.#texts;
    this.#loaded = { texts, settings: await this.#reader.read(texts) };
  }

  #active(): SourceTracker[] {
    const { featureSources = [], kconfigFile } = this.#loaded?.settings.config ?? {};
    const names = [...INTEL_SOURCES, ...featureSources];
    return [
      ...this.#trackers.filter(({ source }) => names.includes(source.name)),
      ...(kconfigFile ? [this.#runningKernel] : []),
    ];
  }

  /** Makes the facts again if what they come from has changed, and keeps the old ones if they say the same. */
  #make(settings: Settings): void {
    const sources = this.#trackers.map(({ source, reading }) => ({
      source,
      reading: settings.config?.featureSources.includes(source.name) ? reading : undefined,
    }));
    const inputs = [settings, ...sources.map(({ reading }) => reading)];
    if (inputs.every((input, index) => input === this.#made.inputs[index])) return;
    const { facts, problems } = workerFacts(sources, settings, { explain: !this.#resident });
    this.#made = {
      inputs,
      problems,
      facts: isDeepStrictEqual(facts, this.#made.facts) ? this.#made.facts : facts,
    };
  }
}
