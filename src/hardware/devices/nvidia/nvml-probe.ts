import { within } from '../../within.ts';
import { NvmlProcess } from './nvml-process.ts';
import type { NvmlReport } from './nvml-report.ts';

const OVERDUE_MS = 10_000;

export type ProbeResult = { report: NvmlReport; startedAt: number } | { failure: string };

export interface ProbeLimits {
  /** A result that takes longer is kept for the next call of `ask`. */
  patienceMs: number;
  /** A process that takes longer is killed. */
  deadlineMs: number;
}

/**
 * Asks NVML for a report, from a process that lives only that long: while one holds the GPUs open, they
 * cannot be reset nor their driver unloaded. At most one exists at a time, however long it is stuck.
 */
export class NvmlProbe {
  readonly #limits: ProbeLimits;
  #child: NvmlProcess<NvmlReport> | undefined;
  #uncollected: ProbeResult | undefined;
  #awaitedSince: number | undefined;
  #lateResults = 0;

  constructor(limits: ProbeLimits) {
    this.#limits = limits;
  }

  /** Grows when a result arrives after its caller stopped waiting. */
  get lateResults(): number {
    return this.#lateResults;
  }

  /** Says so while an outstanding answer is overdue. */
  get delay(): string | undefined {
    const overdue = performance.now() - (this.#awaitedSince ?? Infinity) > OVERDUE_MS;
    return overdue ? `it has not answered for over ${OVERDUE_MS / 1000} s` : undefined;
  }

  /** Undefined while the answer is outstanding. */
  async ask(library: string, addresses: readonly string[]): Promise<ProbeResult | undefined> {
    if (!this.#child && !this.#uncollected) await this.#run(library, addresses);
    const result = this.#uncollected;
    this.#uncollected = undefined;
    return result;
  }

  close(): void {
    this.#child?.kill();
  }

  async #run(library: string, addresses: readonly string[]): Promise<void> {
    const { patienceMs, deadlineMs } = this.#limits;
    const startedAt = performance.now();
    let report: NvmlReport | undefined;
    const child = new NvmlProcess<NvmlReport>(
      ['report', library, ...addresses],
      (answer) => (report = answer),
    );
    this.#child = child;
    this.#awaitedSince = startedAt;
    void child.ended.then(() => (this.#child = undefined));

    const hung = `it did not answer within ${deadlineMs / 1000} s`;
    const outcome = within(deadlineMs, child.ended, hung).then((failure = 'it gave no answer') => {
      child.kill();
      this.#awaitedSince = undefined;
      this.#uncollected = report ? { report, startedAt } : { failure };
      return true;
    });
    if (!(await within(patienceMs, outcome, false))) void outcome.then(() => this.#lateResults++);
  }
}
