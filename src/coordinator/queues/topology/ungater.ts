import type { Labels } from '../../../admission/node-fit.ts';
import { releasesOf } from '../../../admission/topology/releases.ts';
import type { Workload } from '../../../api/kueue/kinds.ts';
import { GATE } from '../../../api/kueue/names.ts';
import { isStaleWrite, unlessNotFound } from '../../../kube/errors.ts';
import { qualifiedName, unchangedSince } from '../../../kube/objects.ts';
import type { Pod } from '../../../kube/types.ts';
import type { QueueContext } from '../context.ts';
import type { CheckedSet } from './node-health.ts';
import { isGated, isLeaving, type PlacedSet } from './placed-sets.ts';

const WRITES_AT_ONCE = 16;
const JOB_INDEX = 'batch.kubernetes.io/job-completion-index';

/** Gives gated pods their domains. */
export class Ungater {
  readonly #context: Pick<QueueContext, 'workloads' | 'startedPods'>;
  /**
   * A write that failed may have landed, or may yet. It names the pod's version, so the doubt lasts exactly as long
   * as the cache holds this copy of the pod.
   */
  readonly #promised = new WeakMap<Pod, Labels>();

  constructor(context: Pick<QueueContext, 'workloads' | 'startedPods'>) {
    this.#context = context;
  }

  /** It stops early if the Workload changes, which brings it here again. */
  async release(workload: Workload, sets: readonly CheckedSet[]): Promise<void> {
    const releases = sets.flatMap((set) => {
      if (!set.pods.some(isGated)) return [];
      const members = set.pods.map((pod) => ({
        pod,
        labels: pod.metadata?.labels,
        nodeSelector: pod.spec?.nodeSelector,
        gated: isGated(pod),
        leaving: isLeaving(pod),
        promised: this.#promised.get(pod),
      }));
      const ranking = { request: set.podSet.topologyRequest, firstIndex: firstIndexOf(set, sets) };
      return releasesOf(set.placement, members, ranking, (values) => !set.closed.has(values.at(-1) ?? ''));
    });

    const errors: unknown[] = [];
    while (releases.length > 0 && this.#context.workloads.get(qualifiedName(workload)) === workload) {
      const batch = releases.splice(0, WRITES_AT_ONCE);
      await Promise.all(
        batch.map(({ pod, selector }) =>
          this.#ungate(pod.pod, selector).catch((error) => errors.push(error)),
        ),
      );
    }
    if (errors.length > 0) throw errors.find((error) => !isStaleWrite(error)) ?? errors[0];
  }

  async #ungate(pod: Pod, nodeSelector: Labels): Promise<void> {
    const schedulingGates = pod.spec?.schedulingGates?.filter(({ name }) => name !== GATE.topology);
    const body = { metadata: unchangedSince(pod), spec: { nodeSelector, schedulingGates } };
    this.#promised.set(pod, nodeSelector);
    await this.#context.startedPods.patch(pod, { type: 'merge', body }).catch(unlessNotFound);
  }
}

/** A leader and its workers are numbered together, the leader first, unless each set is a Job of its own. */
function firstIndexOf({ podSet }: PlacedSet, sets: readonly PlacedSet[]): number {
  const { podSetGroupName, podIndexLabel } = podSet.topologyRequest ?? {};
  if (podSetGroupName === undefined || podIndexLabel === JOB_INDEX) return 0;
  const group = sets.filter((each) => each.podSet.topologyRequest?.podSetGroupName === podSetGroupName);
  return group.find((each) => each.podSet.count === 1)?.podSet === podSet ? 0 : 1;
}
