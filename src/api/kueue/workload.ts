import * as z from 'zod';
import { condition, stringMap, strings, time } from '../common.ts';
import { defaulted, podTemplate, resourceList, toleration } from './fields.ts';
import { MAIN_POD_SET } from './names.ts';

/** The API server gives a default to what is left out, so a stored object always has these. */
const podSetName = z.string().default(MAIN_POD_SET);

const topologyRequest = z.object({
  required: z.string().optional(),
  preferred: z.string().optional(),
  unconstrained: z.boolean().optional(),
  podIndexLabel: z.string().optional(),
  subGroupIndexLabel: z.string().optional(),
  subGroupCount: z.int().optional(),
  podSetGroupName: z.string().optional(),
  podSetSliceRequiredTopology: z.string().optional(),
  podSetSliceSize: z.int().optional(),
  podsetSliceRequiredTopologyConstraints: z
    .array(z.object({ topology: z.string(), size: z.int() }))
    .optional(),
});
export type TopologyRequest = z.infer<typeof topologyRequest>;

const podSet = z.object({
  name: podSetName,
  template: podTemplate,
  count: z.int().default(1),
  minCount: z.int().optional(),
  topologyRequest: topologyRequest.optional(),
});
export type PodSet = z.infer<typeof podSet>;

const topologyAssignment = z.object({
  levels: strings,
  slices: z.array(
    z.object({
      domainCount: z.int(),
      valuesPerLevel: z.array(
        z.object({
          universal: z.string().optional(),
          individual: z
            .object({ prefix: z.string().optional(), suffix: z.string().optional(), roots: strings })
            .optional(),
        }),
      ),
      podCounts: z.object({ universal: z.int().optional(), individual: z.array(z.int()).optional() }),
    }),
  ),
});
export type TopologyAssignment = z.infer<typeof topologyAssignment>;

const podSetAssignment = z.object({
  name: podSetName,
  flavors: stringMap.optional(),
  resourceUsage: resourceList.optional(),
  count: z.int().optional(),
  topologyAssignment: topologyAssignment.optional(),
  delayedTopologyRequest: z.enum(['Pending', 'Ready']).optional(),
});
export type PodSetAssignment = z.infer<typeof podSetAssignment>;

const checkState = z.object({
  name: z.string(),
  state: z.enum(['Pending', 'Ready', 'Retry', 'Rejected']),
  lastTransitionTime: time,
  message: z.string(),
  requeueAfterSeconds: z.int().optional(),
  retryCount: z.int().optional(),
  podSetUpdates: z
    .array(
      z.object({
        name: z.string(),
        labels: stringMap.optional(),
        annotations: stringMap.optional(),
        nodeSelector: stringMap.optional(),
        tolerations: z.array(toleration).optional(),
      }),
    )
    .optional(),
});
export type CheckState = z.infer<typeof checkState>;

const status = z.object({
  conditions: z.array(condition).optional(),
  admission: z
    .object({ clusterQueue: z.string().optional(), podSetAssignments: z.array(podSetAssignment).optional() })
    .optional(),
  requeueState: z.object({ count: z.int().optional(), requeueAt: time.optional() }).optional(),
  reclaimablePods: z.array(z.object({ name: z.string(), count: z.int() })).optional(),
  admissionChecks: z.array(checkState).optional(),
  resourceRequests: z.array(z.object({ name: z.string(), resources: resourceList.optional() })).optional(),
  accumulatedPastExecutionTimeSeconds: z.int().optional(),
  schedulingStats: z
    .object({
      evictions: z
        .array(z.object({ reason: z.string(), underlyingCause: z.string(), count: z.int() }))
        .optional(),
    })
    .optional(),
  nominatedClusterNames: strings.optional(),
  clusterName: z.string().optional(),
  unhealthyNodes: z.array(z.object({ name: z.string() })).optional(),
  preemptionGates: z
    .array(z.object({ name: z.string(), position: z.enum(['Closed', 'Open']), lastTransitionTime: time }))
    .optional(),
});
export type WorkloadStatus = z.infer<typeof status>;

export const workload = z.object({
  spec: z
    .object({
      podSets: z.array(podSet).optional(),
      queueName: z.string().optional(),
      priorityClassRef: z
        .object({
          group: z.enum(['kueue.x-k8s.io', 'scheduling.k8s.io']),
          kind: z.enum(['WorkloadPriorityClass', 'PriorityClass']),
          name: z.string(),
        })
        .optional(),
      priority: z.int().optional(),
      active: defaulted(z.boolean(), true),
      maximumExecutionTimeSeconds: z.int().optional(),
      preemptionGates: z.array(z.object({ name: z.string() })).optional(),
    })
    .optional(),
  status: status.optional(),
});
