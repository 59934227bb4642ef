// Pods and Workloads in each of their states, as the API server would send them.
import { ALLOWANCES } from '../../../src/admission/allowances.ts';
import { ANNOTATION, FINALIZER, GATE, LABEL } from '../../../src/api/kueue/names.ts';
import { stateOf } from '../../../src/jobs/pods/members.ts';

export const specWith = (requests) => ({ containers: [{ name: 'main', resources: { requests } }] });

/** A pod of the group `train` that waits, unless it is given a phase. */
export function pod(name, { requests = { cpu: '1' }, role = 'worker', total = 2, ...more } = {}) {
  const {
    phase,
    deleted,
    evicted,
    ready,
    labels,
    annotations,
    spec,
    finalizers = [FINALIZER.managedPod],
  } = more;
  return {
    metadata: {
      name,
      namespace: 'team',
      uid: `${name}-uid`,
      finalizers,
      deletionTimestamp: deleted ? '2027-01-01T00:00:00Z' : undefined,
      labels: {
        [LABEL.managed]: 'true',
        [LABEL.queueName]: 'queue',
        [LABEL.podGroupName]: 'train',
        ...labels,
      },
      annotations: {
        [ANNOTATION.roleHash]: role,
        [ANNOTATION.podGroupTotalCount]: String(total),
        ...annotations,
      },
    },
    spec: {
      ...specWith(requests),
      schedulingGates: phase ? undefined : [{ name: GATE.admission }, { name: GATE.topology }],
      ...spec,
    },
    status: {
      phase: phase ?? 'Pending',
      conditions: [
        ...(ready ? [{ type: 'Ready', status: 'True' }] : []),
        ...(evicted
          ? [{ type: 'TerminationTarget', status: 'True', reason: 'WorkloadEvictedDueToPreempted' }]
          : []),
      ],
    },
  };
}

export const ADMITTED = [
  { type: 'QuotaReserved', status: 'True' },
  { type: 'Admitted', status: 'True' },
];
export const PREEMPTED = [
  ...ADMITTED,
  { type: 'Evicted', status: 'True', reason: 'Preempted', message: 'Make way' },
];
export const FINISHED = [...ADMITTED, { type: 'Finished', status: 'True' }];

/** For pods of one cpu. */
export function workload(owners, { count = 2, conditions = ADMITTED, metadata, status } = {}) {
  const ownerReferences = owners.map(({ metadata: { name, uid } }) => ({
    apiVersion: 'v1',
    kind: 'Pod',
    name,
    uid,
  }));
  return {
    metadata: { name: 'train', namespace: 'team', ownerReferences, ...metadata },
    spec: {
      queueName: 'queue',
      podSets: [{ name: 'worker', count, template: { spec: specWith({ cpu: '1' }) } }],
    },
    status: { conditions, ...status },
  };
}

export function party(pods, fields = {}) {
  const members = pods.map((each) => ({
    pod: each,
    state: stateOf(each, each.status.phase === 'Running'),
    starting: fields.starting === each,
  }));
  return { kind: 'group', members, allowances: ALLOWANCES, ...fields };
}
