// The Events that Kueue's users look for, on a Workload and on its job.
import { type Workload, WORKLOADS } from '../../../api/kueue/kinds.ts';
import { conditionOf, type ConditionType, is, mayRun } from '../../../api/kueue/workload-state.ts';
import { qualifiedName } from '../../../kube/objects.ts';
import { apiVersionOf } from '../../../kube/resources.ts';
import { type Milestone, queuedSince, secondsSince, trueSince } from './milestones.ts';
import type { Notice, Urgency } from './outbox.ts';

export function eventsOf(milestone: Milestone, workload: Workload): Notice[] {
  const { name, namespace, uid, resourceVersion, ownerReferences = [] } = workload.metadata ?? {};
  const occasion = { workload: uid, resourceVersion, at: Date.now() };
  const onWorkload = (urgency: Urgency, reason: string, message: string): Notice[] => {
    const about = { apiVersion: apiVersionOf(WORKLOADS), kind: WORKLOADS.kind, name, namespace, uid };
    return [{ ...occasion, about, urgency, reason, message }];
  };
  const onOwner = (urgency: Urgency, reason: string, message: string): Notice[] => {
    // A group of pods owns its Workload together, and an Event for each would be many.
    const owner = ownerReferences.find(({ controller }) => controller || ownerReferences.length === 1);
    if (!owner) return [];
    const about = {
      apiVersion: owner.apiVersion,
      kind: owner.kind,
      name: owner.name,
      namespace,
      uid: owner.uid,
    };
    return [{ ...occasion, about, urgency, reason, message }];
  };
  const said = (type: ConditionType): string => conditionOf(workload, type)?.message ?? '';
  const after = (since: number | undefined): string => `${Math.floor(secondsSince(since))} s`;
  const queue = `ClusterQueue ${milestone.clusterQueue}`;

  switch (milestone.kind) {
    case 'created':
      return onOwner(
        'routine',
        'CreatedWorkload',
        `Workload ${qualifiedName(workload)} stands for it in the queue`,
      );
    case 'waiting':
      return onWorkload('warning', 'Pending', said('QuotaReserved'));
    case 'reserved':
      return onWorkload(
        'routine',
        'QuotaReserved',
        `${queue} gave it quota after ${after(queuedSince(workload))}`,
      );
    case 'admitted': {
      const checkedFor = after(trueSince(workload, 'QuotaReserved'));
      return [
        ...onWorkload('routine', 'Admitted', `${queue} admitted it ${checkedFor} after giving it quota`),
        ...(mayRun(workload) ? onOwner('routine', 'Started', `${queue} admitted it`) : []),
      ];
    }
    case 'preempted':
      return onWorkload('loss', 'Preempted', said('Preempted'));
    case 'evicted':
      return onWorkload('loss', `EvictedDueTo${conditionOf(workload, 'Evicted')?.reason}`, said('Evicted'));
    case 'stopped':
      return onOwner('loss', 'Stopped', said(is(workload, 'Evicted') ? 'Evicted' : 'QuotaReserved'));
    case 'finished':
      return onOwner('routine', 'FinishedWorkload', `Workload ${qualifiedName(workload)} has finished`);
    default:
      return [];
  }
}
