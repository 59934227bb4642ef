import type { WatchCache } from '../../kube/cache.ts';
import { subjectOf } from '../../kube/objects.ts';
import type { KubeObject } from '../../kube/types.ts';
import type { Compiled, WantedPolicies } from '../policies/wanted.ts';

/** Keeps a NodePolicy for each object of the caches that it follows. */
export class Orders {
  readonly #policies: WantedPolicies;
  readonly #compilers: (() => void)[] = [];
  #whole = false;

  constructor(policies: WantedPolicies) {
    this.#policies = policies;
  }

  /** Returns what compiles an object again, for when something else that it depends on has changed. */
  follow<T extends KubeObject>(
    cache: WatchCache<T>,
    compile: (object: T) => Compiled | undefined,
  ): (object: T) => void {
    const update = (object: T): void => {
      if (this.#whole) this.#policies.set('devices', object, compile(object));
    };
    cache.onChange((change) => {
      if (change.after) update(change.after);
      else this.#policies.set('devices', subjectOf(change), undefined);
    });
    this.#compilers.push(() => cache.list().forEach(update));
    return update;
  }

  /** For when every cache is whole. Nothing is compiled before, and only the first call does anything. */
  begin(): void {
    if (this.#whole) return;
    this.#whole = true;
    for (const compileAll of this.#compilers) compileAll();
  }
}
