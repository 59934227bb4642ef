// The scheduler's rules for which nodes a pod may use.
import type { Toleration } from '../api/kueue/fields.ts';
import type { PodSetDemand, RequiredAffinity } from './model.ts';

export type Labels = Readonly<Record<string, string>>;
export type NodeChoice = Pick<PodSetDemand, 'nodeSelector' | 'affinity'>;

export interface Taint {
  key: string;
  value?: string;
  effect: string;
}

type Term = NonNullable<RequiredAffinity>['nodeSelectorTerms'][number];
type Requirement = NonNullable<Term['matchExpressions']>[number];

const INTEGER = /^[+-]?\d+$/;

export function tolerates(tolerations: readonly Toleration[] | undefined, taint: Taint): boolean {
  return (tolerations ?? []).some(({ key, operator, value = '', effect }) => {
    if ((effect && effect !== taint.effect) || (key && key !== taint.key)) return false;
    return operator === 'Exists' || ((!operator || operator === 'Equal') && value === (taint.value ?? ''));
  });
}

/** The first taint that keeps such a pod away. `PreferNoSchedule` never does. */
export function untoleratedTaint<T extends Taint>(
  tolerations: readonly Toleration[] | undefined,
  taints: readonly T[] = [],
): T | undefined {
  return taints.find((taint) => taint.effect !== 'PreferNoSchedule' && !tolerates(tolerations, taint));
}

export function labelOf(labels: Labels | undefined, key: string): string | undefined {
  return labels && Object.hasOwn(labels, key) ? labels[key] : undefined;
}

export function matchesNode(
  { nodeSelector = {}, affinity }: NodeChoice,
  name: string,
  labels: Labels,
): boolean {
  const matchesTerm = ({ matchExpressions = [], matchFields = [] }: Term): boolean =>
    matchExpressions.length + matchFields.length > 0 &&
    matchExpressions.every((each) => meets(labelOf(labels, each.key), each)) &&
    matchFields.every((each) => meets(each.key === 'metadata.name' ? name : undefined, each));
  return (
    Object.entries(nodeSelector).every(([key, value]) => labelOf(labels, key) === value) &&
    (!affinity || affinity.nodeSelectorTerms.some(matchesTerm))
  );
}

/** For labels that are known only at these keys, as a flavor's are. What a pod asks of any other key may yet be met. */
export function matchesOnKeys(
  { nodeSelector = {}, affinity }: NodeChoice,
  labels: Labels,
  keys: ReadonlySet<string>,
): boolean {
  const terms = affinity?.nodeSelectorTerms ?? [];
  const matchesTerm = ({ matchExpressions = [] }: Term): boolean =>
    matchExpressions.every((each) => !keys.has(each.key) || meets(labelOf(labels, each.key), each));
  return (
    Object.entries(nodeSelector).every(([key, value]) => !keys.has(key) || labelOf(labels, key) === value) &&
    (terms.length === 0 || terms.some(matchesTerm))
  );
}

function meets(value: string | undefined, { operator, values = [] }: Requirement): boolean {
  if (value === undefined) return operator === 'NotIn' || operator === 'DoesNotExist';
  if (operator === 'In') return values.includes(value);
  if (operator === 'NotIn') return !values.includes(value);
  if (operator !== 'Gt' && operator !== 'Lt') return operator === 'Exists';

  const [bound = ''] = values;
  if (values.length !== 1 || !INTEGER.test(bound) || !INTEGER.test(value)) return false;
  return operator === 'Gt' ? BigInt(value) > BigInt(bound) : BigInt(value) < BigInt(bound);
}
