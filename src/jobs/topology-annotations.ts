// The annotations with which a pod template asks for a place in a topology.
import * as z from 'zod';
import { labelKey } from '../api/kueue/fields.ts';
import { ANNOTATION } from '../api/kueue/names.ts';
import type { TopologyRequest } from '../api/kueue/workload.ts';

interface Annotated {
  annotations?: Readonly<Record<string, string>>;
}

export type Indexing = Pick<TopologyRequest, 'podIndexLabel' | 'subGroupIndexLabel' | 'subGroupCount'>;

export interface AnnotatedPodSet {
  /** Of the template's metadata, such as `spec.template.metadata`. */
  path: string;
  metadata: Annotated | undefined;
  /** Left out where one object does not tell, as for a pod of a group. Sizes and pairs are then not checked. */
  count?: number;
}

interface Fault {
  annotation: string;
  message: string;
}

type Layers = NonNullable<TopologyRequest['podsetSliceRequiredTopologyConstraints']>;

const {
  requiredTopology: REQUIRED,
  preferredTopology: PREFERRED,
  unconstrainedTopology: UNCONSTRAINED,
  sliceRequiredTopology: SLICE_LEVEL,
  sliceSize: SLICE_SIZE,
  sliceRequiredTopologyConstraints: LAYERS,
  podSetGroupName: GROUP,
} = ANNOTATION;

const TRUE = /^(1|t|true)$/i;
const FALSE = /^(0|f|false)$/i;
const size = z.int32().min(1);
const layerList = z
  .array(z.object({ topology: labelKey, size }))
  .min(1)
  .max(3);

/** Throws if the annotations are not valid. */
export function topologyRequestOf(
  metadata: Annotated | undefined,
  indexing: Indexing = {},
): TopologyRequest | undefined {
  const { request, faults } = read(metadata);
  if (faults[0]) throw new Error(`the annotation ${faults[0].annotation} ${faults[0].message}`);
  const fields = Object.entries({ ...request, ...indexing }).filter(([, value]) => value !== undefined);
  return fields.length > 0 ? Object.fromEntries(fields) : undefined;
}

/** For all pod sets of one job. Each error starts with the path of its field. */
export function checkTopologyAnnotations(podSets: readonly AnnotatedPodSet[]): string[] {
  const sets = podSets.map((podSet) => ({ ...podSet, ...read(podSet.metadata) }));
  return sets.flatMap(({ path, count, request, faults }) => {
    if (count !== undefined) {
      const group = sets.filter((each) => each.request.podSetGroupName === request.podSetGroupName);
      faults.push(...oversized(request, count), ...(request.podSetGroupName ? mismatched(group) : []));
    }
    return faults.map(({ annotation, message }) => `${path}.annotations[${annotation}]: ${message}`);
  });
}

function read(metadata: Annotated | undefined): { request: TopologyRequest; faults: Fault[] } {
  const annotations = metadata?.annotations ?? {};
  const faults = conflicts((annotation) => annotations[annotation] !== undefined);
  function value<T>(annotation: string, parse: (text: string) => T | undefined, must: string): T | undefined {
    const text = annotations[annotation]?.trim();
    if (text === undefined) return undefined;
    const parsed = parse(text);
    if (parsed === undefined) faults.push({ annotation, message: `must be ${must}` });
    return parsed;
  }
  const level = (annotation: string): string | undefined =>
    value(annotation, (text) => labelKey.safeParse(text).data, 'the key of a node label');

  const request = {
    required: level(REQUIRED),
    preferred: level(PREFERRED),
    unconstrained: value(UNCONSTRAINED, parseBoolean, '"true" or "false"'),
    podSetSliceRequiredTopology: level(SLICE_LEVEL),
    podSetSliceSize: value(SLICE_SIZE, parseSize, 'a whole number of 1 or more'),
    podsetSliceRequiredTopologyConstraints: value(
      LAYERS,
      parseLayers,
      'a JSON list of 1 to 3 entries, each with the key of a node label as "topology" and a "size" of 1 or more',
    ),
    podSetGroupName: value(GROUP, (text) => (/^\d*$/.test(text) ? undefined : text), 'a name, not a number'),
  };
  return { request, faults: [...faults, ...badlyNested(request.podsetSliceRequiredTopologyConstraints)] };
}

function conflicts(has: (annotation: string) => boolean): Fault[] {
  const excludes = (annotation: string, ...others: string[]): Fault[] =>
    has(annotation)
      ? others.filter(has).map((other) => ({ annotation, message: `cannot be set together with ${other}` }))
      : [];
  const needs = (annotation: string, ...others: string[]): Fault[] =>
    has(annotation) && !others.some(has) ? [{ annotation, message: `needs ${others.join(' or ')}` }] : [];
  return [
    ...excludes(PREFERRED, REQUIRED),
    ...excludes(UNCONSTRAINED, REQUIRED, PREFERRED),
    ...needs(SLICE_LEVEL, SLICE_SIZE),
    ...needs(SLICE_SIZE, SLICE_LEVEL),
    ...excludes(LAYERS, SLICE_LEVEL, SLICE_SIZE),
    ...excludes(GROUP, SLICE_LEVEL, SLICE_SIZE, LAYERS),
    ...needs(GROUP, REQUIRED, PREFERRED),
  ];
}

function badlyNested(layers: Layers = []): Fault[] {
  return layers.flatMap((layer, index) => {
    const outer = layers[index - 1]?.size ?? layer.size;
    if (layers.findIndex(({ topology }) => topology === layer.topology) < index) {
      return [{ annotation: LAYERS, message: `names ${layer.topology} twice` }];
    }
    const message = `has the size ${layer.size}, which does not divide the ${outer} before it`;
    return outer % layer.size === 0 ? [] : [{ annotation: LAYERS, message }];
  });
}

function oversized(request: TopologyRequest, count: number): Fault[] {
  const [layer] = request.podsetSliceRequiredTopologyConstraints ?? [];
  const pods = layer?.size ?? request.podSetSliceSize ?? 0;
  const message = `asks for slices of ${pods} pods, but the pod set has ${count}`;
  return pods > count ? [{ annotation: layer ? LAYERS : SLICE_SIZE, message }] : [];
}

function mismatched(group: readonly { request: TopologyRequest; count?: number }[]): Fault[] {
  const fault = (message: string): Fault[] => [{ annotation: GROUP, message }];
  const [first, second] = group;
  if (!first || !second || group.length > 2)
    return fault(`must be shared by 2 pod sets, not ${group.length}`);
  if (first.count !== 1 && second.count !== 1) return fault('needs one of its pod sets to have a single pod');
  const agree = (['required', 'preferred'] as const).every(
    (key) => first.request[key] === second.request[key],
  );
  return agree ? [] : fault('needs the same required or preferred level on both of its pod sets');
}

function parseBoolean(text: string): boolean | undefined {
  return TRUE.test(text) || (FALSE.test(text) ? false : undefined);
}

function parseSize(text: string): number | undefined {
  return /^\+?\d+$/.test(text) ? size.safeParse(Number(text)).data : undefined;
}

function parseLayers(text: string): Layers | undefined {
  try {
    return layerList.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}
