// A Workload is charged by templates, but its pods use claims, and a tenant can replace either at any time.
import type { DeviceCatalog } from '../../../admission/devices/charge.ts';
import { type ClaimCheck, checkClaims } from '../../../admission/devices/claims.ts';
import { type Templates, templateNamesOf } from '../../../admission/devices/templates.ts';
import type { Workload } from '../../../api/kueue/kinds.ts';
import { LABEL } from '../../../api/kueue/names.ts';
import { unlessNotFound } from '../../../kube/errors.ts';
import { parseQualifiedName, qualifiedName } from '../../../kube/objects.ts';
import { PODS } from '../../../kube/resources.ts';
import type { Pod } from '../../../kube/types.ts';
import type { QueueContext } from '../context.ts';
import { chargedUntil, workloadOf } from '../started-pods.ts';

export interface ClaimSources {
  catalog(): DeviceCatalog | undefined;
  /** Undefined if it was admitted under another leader. */
  chargedFor(workload: Workload): Templates | undefined;
}

/** Measures pods' claims, and deletes any started pod, a job's too, whose claims cost more than it is charged. */
export class PodClaims {
  /** Is told the `namespace/name` of a pod whose claims have changed. */
  onChange: (pod: string) => void = () => {};
  readonly #context: QueueContext;
  readonly #sources: ClaimSources;
  readonly #inspect: (pod: string) => void;

  constructor(context: QueueContext, sources: ClaimSources) {
    this.#context = context;
    this.#sources = sources;
    this.#inspect = context.runner.control('pod-claims', (key) => this.#stopIfOver(key));
    context.startedPods.onChange(({ before, after }) => {
      // Until it has a node, its status may come to name another claim.
      const key = after && !before?.spec?.nodeName && qualifiedName(after);
      if (key && sources.catalog()?.claimsOf(key).length) this.#inspect(key);
    });
  }

  changed(pod: string): void {
    this.#inspect(pod);
    this.onChange(pod);
  }

  check(pod: Pod, workload: Workload, podSet: string): ClaimCheck {
    const { resources } = this.#context.config;
    if (!pod.spec?.resourceClaims?.length || resources.deviceClassMappings.length === 0)
      return { known: true };
    const [catalog, templates] = [this.#sources.catalog(), this.#sources.chargedFor(workload)];
    if (!catalog) return { known: false };
    const clusterQueue = this.#context.clusterQueues.get(workload.status?.admission?.clusterQueue ?? '');
    return checkClaims(pod, { workload, podSet, templates, clusterQueue }, catalog, resources);
  }

  async #stopIfOver(key: string): Promise<void> {
    const { runner, startedPods, workloads } = this.#context;
    const started = startedPods.get(key);
    const workload = started && workloads.get(workloadOf(started));
    if (!workload?.status?.admission || templateNamesOf(workload).length === 0) return;
    const pod = await runner.client.get(PODS, parseQualifiedName(key)).catch(unlessNotFound);
    if (!pod || pod.metadata?.uid !== started?.metadata?.uid || chargedUntil(pod) < Infinity) return;

    const { excess } = this.check(pod, workload, pod.metadata?.labels?.[LABEL.podSet] ?? '');
    if (excess) {
      runner.warn(workload, 'ClaimsExceedAdmission', `Pod ${pod.metadata?.name} is deleted. ${excess}`);
      await startedPods.delete(pod);
    }
  }
}
