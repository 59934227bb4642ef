import * as z from 'zod';
import { condition, labelSelector, stringMap, strings, time } from '../common.ts';
import { defaulted, quantity, resourceList, toleration } from './fields.ts';

const conditions = z.array(condition).optional();
const stopPolicy = defaulted(z.enum(['None', 'Hold', 'HoldAndDrain']), 'None');
const fairSharing = z.object({ weight: defaulted(quantity, 1) }).optional();
const search = z.enum(['MayStopSearch', 'TryNextFlavor']);

const resourceGroup = z.object({
  coveredResources: strings,
  flavors: z.array(
    z.object({
      name: z.string(),
      resources: z.array(
        z.object({
          name: z.string(),
          nominalQuota: quantity,
          borrowingLimit: quantity.optional(),
          lendingLimit: quantity.optional(),
        }),
      ),
    }),
  ),
});
export type ResourceGroup = z.infer<typeof resourceGroup>;

const counts = {
  pendingWorkloads: z.int().optional(),
  reservingWorkloads: z.int().optional(),
  admittedWorkloads: z.int().optional(),
};

const clusterUsage = z.array(
  z.object({
    name: z.string(),
    resources: z.array(
      z.object({ name: z.string(), total: quantity.optional(), borrowed: quantity.optional() }),
    ),
  }),
);
const localUsage = z.array(
  z.object({
    name: z.string(),
    resources: z.array(z.object({ name: z.string(), total: quantity.optional() })),
  }),
);

export const clusterQueue = z.object({
  spec: z
    .object({
      resourceGroups: z.array(resourceGroup).optional(),
      cohortName: z.string().optional(),
      queueingStrategy: defaulted(z.enum(['StrictFIFO', 'BestEffortFIFO']), 'BestEffortFIFO'),
      namespaceSelector: labelSelector.optional(),
      flavorFungibility: defaulted(
        z.object({
          whenCanBorrow: defaulted(search, 'MayStopSearch'),
          whenCanPreempt: defaulted(search, 'TryNextFlavor'),
          preference: z.enum(['BorrowingOverPreemption', 'PreemptionOverBorrowing']).optional(),
        }),
        {},
      ),
      preemption: defaulted(
        z.object({
          reclaimWithinCohort: defaulted(z.enum(['Never', 'LowerPriority', 'Any']), 'Never'),
          borrowWithinCohort: defaulted(
            z.object({
              policy: defaulted(z.enum(['Never', 'LowerPriority']), 'Never'),
              maxPriorityThreshold: z.int().optional(),
            }),
            {},
          ),
          withinClusterQueue: defaulted(
            z.enum(['Never', 'LowerPriority', 'LowerOrNewerEqualPriority']),
            'Never',
          ),
        }),
        {},
      ),
      admissionChecksStrategy: z
        .object({ admissionChecks: z.array(z.object({ name: z.string(), onFlavors: strings.optional() })) })
        .optional(),
      stopPolicy,
      fairSharing,
      admissionScope: z
        .object({ admissionMode: z.enum(['UsageBasedAdmissionFairSharing', 'NoAdmissionFairSharing']) })
        .optional(),
      concurrentAdmissionPolicy: z
        .object({
          migration: z.object({
            mode: z.enum(['TryPreferredFlavors', 'RetainFirstAdmission']),
            constraints: z.object({ lastAcceptableFlavorName: z.string().optional() }).optional(),
          }),
        })
        .optional(),
    })
    .optional(),
  status: z
    .object({
      conditions,
      ...counts,
      flavorsReservation: clusterUsage.optional(),
      flavorsUsage: clusterUsage.optional(),
      fairSharing: z.object({ weightedShare: z.int() }).optional(),
    })
    .optional(),
});

export const localQueue = z.object({
  spec: z.object({ clusterQueue: z.string().optional(), stopPolicy, fairSharing }).optional(),
  status: z
    .object({
      conditions,
      ...counts,
      flavorsReservation: localUsage.optional(),
      flavorsUsage: localUsage.optional(),
      fairSharing: z
        .object({
          weightedShare: z.int(),
          admissionFairSharingStatus: z
            .object({ consumedResources: resourceList, lastUpdate: time })
            .optional(),
        })
        .optional(),
    })
    .optional(),
});

export const cohort = z.object({
  spec: z
    .object({
      parentName: z.string().optional(),
      resourceGroups: z.array(resourceGroup).optional(),
      fairSharing,
    })
    .optional(),
  status: z.object({ fairSharing: z.object({ weightedShare: z.int() }).optional() }).optional(),
});

export const resourceFlavor = z.object({
  spec: z
    .object({
      nodeLabels: stringMap.optional(),
      nodeTaints: z
        .array(
          z.object({
            key: z.string(),
            value: z.string().optional(),
            effect: z.string(),
            timeAdded: time.optional(),
          }),
        )
        .optional(),
      tolerations: z.array(toleration).optional(),
      topologyName: z.string().optional(),
    })
    .optional(),
});

export const topology = z.object({
  spec: z.object({ levels: z.array(z.object({ nodeLabel: z.string() })) }).optional(),
});

export const admissionCheck = z.object({
  spec: z
    .object({
      controllerName: z.string(),
      parameters: z.object({ apiGroup: z.string(), kind: z.string(), name: z.string() }).optional(),
    })
    .optional(),
  status: z.object({ conditions }).optional(),
});

export const workloadPriorityClass = z.object({ value: z.int(), description: z.string().optional() });
