import type { WatchCache } from '../kube/cache.ts';
import { outlineOf } from '../kube/objects.ts';
import { MODULES } from '../modules/index.ts';
import type { Module } from '../modules/module.ts';
import { empowered, isRival, type Workload, WORKLOAD_KINDS } from '../modules/rivals.ts';
import type { Enqueue, Runner } from './runner.ts';

const BY_MODULE = 'module';
// No event says that a workload has been given its rights.
const RIGHTS_RECHECK_MS = 30_000;

/** Notices the tools that modules replace, whether they were there first or come with some later chart. */
export class Rivals {
  readonly #runner: Runner;
  readonly #review: Enqueue;
  readonly #caches: WatchCache<Workload>[];

  /** `review` is given the name of a module whose rivals may have changed. */
  constructor(runner: Runner, review: Enqueue) {
    this.#runner = runner;
    this.#review = review;
    this.#caches = WORKLOAD_KINDS.map((kind) =>
      runner.watch(kind, {
        trim: (workload) => (modulesOf(workload).length > 0 ? workload : outlineOf(workload)),
        indexes: { [BY_MODULE]: modulesOf },
      }),
    );
    for (const cache of this.#caches) {
      cache.onChange(({ before = {}, after = {} }) =>
        [before, after].flatMap(modulesOf).forEach((name) => review(name)),
      );
    }
  }

  async of(module: Module): Promise<Workload[]> {
    const lookalikes = this.#caches.flatMap((cache) => cache.byIndex(BY_MODULE, module.name));
    if (lookalikes.length > 0) this.#review(module.name, RIGHTS_RECHECK_MS);
    return empowered(this.#runner.client, module, lookalikes);
  }
}

function modulesOf(workload: Workload): string[] {
  return MODULES.filter((module) => isRival(module, workload)).map(({ name }) => name);
}
