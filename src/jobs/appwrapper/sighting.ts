// What the controller has seen of an AppWrapper's objects, from which its next phase follows.
import type { Outcome } from './component-kinds.ts';

export interface Problem {
  reason: string;
  message: string;
}

export interface SeenComponent {
  uid: string;
  deleting: boolean;
  /** It has left the cluster, and this is how it was last seen. */
  gone?: boolean;
  outcome?: Outcome;
  footprint?: string;
  /** The most pods that it would run at once. */
  pods?: number;
}

export interface SeenPod {
  phase: string;
  deleting: boolean;
  /** Of its containers that failed. */
  exitCodes: readonly number[];
  /** Its node, if it uses GPUs there that have to be left. */
  mustLeave?: string;
}

export const NOTHING: Sighting = { components: [], pods: [], queued: false };

export interface Sighting {
  /** In the order of the spec. Undefined for one that surely does not exist. */
  components: readonly (SeenComponent | undefined)[];
  pods: readonly SeenPod[];
  /** It is charged to a quota, and may use no more than it was admitted with. */
  queued: boolean;
  /** Why it must not run at all. */
  refusal?: Problem;
  /** Why a component could not be created just now. */
  creationFault?: { message: string; lasting: boolean };
}
