import type { QueueConfig } from '../../api/kueue/config.ts';
import type { KubeObject } from '../../kube/types.ts';
import type { Verdict, Write } from '../webhooks/review.ts';

export interface Review<T> extends Omit<Write<T>, 'kind' | 'resource' | 'settings'> {
  config: QueueConfig;
}

/** The webhooks of one kind. They run on every replica, in the webhook's thread, and never see the leader's own writes. */
export interface Reviewer<T extends KubeObject = KubeObject> {
  /** Edits `object`, which is a copy. */
  setDefaults?(review: Review<T>): Verdict;
  /** Each error starts with the path of its field. */
  validate?(review: Review<T>): Verdict;
}
