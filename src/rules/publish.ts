import type { Publishing } from '../api/berth/node-policy.ts';
import { type Draft, type Origin, taintId, type Wish } from './draft.ts';
import {
  byKind,
  canonicalResource,
  fewestPrefixes,
  inFeatureDomain,
  keyFault,
  malformedReference,
  NOUNS,
  parseReference,
  qualify,
  taintFault,
  valueFault,
} from './entries.ts';
import type { Entries, NodeOutput, OutputKind } from './facts.ts';
import { isDenied, isUnlisted, whiteListFault } from './filters.ts';
import type { RuleProblem } from './problems.ts';
import type { Scope } from './scope.ts';
import { byteLength } from './template/text.ts';
import { byText, own, quote, shorten } from './text.ts';
import { isUnknown } from './unknown-keys.ts';

// Every key is listed again in a tracking annotation, and a Node's annotations may take 256 KiB in all.
const MAX_KIBIBYTES: Readonly<Record<OutputKind, number>> = {
  labels: 96,
  annotations: 32,
  taints: 8,
  extendedResources: 8,
};

export interface Permissions {
  readonly publishing: Publishing;
  /** The taints allowed outside the feature domain. Undefined allows all. */
  readonly taintKeys?: readonly string[];
}

/** Turns wishes into what the settings allow and the API server accepts. */
export class Publisher {
  readonly problems: RuleProblem[] = [];
  readonly #draft: Draft;
  readonly #scope: Scope;
  readonly #settings: Publishing;
  readonly #taintKeys: readonly string[] | undefined;

  constructor(draft: Draft, scope: Scope, { publishing, taintKeys }: Permissions) {
    this.#draft = draft;
    this.#scope = scope;
    this.#settings = publishing;
    this.#taintKeys = taintKeys;
  }

