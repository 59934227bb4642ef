// Every admission passes these rules twice, so they look only at single fields. The webhook compares pod sets.
import * as z from 'zod';
import {
  atLeast,
  atomic,
  defaulted,
  int32,
  keyed,
  objectName,
  podTemplate,
  type Rule,
  ruled,
  unchanged,
} from './fields.ts';
import {
  type checkState,
  gateName,
  levelLabel,
  perPodSet,
  type podSetAssignment,
  podSetName,
  type topologyAssignment,
  workloadStatus,
} from './workload-status.ts';

export type TopologyAssignment = z.infer<typeof topologyAssignment>;
export type PodSetAssignment = z.infer<typeof podSetAssignment>;
export type CheckState = z.infer<typeof checkState>;
export type WorkloadStatus = z.infer<typeof workloadStatus>;

export const topologyRequest = z.object({
  required: levelLabel.optional(),
  preferred: levelLabel.optional(),
  unconstrained: z.boolean().optional(),
  podIndexLabel: levelLabel.optional(),
  subGroupIndexLabel: levelLabel.optional(),
  subGroupCount: int32.optional(),
  podSetGroupName: z.string().max(256).optional(),
  podSetSliceRequiredTopology: levelLabel.optional(),
  podSetSliceSize: int32.optional(),
  podsetSliceRequiredTopologyConstraints: z
    .array(z.object({ topology: levelLabel.min(1), size: atLeast(1) }))
    .max(3)
    .optional(),
});
export type TopologyRequest = z.infer<typeof topologyRequest>;

export const podSet = z.object({
  name: podSetName,
  template: podTemplate,
  count: atLeast(0).default(1),
  minCount: atLeast(1).optional(),
  topologyRequest: atomic(topologyRequest).optional(),
});
export type PodSet = z.infer<typeof podSet>;

export function podSetsOf<Item extends z.ZodType>(item: Item): z.ZodArray<Item> {
  const bounded = ruled(item, {
    rule: '!has(self.minCount) || self.minCount <= self.count',
    fieldPath: '.minCount',
    message: 'must not be above count',
  });
  return keyed(perPodSet(bounded).min(1));
}

const priorityClassRef = ruled(
  z.object({
    group: z.enum(['kueue.x-k8s.io', 'scheduling.k8s.io']),
    kind: z.enum(['WorkloadPriorityClass', 'PriorityClass']),
    name: objectName.min(1),
  }),
  {
    rule: "(self.group == 'scheduling.k8s.io') == (self.kind == 'PriorityClass')",
    fieldPath: '.kind',
    message: 'must be PriorityClass in scheduling.k8s.io, and WorkloadPriorityClass in kueue.x-k8s.io',
  },
);

export const workloadSpec = z.object({
  podSets: podSetsOf(podSet).optional(),
  queueName: objectName.optional(),
  priorityClassRef: priorityClassRef.optional(),
  priority: int32.optional(),
  active: defaulted(z.boolean(), true),
  maximumExecutionTimeSeconds: atLeast(1).optional(),
  preemptionGates: keyed(z.array(z.object({ name: gateName })).max(8)).optional(),
});

export function priorityGoesWith(classField: string): Rule {
  return {
    rule: `!has(self.${classField}) || has(self.priority)`,
    fieldPath: '.priority',
    message: `must be set when ${classField} is`,
  };
}

const holdsQuota = (object: string): string => `has(${object}.status) && has(${object}.status.admission)`;
const isTrue = (object: string, type: string): string =>
  `has(${object}.status) && has(${object}.status.conditions) && ` +
  `${object}.status.conditions.exists(c, c.type == '${type}' && c.status == 'True')`;

/** `kept` is CEL for what must stay true of this field of the spec. */
export function whileReserved(field: string, kept = unchanged(`spec.${field}`)): Rule {
  return {
    rule: `!(${holdsQuota('oldSelf')}) || ${kept}`,
    fieldPath: `.spec.${field}`,
    message: 'is immutable while the Workload holds quota',
  };
}

export const RULES_OF_BOTH_VERSIONS: readonly Rule[] = [
  whileReserved('queueName'),
  {
    rule: `${unchanged('spec.maximumExecutionTimeSeconds')} || !(${isTrue('oldSelf', 'Admitted')})`,
    fieldPath: '.spec.maximumExecutionTimeSeconds',
    message: 'is immutable while the Workload is admitted',
  },
];

// A WorkloadPriorityClass may be exchanged for another. A pod's class is part of the pod.
const SAME_KIND_OF_CLASS =
  `${unchanged('spec.priorityClassRef')} || (has(self.spec.priorityClassRef) && has(oldSelf.spec.priorityClassRef) && ` +
  "self.spec.priorityClassRef.kind != 'PriorityClass' && oldSelf.spec.priorityClassRef.kind != 'PriorityClass')";

export const workload = ruled(
  z.object({
    spec: ruled(workloadSpec, priorityGoesWith('priorityClassRef')).optional(),
    status: workloadStatus.optional(),
  }),
  ...RULES_OF_BOTH_VERSIONS,
  whileReserved('priorityClassRef', SAME_KIND_OF_CLASS),
);
