import type { QueueConfig } from '../../api/kueue/config.ts';
import type { KubeClient } from '../../kube/client.ts';
import type { KubeObject } from '../../kube/types.ts';
import type { Findings } from '../webhooks/review.ts';

/** One write that the API server asks about. */
export interface Review<T> {
  /** On creation it may have no name yet. */
  object: T;
  /** Absent on creation. */
  oldObject?: T;
  /** Empty for a cluster-scoped kind. */
  namespace: string;
  subresource?: string;
  user: { username: string; uid?: string; groups?: string[]; extra?: Record<string, string[]> };
  config: QueueConfig;
  /** It must store nothing, since the write may be a dry run. Creating an access review is fine. */
  client: Pick<KubeClient, 'get' | 'list' | 'create'>;
  /** For the client's calls. It ends them once the API server has stopped waiting. */
  signal: AbortSignal;
}

type Verdict = Partial<Findings> | Promise<Partial<Findings>>;

/** The webhooks of one kind. They run on every replica, in the webhook's thread, and never see the leader's own writes. */
export interface Reviewer<T extends KubeObject = KubeObject> {
  /** Edits `object`, which is a copy. */
  setDefaults?(review: Review<T>): Verdict;
  /** Each error starts with the path of its field. */
  validate?(review: Review<T>): Verdict;
}
