import type { KindName } from '../api/crd.ts';
import { KUEUE_GROUP } from '../api/kueue/names.ts';

/**
 * For each operation that is reviewed, the CEL that must hold for the coordinator to be asked. It sees `object`,
 * `oldObject` and `request`. An error in it refuses the write, so optional fields need `.?`.
 */
export type Triggers = Partial<Record<'CREATE' | 'UPDATE', string>>;

/**
 * - `all`: every object in every namespace. Not for Kubernetes' own kinds.
 * - `queued`: in managed namespaces, those that have or had the queue label, and those without it where they would be
 *   queued all the same: beside a LocalQueue named `default`, or under `manageJobsWithoutQueueName`.
 * - `managed`, `started`: those that have or had the label `managed` or `podset`.
 *
 * Only `all` reaches kube-system and Berth's own namespace.
 */
export type Selection = 'all' | 'queued' | 'managed' | 'started';

/** When the API server asks a kind's `Reviewer`. It never does so about the coordinator's own writes. */
export interface QueueHook {
  kind: KindName;
  /** Such as `status`. The hook is then about that alone. */
  subresource?: string;
  selects: Selection;
  /** The hook is registered only while the configuration's `frameworks` has one of these. */
  frameworks?: readonly string[];
  /** For `setDefaults`. */
  defaulting?: Triggers;
  /** For `validate`. */
  validating?: Triggers;
}

export const ALWAYS = 'true';

/** Whether an update changes a field, such as `spec.suspend`. */
export function changes(path: string): string {
  const field = path.replaceAll(/^|\./g, '.?');
  return `object${field} != oldObject${field}`;
}

/** Whether an update adds, changes or removes a label or an annotation whose key starts so. */
export function changesKeys(prefix = `${KUEUE_GROUP}/`): string {
  const differs = (one: string, other: string, map: string): string =>
    `${one}.metadata.?${map}.orValue({}).exists(key, key.startsWith('${prefix}') && ` +
    `${other}.metadata.?${map}[?key] != ${one}.metadata.?${map}[?key])`;
  return anyOf(
    ...['labels', 'annotations'].flatMap((map) => [
      differs('object', 'oldObject', map),
      differs('oldObject', 'object', map),
    ]),
  );
}

export function anyOf(...conditions: string[]): string {
  return conditions.map((condition) => `(${condition})`).join(' || ');
}

/** The garbage collector only ever removes owners, and makes the others not block. */
export const ADDS_OWNER =
  'object.metadata.?ownerReferences.orValue([]).exists(owner, ' +
  '!oldObject.metadata.?ownerReferences.orValue([]).exists(old, ' +
  'old.uid == owner.uid && old.?controller == owner.?controller))';

/** What matters in an update of a job. Finalizers and others' labels then change with every coordinator down. */
export const JOB_CHANGES = anyOf(changes('spec'), changesKeys(), ADDS_OWNER);
