import type { Condition } from '../api/common.ts';

/** How the owner of a Workload is doing. The Workload's status follows from this. */
export interface Progress {
  /** It has pods or may make some. Once false, that changes only when the Workload may run. */
  active: boolean;
  podsReady: boolean;
  finished?: {
    reason: 'Succeeded' | 'Failed' | 'OutOfSync' | 'FailedToStart' | 'OwnerNotFound';
    message: string;
  };
  /** By pod set, the pods whose quota it no longer needs. */
  reclaimable?: ReadonlyMap<string, number>;
  /** It wants no quota for now, as with a StatefulSet of no replicas. */
  onHold?: boolean;
  /** Conditions that only its kind has. */
  conditions?: readonly Condition[];
}
