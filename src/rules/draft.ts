import type { Rule, Taint } from '../api/nfd/rules.ts';
import { qualify, qualifyAll } from './entries.ts';
import type { Execution } from './execute.ts';
import type { OutputKind } from './facts.ts';
import type { KeyStart } from './key-starts.ts';
import { type Budget, STEPS_PER_COMPARISON } from './limits.ts';
import { isUnknown, keyPrefixes } from './unknown-keys.ts';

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
  /** Another value may be the right one, so this one is only for a Node that has none. */
  held?: boolean;
}

type Pairs = Iterable<readonly [string, string]>;

/** A Node may have one taint of each key and effect. */
export const taintId = ({ key, effect }: { key?: string; effect?: string }): string => `${key}:${effect}`;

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

  readonly #identify: (entries: Pairs) => Pairs;
  /** The labels that are not held yet, so that a run of undecided templates does not visit all of them each time. */
  readonly #sureLabels = new Set<Wish>();

  /** `identify` gives the names under which wishes replace one another. */
  constructor(identify: (entries: Pairs) => Pairs = qualifyAll) {
    this.#identify = identify;
  }

  add(kind: OutputKind, entries: Pairs, origin: Origin, decided = true): void {
    for (const [id, value] of this.#identify(entries)) {
      this.#put(kind, id, { key: qualify(id), value, origin }, decided);
    }
  }

  addRule(source: string, rule: Rule, execution: Execution, budget: Budget): void {
    const { outcome, labels, guessedLabels, possibleLabels, contestedLabels } = execution;
    if (outcome === 'unmatched' || outcome === 'failed') return;
    const origin = { source, rule: rule.name };
    const decided = outcome === 'matched';
    for (const prefix of possibleLabels.flatMap(keyPrefixes)) this.unknown.labels.add(prefix);
    budget.spent(STEPS_PER_COMPARISON * contestedLabels.length * this.#sureLabels.size);
    this.#contest(contestedLabels);
    this.addHeldLabels(guessedLabels, origin);
    this.add('labels', labels, origin, decided);
    this.add('annotations', Object.entries(rule.annotations ?? {}), origin, decided);
    this.add('extendedResources', Object.entries(rule.extendedResources ?? {}), origin, decided);
    for (const taint of rule.taints ?? []) {
      this.#put(
        'taints',
        taintId(taint),
        { key: taint.key, value: taint.value ?? '', origin, taint },
        decided,
      );
    }
  }

  addHeldLabels(entries: Pairs, origin: Origin): void {
    for (const [id, value] of this.#identify(entries)) {
      this.wishes.labels.set(id, { key: qualify(id), value, origin, held: true });
      this.unknown.labels.add(qualify(id));
    }
  }

  #contest(starts: readonly KeyStart[]): void {
    if (starts.length === 0) return;
    const keys = new Set(starts.filter(({ whole }) => whole).map(({ text }) => qualify(text)));
    const prefixes = starts.filter(({ whole }) => !whole).flatMap(keyPrefixes);
    for (const wish of this.#sureLabels) {
      if (!keys.has(wish.key) && !isUnknown(wish.key, prefixes)) continue;
      wish.held = true;
      this.#sureLabels.delete(wish);
    }
  }

  #put(kind: OutputKind, id: string, wish: Wish, decided: boolean): void {
    const earlier = this.wishes[kind].get(id);
    if (decided) {
      this.wishes[kind].set(id, wish);
      if (earlier) this.#sureLabels.delete(earlier);
      if (kind === 'labels') this.#sureLabels.add(wish);
    } else if (earlier?.value !== wish.value) {
      if (earlier) earlier.held = true;
      this.unknown[kind].add(wish.key);
    }
  }
}
