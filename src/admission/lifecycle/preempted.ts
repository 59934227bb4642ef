import type { Workload } from '../../api/kueue/kinds.ts';
import { LABEL } from '../../api/kueue/names.ts';
import type { PreemptionReason } from '../model.ts';
import type { Verdict } from './facts.ts';

export interface Party {
  workload: Workload;
  /** From the root of its cohorts down to its ClusterQueue. */
  path: readonly string[];
}

const GROUNDS: Readonly<Record<PreemptionReason, string>> = {
  InClusterQueue: 'prioritization in the ClusterQueue',
  InCohortReclamation: 'reclamation within the cohort',
  InCohortFairSharing: 'Fair Sharing within the cohort',
  InCohortReclaimWhileBorrowing: 'reclamation within the cohort while borrowing',
};

/** Tools read this message, so it has Kueue's form. It names the preemptor only by UID, as that may be another tenant's. */
export function preemptionBy(preemptor: Party, victim: Party, reason: PreemptionReason): Verdict['eviction'] {
  const { uid, labels } = preemptor.workload.metadata ?? {};
  const message = [
    `Preempted to accommodate a workload (UID: ${uid}, JobUID: ${labels?.[LABEL.jobUid] ?? 'UNKNOWN'}) due to ${GROUNDS[reason]}`,
    `preemptor path: /${preemptor.path.join('/')}`,
    `preemptee path: /${victim.path.join('/')}`,
  ].join('; ');
  return { reason: 'Preempted', message, preempted: { reason, message } };
}
