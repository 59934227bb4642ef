import type { Attributes, Features } from '../../rules/features.ts';
import type { WorkerConfig } from '../../rules/worker/defaults.ts';
import type { Problem } from '../findings.ts';
import type { Host } from '../host.ts';

/** Gives undefined for a feature that the machine lacks, and throws for one that cannot be read. */
export type Read<T> = () => T | undefined | Promise<T | undefined>;

/** What one source found in one look. */
export interface Reading {
  features: Features;
  /** Prefixes of the names of the features that could not be read. */
  unknownFeatures: readonly string[];
  /** The features of which some part could not be read. */
  partialFeatures: readonly string[];
  /** Elements that may or may not be there, each as `true`. */
  untold: Features;
  problems: readonly Problem[];
}

interface Draft {
  flags: Record<string, ReadonlySet<string>>;
  attributes: Record<string, Attributes>;
  instances: Record<string, readonly Attributes[]>;
}

type ByCause = ReadonlyMap<string, ReadonlySet<string>>;

const MAX_GAPS_NAMED = 10;

const blank = (): Draft => ({ flags: {}, attributes: {}, instances: {} });

/** One look at one source. A feature that cannot be read becomes unknown, and the others carry on. */
export class Scan {
  readonly host: Host;
  readonly config: WorkerConfig;
  readonly nodeName: string | undefined;
  readonly #features = blank();
  readonly #untold = blank();
  /** By cause, the features that it made unknown. */
  readonly #failures = new Map<string, Set<string>>();
  /** By cause, the features that it left incomplete. */
  readonly #gaps = new Map<string, Set<string>>();
  readonly #notes: string[] = [];

  constructor(host: Host, config: WorkerConfig, nodeName: string | undefined) {
    this.host = host;
    this.config = config;
    this.nodeName = nodeName;
  }

  async flags(feature: string, read: Read<Iterable<string>>): Promise<void> {
    const names = await this.#attempt(feature, read);
    if (names) this.#features.flags[feature] = new Set(names);
  }

  async attributes(feature: string, read: Read<Attributes>): Promise<void> {
    const attributes = await this.#attempt(feature, read);
    if (attributes) this.#features.attributes[feature] = attributes;
  }

  async instances(feature: string, read: Read<readonly Attributes[]>): Promise<void> {
    const instances = await this.#attempt(feature, read);
    if (instances) this.#features.instances[feature] = instances;
  }

  cannotTell(feature: string, kind: 'flags' | 'attributes', elements: readonly string[]): void {
    if (elements.length === 0) return;
    if (kind === 'flags') this.#untold.flags[feature] = new Set(elements);
    else {
      const added = Object.fromEntries(elements.map((name) => [name, 'true']));
      this.#untold.attributes[feature] = { ...this.#untold.attributes[feature], ...added };
    }
  }

  /** Reads one instance of a feature, or one attribute. If that fails, the rest of the feature still counts. */
  async part<T>(feature: string, read: Read<T>, attribute?: string): Promise<T | undefined> {
    try {
      return await read();
    } catch (error) {
      this.failInPart(feature, (error as Error).message);
      if (attribute) this.cannotTell(feature, 'attributes', [attribute]);
      return undefined;
    }
  }

  /** Reads attributes, each apart. Leaves out those that are absent or fail. */
  async parts(
    feature: string,
    names: readonly string[],
    read: (name: string) => Promise<string | undefined>,
  ): Promise<Attributes> {
    const found: Record<string, string> = {};
    for (const name of names) {
      const value = await this.part(feature, () => read(name), name);
      if (value !== undefined) found[name] = value;
    }
    return found;
  }

  failInPart(feature: string, cause: string): void {
    this.#gaps.set(cause, (this.#gaps.get(cause) ?? new Set<string>()).add(feature));
  }

  /** `feature` may be a prefix, such as `cpu.`. */
  fail(feature: string, cause: string): void {
    this.#failures.set(cause, (this.#failures.get(cause) ?? new Set<string>()).add(feature));
  }

  /** Reports a problem that makes no feature unknown. */
  note(message: string): void {
    this.#notes.push(message);
  }

  finish(source: string): Reading {
    const messages = [
      ...describe(this.#failures, 'unknown'),
      // A driver that refuses one device's attribute may refuse hundreds.
      ...describe(this.#gaps, 'incomplete').slice(0, MAX_GAPS_NAMED),
      ...this.#notes,
    ];
    return {
      features: this.#features,
      unknownFeatures: featuresOf(this.#failures),
      partialFeatures: featuresOf(this.#gaps),
      untold: this.#untold,
      problems: messages.map((message) => ({ source, message })),
    };
  }

  async #attempt<T>(feature: string, read: Read<T>): Promise<T | undefined> {
    try {
      return await read();
    } catch (error) {
      this.fail(feature, (error as Error).message);
      return undefined;
    }
  }
}

function featuresOf(byCause: ByCause): string[] {
  return [...new Set([...byCause.values()].flatMap((features) => [...features]))];
}

function describe(byCause: ByCause, state: string): string[] {
  return [...byCause].map(([cause, features]) => {
    const names = [...features].map((name) => name.replace(/\.$/, '.*'));
    return `${cause}, which leaves ${names.join(', ')} ${state}`;
  });
}
