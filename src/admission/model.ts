// What goes into the admission core, and what comes out. Times are milliseconds since 1970.
import type { PodTemplate, Toleration } from '../api/kueue/fields.ts';
import type { ResourceFlavor } from '../api/kueue/kinds.ts';
import type { TopologyRequest } from '../api/kueue/workload.ts';
import type { Amounts } from './amounts.ts';

type Affinity = NonNullable<NonNullable<PodTemplate['spec']>['affinity']>;
export type RequiredAffinity = NonNullable<
  Affinity['nodeAffinity']
>['requiredDuringSchedulingIgnoredDuringExecution'];

export interface PodSetDemand {
  name: string;
  /** Less the pods that are reclaimable. */
  count: number;
  minCount?: number;
  /** What each pod is charged, other than `pods`. */
  quota: Amounts;
  /** What each pod takes of its node. */
  requests: Amounts;
  nodeSelector?: Readonly<Record<string, string>>;
  affinity?: RequiredAffinity;
  tolerations?: readonly Toleration[];
  topologyRequest?: TopologyRequest;
  /** Where each of its volumes can be mounted. A Topology takes no notice. */
  reach?: readonly RequiredAffinity[];
  unpinned?: Unpinned;
}

/** For pods whose node only the scheduler can choose: what is known of their needs. A Topology takes no notice. */
export interface Unpinned {
  /** The node that they name. */
  node?: string;
  onePerNode?: boolean;
  /** Requests that DRA may meet, and that no node need list. */
  unlisted?: readonly string[];
}

/** A workload that waits for quota, or holds some. */
export interface Demand {
  uid: string;
  namespace: string;
  /** As `namespace/name`. */
  localQueue: string;
  priority: number;
  /** Its place in line among those of its priority. */
  queuedAt: number;
  /** A device failed under it, so it goes before the others of its priority. */
  displaced?: boolean;
  podSets: readonly PodSetDemand[];
  /** It is a service, so nobody waits for it to end. */
  endless?: true;
}

/** All that a workload's place in line depends on. */
export type Rank = Pick<Demand, 'uid' | 'priority' | 'queuedAt' | 'displaced'>;

/** How many pods go into each domain, which is named by its values at these levels. In order of rank. */
export interface Placement {
  levels: readonly string[];
  domains: readonly { values: readonly string[]; count: number }[];
  /** It only keeps room, on the nodes of these names. It is not stored, and no pod is sent there. */
  advisory?: boolean;
}

export interface PodSetReservation {
  name: string;
  count: number;
  /** By resource. */
  flavors: ReadonlyMap<string, string>;
  /** Of all its pods together. */
  usage: Amounts;
  placement?: Placement;
}

export interface Reservation {
  clusterQueue: string;
  reservedAt: number;
  podSets: readonly PodSetReservation[];
}

/** A reservation, and how far its workload has come with it. */
export interface Holding {
  reservation: Reservation;
  /** Its admission checks have passed. */
  admitted: boolean;
  admittedAt?: number;
  podsReady: boolean;
  /** It is evicted, finished or deleted, and gives its quota back once its pods are gone. */
  leaving: boolean;
}

export type PreemptionReason =
  'InClusterQueue' | 'InCohortReclamation' | 'InCohortFairSharing' | 'InCohortReclaimWhileBorrowing';

/** The core has already acted on each: the quota is charged, and the victims count as leaving. */
export type Decision<Reason> =
  | { kind: 'reserve'; uid: string; reservation: Reservation }
  | { kind: 'preempt'; uid: string; preemptor: string; reason: PreemptionReason }
  /**
   * Quota is set aside for a preemptor, or with no reservation is so no longer. It counts on the holdings and holds
   * of `victims`. Nothing needs writing.
   */
  | { kind: 'hold'; uid: string; reservation: Reservation | undefined; victims: readonly string[] }
  /** Given when a workload first has to wait, and again only when the reason is another. */
  | { kind: 'wait'; uid: string; reason: Reason };

/** Pods of one set, on the flavor that they were given. */
export interface PodsToPlace {
  podSet: PodSetDemand;
  count: number;
  flavor: ResourceFlavor;
  /** Where `flavor` stands for several: those whose holders may be in the way. */
  shortOf?: readonly string[];
}

export interface Unplaced {
  podSet: string;
  /** Names nothing that changes as other pods come and go. */
  why: string;
}

/** Starts the names under which the core occupies the nodes that it keeps for waiting workloads. */
export const KEPT = 'kept/';

/** A quick count of the room for some pods, as one workload at a time is supposed gone or back. */
export interface Gauge {
  /** Each call must change whether that workload is gone. */
  suppose(uid: string, isGone: boolean): void;
  /** Its yes may be wrong, but never its no. */
  mayFit(): boolean;
}

/** What the core asks about nodes, for flavors that have a topology or must fit. */
export interface Placer {
  hasTopology(name: string): boolean;
  /**
   * Why the pod set cannot have the flavor, however empty its nodes are. `implied` says that every flavor of the
   * ClusterQueue has a topology.
   */
  objection(podSet: PodSetDemand, flavor: ResourceFlavor, implied: boolean): string | undefined;
  /** Places all the sets or none, as if those workloads held nothing. It changes nothing. */
  place(
    sets: readonly PodsToPlace[],
    without: ReadonlySet<string>,
  ): { placed: ReadonlyMap<string, Placement> } | Unplaced;
  /** It is good for as long as the placer is asked only to place with the same workloads gone. */
  gauge?(sets: readonly PodsToPlace[], without: ReadonlySet<string>): Gauge;
  /** Whether pods that were started for this workload are on nodes. */
  hasPods?(uid: string): boolean;
  /** Replaces what this workload takes of the nodes. With no sets, it takes nothing. */
  occupy(uid: string, sets: readonly (PodsToPlace & { placement?: Placement })[]): void;
}
