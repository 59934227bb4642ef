import { timeText } from '../../../api/conditions.ts';
import { FINALIZER, LABEL } from '../../../api/kueue/names.ts';
import { hasFinalizer, isDeleted, TERMINATION_TARGET } from '../../../jobs/pods/marks.ts';
import type { Cause } from '../../../jobs/pods/plan.ts';
import type { KubeClient } from '../../../kube/client.ts';
import { isRefusal, unlessNotFound } from '../../../kube/errors.ts';
import { hasCondition, nameOf, unchangedSince } from '../../../kube/objects.ts';
import { PODS } from '../../../kube/resources.ts';
import type { Pod } from '../../../kube/types.ts';
import type { Parties } from './parties.ts';

/** The writes to queued pods. None is made twice while the watch is behind. */
export class PodWrites {
  readonly #client: KubeClient;
  readonly #parties: Parties;
  readonly #deleted = new Set<string | undefined>();
  readonly #released = new WeakSet<Pod>();

  constructor(client: KubeClient, parties: Parties) {
    this.#client = client;
    this.#parties = parties;
    parties.pods.onChange(({ before, after }) => after ?? this.#deleted.delete(before?.metadata?.uid));
  }

  /** Fails if the pod has changed, since it was measured as it was. */
  async start(pod: Pod, { metadata, spec }: Pod): Promise<void> {
    const { pods, starting } = this.#parties;
    const { nodeSelector, tolerations, schedulingGates = [] } = spec ?? {};
    const body = {
      metadata: { ...unchangedSince(pod), labels: metadata?.labels, annotations: metadata?.annotations },
      spec: { nodeSelector, tolerations, schedulingGates },
    };
    const wasInDoubt = starting.has(pod);
    starting.add(pod);
    try {
      await pods.patch(pod, { type: 'merge', body }).catch(unlessNotFound);
    } catch (error) {
      if (isRefusal(error) && !wasInDoubt) starting.delete(pod);
      throw error;
    }
  }

  /** The condition tells the pod's own controller why it went. */
  async stop(pod: Pod, cause: Cause): Promise<void> {
    if (!hasCondition(pod, TERMINATION_TARGET)) {
      const condition = {
        type: TERMINATION_TARGET,
        status: 'True',
        lastTransitionTime: timeText(Date.now()),
      };
      const body = {
        metadata: { uid: pod.metadata?.uid },
        status: { conditions: [{ ...condition, ...cause }] },
      };
      const marked = await this.#parties.pods
        .patch(pod, { type: 'strategic', body }, 'status')
        .catch(unlessNotFound);
      if (!marked) return;
    }
    await this.delete(pod);
  }

  async delete(pod: Pod): Promise<void> {
    const { pods } = this.#parties;
    const uid = pod.metadata?.uid;
    if (isDeleted(pod) || this.#deleted.has(uid)) return;
    await pods.delete(pod);
    if (pods.get(`${pod.metadata?.namespace}/${nameOf(pod)}`)?.metadata?.uid === uid) this.#deleted.add(uid);
  }

  /** It names the one finalizer, and so does not conflict with the kubelet's writes. */
  async release(pod: Pod): Promise<void> {
    if (this.#released.has(pod)) return;
    const { uid, namespace } = pod.metadata ?? {};
    const body = { metadata: { uid, '$deleteFromPrimitiveList/finalizers': [FINALIZER.managedPod] } };
    this.#released.add(pod);
    try {
      await this.#client
        .patch(PODS, { name: nameOf(pod), namespace }, { type: 'strategic', body })
        .catch(unlessNotFound);
    } catch (error) {
      this.#released.delete(pod);
      throw error;
    }
  }

  /** Whether a pod that has left the cache may only have lost its label, as it can where no webhook reaches. */
  mayBeStranded(pod: Pod): boolean {
    return hasFinalizer(pod) && !this.#released.has(pod);
  }

  async releaseIfStranded(target: { name: string; namespace?: string }): Promise<void> {
    const pod = await this.#client.get(PODS, target).catch(unlessNotFound);
    if (pod && hasFinalizer(pod) && pod.metadata?.labels?.[LABEL.managed] === undefined)
      await this.release(pod);
  }
}
