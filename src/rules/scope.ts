import type { NodeFacts } from './facts.ts';
import type { Attributes } from './features.ts';
import type { KeyStart } from './key-starts.ts';
import { own } from './text.ts';

export type KnownFeatures = Pick<
  NodeFacts,
  'features' | 'unknownFeatures' | 'partialFeatures' | 'unknownElements'
>;

export const BACKREFERENCES = 'rule.matched';

/** One feature. Most have one of these forms, and an absent one has none. */
export interface Feature {
  readonly flags?: ReadonlySet<string>;
  readonly attributes?: Attributes;
  readonly instances?: readonly Attributes[];
}

/** What a rule sees: the node's features, and what the rules before it have yielded. */
export class Scope {
  readonly #facts: KnownFeatures;
  #matched: Record<string, string> | undefined;
  // What undecided rules may have added to the backreferences, or changed in them.
  readonly #doubtedNames = new Set<string>();
  readonly #doubtedPrefixes = new Set<string>();
  readonly #sureNames: Set<string>;

  constructor(facts: KnownFeatures) {
    this.#facts = facts;
    this.#sureNames = new Set(Object.keys(own(facts.features.attributes, BACKREFERENCES) ?? {}));
  }

  feature(name: string): Feature {
    const { flags, attributes, instances } = this.#facts.features;
    return {
      flags: own(flags, name),
      attributes: (name === BACKREFERENCES ? this.#matched : undefined) ?? own(attributes, name),
      instances: own(instances, name),
    };
  }

  featureNames(): string[] {
    const { flags, attributes, instances } = this.#facts.features;
    return Object.keys({ ...flags, ...attributes, ...instances });
  }

  isUnread(feature: string): boolean {
    return this.#facts.unknownFeatures.some((prefix) => feature.startsWith(prefix));
  }

  /** Whether it may have more elements or instances than were found, under any name. */
  isPartial(feature: string): boolean {
    return this.#facts.partialFeatures?.includes(feature) ?? false;
  }

  /** Whether an element that was not found may exist all the same. */
  mayExist(feature: string, element: string): boolean {
    if (own(this.#facts.unknownElements, feature)?.has(element)) return true;
    // An instance that was found is otherwise whole.
    if (this.isPartial(feature)) return !own(this.#facts.features.instances, feature);
    if (feature !== BACKREFERENCES) return false;
    if (this.#doubtedNames.has(element)) return true;
    for (const prefix of this.#doubtedPrefixes) if (element.startsWith(prefix)) return true;
    return false;
  }

  /** Whether an element that was found may have another value. */
  mayDiffer(feature: string, element: string): boolean {
    return feature === BACKREFERENCES && this.#doubtedNames.has(element);
  }

  /** The names of elements that may exist, as far as they can be listed. */
  unknownNames(feature: string): ReadonlySet<string> {
    return feature === BACKREFERENCES
      ? this.#doubtedNames
      : (own(this.#facts.unknownElements, feature) ?? new Set());
  }

  /** Whether elements may exist that `unknownNames` cannot list. */
  isOpen(feature: string): boolean {
    return this.isPartial(feature) || (feature === BACKREFERENCES && this.#doubtedPrefixes.size > 0);
  }

  /** As in NFD, the feature of backreferences exists once a rule has run, even one that yields nothing. */
  record(entries: Iterable<readonly [string, string]>): void {
    const matched = this.#backreferences();
    for (const [name, value] of entries) {
      matched[name] = value;
      this.#doubtedNames.delete(name);
      this.#sureNames.add(name);
    }
  }

  doubt(entries: Iterable<readonly [string, string]>): void {
    const matched = this.#backreferences();
    for (const [name, value] of entries) if (matched[name] !== value) this.#doubtedNames.add(name);
  }

  /** A template may have added the `possible` names and changed the `contested`. Returns the comparisons made. */
  doubtStarts(possible: readonly KeyStart[], contested: readonly KeyStart[]): number {
    for (const { text, whole } of possible) {
      if (!whole) this.#doubtedPrefixes.add(text);
      else if (!(text in this.#backreferences())) this.#doubtedNames.add(text);
    }
    const comparisons = contested.length * this.#sureNames.size;
    for (const name of comparisons > 0 ? this.#sureNames : []) {
      if (!contested.some(({ text, whole }) => (whole ? name === text : name.startsWith(text)))) continue;
      this.#doubtedNames.add(name);
      this.#sureNames.delete(name);
    }
    return comparisons;
  }

  #backreferences(): Record<string, string> {
    return (this.#matched ??= Object.assign(
      Object.create(null) as Record<string, string>,
      own(this.#facts.features.attributes, BACKREFERENCES),
    ));
  }
}
