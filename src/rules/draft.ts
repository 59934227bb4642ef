import type { Taint } from '../api/nfd/rules.ts';
import { qualifyAll } from './entries.ts';
import type { OutputKind } from './facts.ts';

/** Who asked for an entry: an object and, if it has rules, one of them. */
export interface Origin {
  readonly source: string;
  readonly rule?: string;
}

export interface Wish {
  readonly key: string;
  readonly value: string;
  readonly origin: Origin;
  readonly taint?: Taint;
}

/** What NodeFeatures and rules ask for, before any check. A later wish replaces an earlier one. */
export class Draft {
  readonly wishes: Readonly<Record<OutputKind, Map<string, Wish>>> = {
    labels: new Map(),
    annotations: new Map(),
    taints: new Map(),
    extendedResources: new Map(),
  };

  readonly unknown: Readonly<Record<OutputKind, Set<string>>> = {
    labels: new Set(),
    annotations: new Set(),
    taints: new Set(),
    extendedResources: new Set(),
  };

  add(kind: OutputKind, entries: Iterable<readonly [string, string]>, origin: Origin, decided = true): void {
    for (const [key, value] of qualifyAll(entries)) this.#put(kind, key, { key, value, origin }, decided);
  }

  addTaints(taints: readonly Taint[], origin: Origin, decided: boolean): void {
    for (const taint of taints) {
      const { key, value = '', effect } = taint;
      // A Node may have one taint of each key and effect.
      this.#put('taints', `${key}:${effect}`, { key, value, origin, taint }, decided);
    }
  }

  #put(kind: OutputKind, id: string, wish: Wish, decided: boolean): void {
    const wishes = this.wishes[kind];
    if (decided) {
      wishes.set(id, wish);
    } else if (wishes.get(id)?.value !== wish.value) {
      // Either value may be right, so the Node keeps the one that it has.
      wishes.delete(id);
      this.unknown[kind].add(wish.key);
    }
  }
}
