// IBM's Autopilot labels each node with the health of its GPUs.
import type { PodTemplate } from '../../api/kueue/fields.ts';
import { parseQuantity } from '../../api/quantity.ts';
import type { Node } from '../../kube/types.ts';

type PodSpec = NonNullable<PodTemplate['spec']>;

const HEALTH = 'autopilot.ibm.com/gpuhealth';
const GPU = 'nvidia.com/gpu';
const WARNING_WEIGHT = 50;

export function usesGpus({ containers, initContainers }: PodSpec): boolean {
  return [...containers, ...(initContainers ?? [])]
    .flatMap(({ resources }) => [resources?.requests?.[GPU], resources?.limits?.[GPU]])
    .some((amount) => (parseQuantity(`${amount}`)?.nanos ?? 0n) > 0n);
}

export function mustBeLeft(node: Node | undefined): boolean {
  return node?.metadata?.labels?.[HEALTH] === 'EVICT';
}

export function avoidUnhealthyGpus(spec: PodSpec): void {
  if (!usesGpus(spec)) return;
  const affinity = ((spec.affinity ??= {}).nodeAffinity ??= {});
  const terms = affinity.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms ?? [{}];
  for (const term of terms) (term.matchExpressions ??= []).push(not('TESTING', 'EVICT'));
  affinity.requiredDuringSchedulingIgnoredDuringExecution = { nodeSelectorTerms: terms };
  (affinity.preferredDuringSchedulingIgnoredDuringExecution ??= []).push({
    weight: WARNING_WEIGHT,
    preference: { matchExpressions: [not('WARN')] },
  });
}

function not(...values: string[]): { key: string; operator: string; values: string[] } {
  return { key: HEALTH, operator: 'NotIn', values };
}
