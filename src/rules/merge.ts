import type { ThirdPartyFeatures } from '../api/berth/node-policy.ts';
import type { Entries, NodeFacts } from './facts.ts';
import type { Attributes, Features } from './features.ts';
import { byText } from './text.ts';

/** The node's own facts, or one NodeFeature. */
export interface Contribution {
  readonly source: string;
  readonly thirdParty: boolean;
  readonly features: Features;
  readonly labels: Entries;
  readonly heldLabels?: Entries;
}

/** In NFD's order of merging: its own namespace first, then by name, then by namespace. Later ones win. */
export function contributions(
  nodeName: string,
  facts: NodeFacts,
  thirdParties: readonly ThirdPartyFeatures[],
): Contribution[] {
  const { features, labels, heldLabels } = facts;
  return [
    {
      first: true,
      name: nodeName,
      namespace: '',
      source: 'features',
      thirdParty: false,
      features,
      labels,
      heldLabels,
    },
    ...thirdParties.map(({ first, name, namespace, ...spec }) => ({
      first,
      name,
      namespace,
      source: `NodeFeature ${namespace}/${name}`,
      thirdParty: true,
      features: fromSpec(spec.features),
      labels: spec.labels ?? {},
    })),
  ].sort(
    (a, b) => Number(b.first) - Number(a.first) || byText(a.name, b.name) || byText(a.namespace, b.namespace),
  );
}

/** Merges element by element: flags unite, later attributes win and instances are appended. */
export function mergeElements(parts: readonly Features[]): Features {
  return {
    flags: combine(
      parts.map(({ flags }) => flags),
      (sets) => new Set(sets.flatMap((set) => [...set])),
    ),
    attributes: combine(
      parts.map(({ attributes }) => attributes),
      (maps): Attributes => Object.fromEntries(maps.flatMap((map) => Object.entries(map))),
    ),
    instances: combine(
      parts.map(({ instances }) => instances),
      (lists) => lists.flat(),
    ),
  };
}

function combine<T>(
  records: readonly Readonly<Record<string, T>>[],
  join: (all: T[]) => T,
): Record<string, T> {
  const byName = new Map<string, [T, ...T[]]>();
  for (const [name, value] of records.flatMap((record) => Object.entries(record))) {
    if (!byName.get(name)?.push(value)) byName.set(name, [value]);
  }
  return Object.fromEntries([...byName].map(([name, all]) => [name, all.length > 1 ? join(all) : all[0]]));
}

function fromSpec({ flags, attributes, instances }: ThirdPartyFeatures['features'] = {}): Features {
  return {
    flags: mapElements(flags, (elements) => new Set(Object.keys(elements))),
    attributes: mapElements(attributes, (elements) => elements),
    instances: mapElements(instances, (elements) => elements.map((instance) => instance.attributes)),
  };
}

function mapElements<From, To>(
  features: Record<string, { elements: From }> | undefined,
  convert: (elements: From) => To,
): Record<string, To> {
  return Object.fromEntries(
    Object.entries(features ?? {}).map(([name, { elements }]) => [name, convert(elements)]),
  );
}