  publish(): NodeOutput {
    const { disableLabels, disableAnnotations, disableExtendedResources } = this.#settings;
    const { labels, resources } = this.#moveResourceLabels(this.#labels());
    const wishes = {
      labels: disableLabels ? [] : this.#fit('labels', labels),
      annotations: disableAnnotations ? [] : this.#fit('annotations', this.#valid('annotations')),
      taints: this.#fit('taints', this.#taints()),
      extendedResources: disableExtendedResources
        ? []
        : this.#fit('extendedResources', this.#resources(resources)),
    };
    const entries = (kind: OutputKind): Entries =>
      Object.fromEntries(
        wishes[kind].sort((a, b) => byText(a.key, b.key)).map(({ key, value }) => [key, value]),
      );
    return {
      labels: entries('labels'),
      annotations: entries('annotations'),
      taints: wishes.taints.flatMap(({ taint }) => taint ?? []),
      extendedResources: entries('extendedResources'),
      held: byKind((kind) =>
        wishes[kind].filter(({ held }) => held).map(({ key, taint }) => (taint ? taintId(taint) : key)),
      ),
      unknown: byKind((kind) => fewestPrefixes(this.#draft.unknown[kind])),
    };
  }

  #labels(): Wish[] {
    const fault = whiteListFault(this.#settings);
    if (fault) {
      this.problems.push({ source: 'labelWhiteList', message: `${fault}; labels are left as they are` });
      this.#draft.unknown.labels.add('');
      return [];
    }
    return this.#valid('labels')
      .filter(({ key }) => !isUnlisted(key, this.#settings))
      .filter((wish) =>
        this.#keep('labels', wish, isDenied(wish.key, this.#settings) ? 'denyLabelNs denies it' : undefined),
      );
  }

  #moveResourceLabels(all: readonly Wish[]): { labels: Wish[]; resources: Wish[] } {
    const keys = new Set(this.#settings.resourceLabels?.map(qualify));
    const { unknown } = this.#draft;
    for (const key of keys) {
      const filtered = isDenied(key, this.#settings) || isUnlisted(key, this.#settings);
      if (!filtered && isUnknown(key, [...unknown.labels])) unknown.extendedResources.add(key);
    }
    const resources = all.filter((wish) => keys.has(wish.key) && this.#check('extendedResources', wish));
    return { labels: all.filter((wish) => !resources.includes(wish)), resources };
  }

  #resources(fromLabels: readonly Wish[]): Wish[] {
    const byKey = new Map(
      [...fromLabels, ...this.#valid('extendedResources')].map((wish) => [wish.key, wish]),
    );
    return [...byKey.values()].map((wish) => ({ ...wish, value: canonicalResource(wish.value) }));
  }

  #taints(): Wish[] {
    return [...this.#draft.wishes.taints.values()].filter(
      (wish) =>
        wish.taint && this.#keep('taints', wish, taintFault(wish.taint) ?? this.#taintRefusal(wish.key)),
    );
  }

  #taintRefusal(key: string): string | undefined {
    if (!this.#settings.enableTaints) return 'enableTaints is off';
    if (inFeatureDomain(key) || (this.#taintKeys?.includes(key) ?? true)) return undefined;
    return "outside feature.node.kubernetes.io, agents may set only the taints that the chart's features.taintKeys lists";
  }

  #valid(kind: Exclude<OutputKind, 'taints'>): Wish[] {
    return [...this.#draft.wishes[kind].values()]
      .flatMap((wish) =>
        kind !== 'annotations' && wish.value.startsWith('@') ? this.#resolve(kind, wish) : wish,
      )
      .filter((wish) => this.#check(kind, wish));
  }

  #resolve(kind: OutputKind, wish: Wish): Wish[] {
    const reference = parseReference(wish.value);
    if (!reference) {
      this.#keep(kind, wish, malformedReference(wish.value));
      return [];
    }
    const { feature, element } = reference;
    const scope = this.#scope;
    const value = own(scope.feature(feature).attributes, element);
    const doubted =
      value === undefined ? scope.mayExist(feature, element) : scope.mayDiffer(feature, element);
    if (doubted || scope.isUnread(feature)) this.#draft.unknown[kind].add(wish.key);
    else if (value !== undefined) return [{ ...wish, value }];
    else this.#keep(kind, wish, `the node has no attribute ${quote(element)} in ${shorten(feature)}`);
    return [];
  }

  /** Where there is too much, those who ask for least are served first. */
  #fit(kind: OutputKind, wishes: readonly Wish[]): Wish[] {
    const sized = wishes.map((wish) => ({ wish, size: wish.key.length + byteLength(wish.value) }));
    const asked = new Map<Origin, number>();
    for (const { wish, size } of sized) asked.set(wish.origin, (asked.get(wish.origin) ?? 0) + size);
    sized.sort((a, b) => (asked.get(a.wish.origin) ?? 0) - (asked.get(b.wish.origin) ?? 0));
    let room = MAX_KIBIBYTES[kind] * 1024;
    const excess = new Set(sized.filter(({ size }) => (room -= size) < 0).map(({ wish }) => wish));
    const fault = `the node's ${NOUNS[kind]}s pass the limit of ${MAX_KIBIBYTES[kind]} KiB`;
    return wishes.filter((wish) => this.#keep(kind, wish, excess.has(wish) ? fault : undefined));
  }

  #check(kind: OutputKind, wish: Wish): boolean {
    return this.#keep(kind, wish, keyFault(kind, wish.key) ?? valueFault(kind, wish.key, wish.value));
  }

  /** Reports the fault, if there is one. */
  #keep(kind: OutputKind, { key, origin: { source, rule } }: Wish, fault: string | undefined): boolean {
    if (fault === undefined) return true;
    const place = rule === undefined ? '' : `rule ${quote(rule)}: `;
    this.problems.push({ source, message: `${place}the ${NOUNS[kind]} ${quote(key)} is dropped: ${fault}` });
    return false;
  }
}
