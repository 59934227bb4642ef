import { isDeepStrictEqual } from 'node:util';
import { DEFAULT_CONFIG, type WorkerConfig } from '../../rules/worker/defaults.ts';
import type { Host } from '../host.ts';
import { Probe } from '../probe.ts';
import { type Reading, Scan } from './scan.ts';
import type { FeatureSource } from './source.ts';

/** Keeps one source's latest reading. A source that hangs holds up no other. */
export class SourceTracker {
  readonly source: FeatureSource;
  readonly #newScan: (config: WorkerConfig) => Scan;
  readonly #onRead: () => void;
  readonly #probe = new Probe(() => this.#look());
  #wanted = DEFAULT_CONFIG;
  #requests = 0;
  #served = 0;
  #last: { reading: Reading; config: WorkerConfig } | undefined;
  #whileStuck: Reading | undefined;

  constructor(source: FeatureSource, host: Host, nodeName: string | undefined, onRead: () => void) {
    this.source = source;
    this.#newScan = (config) => new Scan(host, config, nodeName);
    this.#onRead = onRead;
  }

  get stuck(): boolean {
    return this.#probe.stuck;
  }

  /** The configuration that the reading was taken under. */
  get config(): WorkerConfig | undefined {
    return this.#last?.config;
  }

  /** Undefined before the first. Keeps its identity while the source finds the same. */
  get reading(): Reading | undefined {
    if (!this.stuck) return this.#last?.reading;
    if (!this.#whileStuck) {
      const scan = this.#newScan(this.#wanted);
      scan.fail(`${this.source.name}.`, this.#probe.trouble ?? '');
      this.#whileStuck = scan.finish(this.source.name);
    }
    return this.#whileStuck;
  }

  /** Has the source read from the start: a read that is under way may have missed what prompts this one. */
  async refresh(config: WorkerConfig): Promise<void> {
    this.#wanted = config;
    this.#requests++;
    // Whoever waits for the stuck read will run this one too.
    if (this.stuck) return;
    while (this.#served < this.#requests) {
      await this.#probe.run();
      this.#onRead();
    }
  }

  async #look(): Promise<void> {
    const [request, config] = [this.#requests, this.#wanted];
    const { name } = this.source;
    const scan = this.#newScan(config);
    try {
      await this.source.discover(scan);
    } catch (error) {
      scan.fail(`${name}.`, (error as Error).message);
    }
    const reading = scan.finish(name);
    const earlier = this.#last?.reading;
    this.#last = { reading: earlier && isDeepStrictEqual(reading, earlier) ? earlier : reading, config };
    this.#served = request;
  }
}
