import { isDeepStrictEqual } from 'node:util';
import type { Rule } from '../../api/nfd/rules.ts';
import { parseWorkerConfig } from '../../rules/worker/config.ts';
import { BUILT_IN_RULES, checkCustomRules, parseCustomRules } from '../../rules/worker/custom.ts';
import { DEFAULT_CONFIG, type WorkerConfig } from '../../rules/worker/defaults.ts';
import { MAX_DOCUMENT_BYTES } from '../../rules/worker/document.ts';
import type { Problem } from '../findings.ts';
import type { Host } from '../host.ts';
import { DropIns, NFD_DIRECTORY, readUserText } from './user-files.ts';

const CONFIG_FILE = `${NFD_DIRECTORY}/nfd-worker.conf`;
const MAX_IGNORED_NAMED = 20;
const MAX_FAULTS_PER_FILE = 5;

/** The text of the worker's files, where it comes from the cluster or the command line. */
export interface WorkerTexts {
  /** Takes the place of the host's nfd-worker.conf. */
  workerConfig?: string;
  /** Runs like one more file of custom.d, before the host's own. */
  customRules?: string;
}

export interface Settings {
  /** Undefined if it cannot be read or parsed. Keeps its identity while it says the same. */
  config: WorkerConfig | undefined;
  /** Every custom rule, in the order that they run. */
  rules: readonly Rule[];
  /** There are rules that have never been read, so any label on the Node may be theirs. */
  lacksRules: boolean;
  problems: readonly Problem[];
}

interface RuleFile {
  rules: readonly Rule[];
  remarks: readonly string[];
}

/** Puts together the worker's configuration and custom rules, from given texts and the host's files. */
export class SettingsReader {
  readonly #host: Host;
  readonly #ruleFiles = new DropIns<RuleFile>(`${NFD_DIRECTORY}/custom.d`, MAX_DOCUMENT_BYTES, 1);
  readonly #configs = new Recent((text) => {
    const { config, ignored } = parseWorkerConfig(text);
    return { config, remarks: remarksOn(config.custom, ignored) };
  });
  readonly #rules = new Recent((text): RuleFile => {
    const { rules, ignored } = parseCustomRules(text);
    return { rules, remarks: remarksOn(rules, ignored) };
  });
  #last: Settings | undefined;

  constructor(host: Host) {
    this.#host = host;
  }

  /** Never rejects, and gives the same object for as long as nothing changes. */
  async read({ workerConfig, customRules }: WorkerTexts): Promise<Settings> {
    const problems: Problem[] = [];
    const config = await this.#readConfig(workerConfig, (message) =>
      problems.push({ source: 'worker', message }),
    );

    const rules = [...BUILT_IN_RULES, ...(config?.custom ?? [])];
    let lacksRules = false;
    const fail = (message: string, mayHoldAnything: boolean): void => {
      problems.push({ source: 'custom', message });
      lacksRules ||= mayHoldAnything;
    };
    const add = (name: string, file: RuleFile): void => {
      rules.push(...file.rules);
      for (const remark of file.remarks) problems.push({ source: 'custom', message: `${name}: ${remark}` });
    };
    if (config?.labelSources.includes('custom')) {
      try {
        if (customRules) add('the custom rules', this.#rules.parse(customRules));
      } catch (error) {
        fail(`the custom rules: ${(error as Error).message}`, true);
      }
      try {
        for (const file of await this.#ruleFiles.read(this.#host, (text) => this.#rules.parse(text))) {
          if (file.failure) fail(file.failure, file.mayHoldAnything);
          if (file.content) add(file.path, file.content);
        }
      } catch (error) {
        fail((error as Error).message, true);
      }
    }
    this.#configs.forgetUnused();
    this.#rules.forgetUnused();

    const settings = { config, rules, lacksRules, problems };
    if (!this.#last || !isDeepStrictEqual(settings, this.#last)) this.#last = settings;
    return this.#last;
  }

  async #readConfig(
    given: string | undefined,
    report: (message: string) => void,
  ): Promise<WorkerConfig | undefined> {
    const name = given === undefined ? CONFIG_FILE : 'the worker configuration';
    try {
      const text = given ?? (await readUserText(this.#host, CONFIG_FILE, MAX_DOCUMENT_BYTES));
      const { config, remarks } = text ? this.#configs.parse(text) : { config: DEFAULT_CONFIG, remarks: [] };
      for (const remark of remarks) report(`${name}: ${remark}`);
      return isDeepStrictEqual(config, this.#last?.config) ? this.#last?.config : config;
    } catch (error) {
      const { message } = error as Error;
      report(message.includes(name) ? message : `${name}: ${message}`);
      return undefined;
    }
  }
}

/** What an admin should know of a file that is in force. */
function remarksOn(rules: readonly Rule[], ignored: readonly string[]): string[] {
  const more = ignored.length > MAX_IGNORED_NAMED ? ` and ${ignored.length - MAX_IGNORED_NAMED} more` : '';
  return [
    ...(ignored.length > 0 ? [`ignoring ${ignored.slice(0, MAX_IGNORED_NAMED).join(', ')}${more}`] : []),
    ...checkCustomRules(rules).slice(0, MAX_FAULTS_PER_FILE),
  ];
}

/** Parses a text once for as long as it keeps coming back. */
class Recent<T> {
  readonly #parse: (text: string) => T;
  #earlier = new Map<string, T>();
  #used = new Map<string, T>();

  constructor(parse: (text: string) => T) {
    this.#parse = parse;
  }

  parse(text: string): T {
    const parsed = this.#earlier.get(text) ?? this.#parse(text);
    this.#used.set(text, parsed);
    return parsed;
  }

  forgetUnused(): void {
    this.#earlier = this.#used;
    this.#used = new Map();
  }
}
