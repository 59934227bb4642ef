import type { Condition, LabelSelector } from '../../api/common.ts';
import { withTransitionTimes } from '../../api/conditions.ts';
import { digestOf } from '../../api/digest.ts';
import type { DevicePolicy, IntelPlugin } from '../../api/kinds.ts';
import type { WatchCache } from '../../kube/cache.ts';
import { unlessNotFound } from '../../kube/errors.ts';
import { nameOf, unchangedSince } from '../../kube/objects.ts';
import type { Resource } from '../../kube/resources.ts';
import type { KubeObject } from '../../kube/types.ts';
import type { Runner } from '../runner.ts';
import type { Compilation } from './compile.ts';
import type { Fleet, Subject } from './fleet.ts';
import { judge, type Verdict } from './verdict.ts';

type Reported = KubeObject & { status?: { conditions?: Condition[] } };

/** How a kind selects nodes, and what its status holds besides conditions. */
export interface StatusForm<T> {
  selectorOf(object: T): LabelSelector | undefined;
  fieldsOf(verdict: Verdict): object;
}

export const POLICY_STATUS: StatusForm<DevicePolicy> = {
  selectorOf: ({ spec }) => spec.nodeSelector,
  fieldsOf: ({ nodesWithDevices, devices }) => ({ nodes: nodesWithDevices, devices }),
};

export const PLUGIN_STATUS: StatusForm<IntelPlugin> = {
  selectorOf: ({ spec }) => ({ matchLabels: spec?.nodeSelector }),
  fieldsOf: ({ selected, inForce, answered }) => ({
    desiredNumberScheduled: selected,
    numberReady: inForce,
    nodeNames: answered.length > 0 ? answered : undefined,
  }),
};

export interface Reporting<T extends KubeObject> {
  kind: Resource<T>;
  cache: WatchCache<T>;
  form: StatusForm<T>;
  compile: (object: T) => Compilation;
}

/** Keeps the status of each object of a kind. Returns what has one looked at again. */
export function keepStatuses<T extends Reported>(
  runner: Runner,
  fleet: Fleet,
  { kind, cache, form, compile }: Reporting<T>,
): (object: T) => void {
  const subjectFor = (object: T): Subject => ({
    source: `${kind.kind}/${nameOf(object)}`,
    generation: object.metadata?.generation,
    selector: form.selectorOf(object),
  });

  const enqueue = runner.control(`${kind.plural}-status`, async (name) => {
    const object = cache.get(name);
    if (!object) return;
    const { status: stored = {}, metadata: { generation: observedGeneration } = {} } = object;
    const verdict = judge(fleet.standings(subjectFor(object)), compile(object).fault);
    const conditions = verdict.conditions.map((condition) => ({ ...condition, observedGeneration }));
    const status = {
      ...form.fieldsOf(verdict),
      conditions: withTransitionTimes(conditions, stored.conditions ?? [], new Date()),
    };
    if (digestOf(status) === digestOf(stored)) return;

    // All else goes, such as the operator's controlledDaemonSet.
    const fields = new Map<string, unknown>(Object.keys(stored).map((key) => [key, null]));
    for (const [key, value] of Object.entries(status)) fields.set(key, value ?? null);
    const body = { metadata: unchangedSince(object), status: Object.fromEntries(fields) };
    const written = await runner.client
      .patch(kind, { name, subresource: 'status' }, { type: 'merge', body })
      .catch(unlessNotFound);
    // Just after an adoption the operator's schema, which has no conditions, may still be in force.
    if (written && !written.status?.conditions) throw new Error('the API server dropped the conditions');
  });

  const review = (object: T): void => enqueue(nameOf(object), fleet.gatherMs);
  cache.onChange(({ after }) => after && review(after));
  fleet.onChange((concerns) => {
    for (const object of cache.list()) if (concerns(subjectFor(object))) review(object);
  });
  return review;
}
