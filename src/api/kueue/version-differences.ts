// Each place where v1beta1 and v1beta2 differ, and how the fields there are said in the other version.
import * as z from 'zod';
import { KUEUE_GROUP } from './names.ts';
import * as stored from './queues.ts';
import { compact, expand } from './topology-assignment.ts';
import * as old from './v1beta1.ts';
import { topologyRequest, workloadSpec } from './workload.ts';
import { topologyAssignment, workloadStatus } from './workload-status.ts';

export type Fields = Record<string, unknown>;

export interface Side {
  /** Of the fields that are this version's part of the difference. */
  schema: z.ZodObject;
  /** What they say, in the other version. It may lose something. */
  translate(fields: Fields): Fields;
}

export interface Difference {
  /** The object that holds the fields. `*` is each item of a list that is keyed by name. */
  path: readonly string[];
  v1beta1: Side;
  v1beta2: Side;
}

// Server-side apply has parts of objects converted, so no field is sure to be there.
type Part<Shape extends z.ZodRawShape> = Partial<z.infer<z.ZodObject<Shape>>>;

function differ<Old extends z.ZodRawShape, New extends z.ZodRawShape>(
  path: string,
  older: z.ZodObject<Old>,
  newer: z.ZodObject<New>,
  up: (fields: Part<Old>) => Fields = () => ({}),
  down: (fields: Part<New>) => Fields = () => ({}),
): Difference {
  return {
    path: path.split('.'),
    v1beta1: { schema: older, translate: (fields) => up(fields as Part<Old>) },
    v1beta2: { schema: newer, translate: (fields) => down(fields as Part<New>) },
  };
}

const NOTHING = z.object({});
const field = (name: string): z.ZodObject => z.object({ [name]: z.unknown() });

const renamed = (path: string, older: string, newer: string): Difference =>
  differ(
    path,
    field(older),
    field(newer),
    (fields) => ({ [newer]: fields[older] }),
    (fields) => ({ [older]: fields[newer] }),
  );

/** A check that is named twice applies wherever either mention says. */
function merged(rules: readonly stored.CheckRule[]): stored.CheckRule[] {
  const names = new Set(rules.map(({ name }) => name));
  return [...names].map((name) => {
    const lists = rules.filter((rule) => rule.name === name).map(({ onFlavors }) => onFlavors);
    if (lists.includes(undefined)) return { name };
    const everywhere = lists.some((list) => list?.length === 0);
    return { name, onFlavors: everywhere ? [] : [...new Set(lists.flatMap((list) => list ?? []))] };
  });
}

const checks = differ(
  'spec',
  old.clusterQueueSpec.pick({ admissionChecks: true, admissionChecksStrategy: true }),
  stored.clusterQueueSpec.pick({ admissionChecksStrategy: true }),
  ({ admissionChecks: names = [], admissionChecksStrategy: strategy }) => {
    const admissionChecks = merged([
      ...names.map((name) => ({ name })),
      ...(strategy?.admissionChecks ?? []),
    ]);
    return admissionChecks.length > 0 ? { admissionChecksStrategy: { admissionChecks } } : {};
  },
  (fields) => fields,
);

const stopsSearch = (name: 'whenCanBorrow' | 'whenCanPreempt', synonym: string): Difference =>
  differ(
    'spec.flavorFungibility',
    z.object({ [name]: old.flavorFungibility.shape[name] }),
    z.object({ [name]: stored.flavorFungibility.shape[name] }),
    (fields) => ({ [name]: fields[name] === synonym ? 'MayStopSearch' : fields[name] }),
    (fields) => fields,
  );

const usageInShare = differ(
  'status.fairSharing',
  stored.shareAndUsage.pick({ admissionFairSharingStatus: true }),
  NOTHING,
);

const priorityClass = differ(
  'spec',
  old.workloadSpec.pick({ priorityClassName: true, priorityClassSource: true }),
  workloadSpec.pick({ priorityClassRef: true }),
  ({ priorityClassName: name, priorityClassSource: source }) => {
    if (!name || !source) return {};
    return source === old.CLASS_SOURCE.PriorityClass
      ? { priorityClassRef: { group: 'scheduling.k8s.io', kind: 'PriorityClass', name } }
      : { priorityClassRef: { group: KUEUE_GROUP, kind: 'WorkloadPriorityClass', name } };
  },
  ({ priorityClassRef: ref }) => ({
    priorityClassName: ref?.name,
    priorityClassSource: ref ? old.CLASS_SOURCE[ref.kind] : '',
  }),
);

const domains = differ(
  'status.admission.podSetAssignments.*.topologyAssignment',
  old.assignedDomains,
  topologyAssignment,
  ({ levels, domains: list }) => ({
    levels,
    slices: list && compact({ levels: levels ?? [], domains: list }).slices,
  }),
  ({ levels, slices }) => ({ levels, domains: slices && expand({ levels: [], slices }).domains }),
);

/** By kind. The other kinds are the same in both versions. */
export const DIFFERENCES: ReadonlyMap<string, readonly Difference[]> = new Map([
  [
    'ClusterQueue',
    [
      renamed('spec', 'cohort', 'cohortName'),
      checks,
      stopsSearch('whenCanBorrow', 'Borrow'),
      stopsSearch('whenCanPreempt', 'Preempt'),
      differ('spec', NOTHING, stored.clusterQueueSpec.pick({ concurrentAdmissionPolicy: true })),
      differ('status', old.clusterQueueStatus.pick({ pendingWorkloadsStatus: true }), NOTHING),
      usageInShare,
    ],
  ],
  [
    'LocalQueue',
    [
      renamed('status', 'flavorUsage', 'flavorsUsage'),
      differ('status', old.localQueueStatus.pick({ flavors: true }), NOTHING),
    ],
  ],
  ['Cohort', [usageInShare]],
  [
    'AdmissionCheck',
    [
      differ('spec', old.admissionCheckSpec.pick({ retryDelayMinutes: true }), NOTHING, undefined, () => ({
        retryDelayMinutes: old.DEFAULT_RETRY_DELAY_MINUTES,
      })),
    ],
  ],
  [
    'Workload',
    [
      priorityClass,
      differ('spec', NOTHING, workloadSpec.pick({ preemptionGates: true })),
      differ(
        'spec.podSets.*.topologyRequest',
        NOTHING,
        topologyRequest.pick({ podsetSliceRequiredTopologyConstraints: true }),
      ),
      renamed('status', 'accumulatedPastExexcutionTimeSeconds', 'accumulatedPastExecutionTimeSeconds'),
      differ('status', NOTHING, workloadStatus.pick({ preemptionGates: true })),
      domains,
    ],
  ],
]);
