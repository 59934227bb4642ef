import type { Workload } from '../../api/kueue/kinds.ts';
import type { Progress } from '../../jobs/progress.ts';
import type { KubeObject } from '../../kube/types.ts';

/**
 * Answers from memory for the Workloads of one job kind. It gives undefined for a Workload that is not its own,
 * and while it cannot tell: no quota is freed on that.
 */
export type ProgressSource = (workload: Workload) => Progress | undefined;

/** Job controllers never write a Workload's status. They say how their jobs are doing, and one writer follows that. */
export class Owners {
  readonly #sources = new Set<ProgressSource>();
  /** To be called with a Workload's `namespace/name` whenever its owner's progress may have changed. */
  changed: (workload: string) => void = () => {};
  /** To be called once a Workload has been created for a job of this kind. */
  queued: (kind: string, job: KubeObject, workload: Workload) => void = () => {};

  add(source: ProgressSource, until: AbortSignal): void {
    this.#sources.add(source);
    until.addEventListener('abort', () => this.#sources.delete(source));
  }

  progressOf(workload: Workload): Progress | undefined {
    for (const source of this.#sources) {
      const progress = source(workload);
      if (progress) return progress;
    }
    return undefined;
  }
}
