import { once } from 'node:events';
import { type Template, WRAPPER_LABEL, WRAPPER_UID } from '../../../api/appwrapper.ts';
import { usesGpus } from '../../../jobs/appwrapper/autopilot.ts';
import type { ComponentKind } from '../../../jobs/appwrapper/component-kinds.ts';
import { footprintOf, podCount } from '../../../jobs/appwrapper/pod-sets.ts';
import type { SeenComponent, SeenPod } from '../../../jobs/appwrapper/sighting.ts';
import type { Change, WatchCache } from '../../../kube/cache.ts';
import { outlineOf } from '../../../kube/objects.ts';
import { PODS } from '../../../kube/resources.ts';
import type { KubeObject, Pod } from '../../../kube/types.ts';
import type { Runner } from '../../runner.ts';

/** All that is kept of an object. */
interface Summary<Seen> extends KubeObject {
  /** The AppWrapper that its label names, as `namespace/name`. */
  wrapper: string;
  /** The UID of the AppWrapper that it says it is of. */
  owner: string | undefined;
  seen: Seen;
}
export type ComponentSummary = Summary<SeenComponent>;
export type PodSummary = Summary<SeenPod> & { gpuNode?: string; forced: boolean };

/** Follows the objects that carry an AppWrapper's label. A kind is watched only from when one of it is deployed. */
export class Watches {
  readonly #runner: Runner;
  readonly #changed: (wrapper: string) => void;
  readonly #components = new Map<ComponentKind, WatchCache<ComponentSummary>>();
  /** By AppWrapper, the UIDs of its components that succeeded, as one may be deleted before it is looked at. */
  readonly succeeded = new Map<string, Set<string>>();
  readonly pods: WatchCache<PodSummary>;
  /** Resolves once the pods have been listed, or never will be. */
  readonly settled: Promise<unknown>;

  constructor(parent: Runner, changed: (wrapper: string) => void) {
    this.#runner = parent.child();
    this.#changed = changed;
    this.pods = this.#runner.watch<PodSummary>(
      { ...PODS, objectType: undefined },
      {
        labelSelector: WRAPPER_LABEL.name,
        trim: summarizePod,
        indexes: {
          wrapper: ({ wrapper }) => [wrapper],
          gpuNode: ({ gpuNode }) => (gpuNode ? [gpuNode] : []),
        },
      },
    );
    this.pods.onChange((change) => this.#announce(change));
    this.settled = Promise.race([this.pods.whenSynced, once(this.#runner.signal, 'abort')]);
  }

  /** One that is missing here may still exist. */
  cached(kind: ComponentKind, name: string, namespace: string | undefined): ComponentSummary | undefined {
    return this.#components.get(kind)?.get(name, namespace);
  }

  /** For a kind of which an object was just seen, so that it is surely served. */
  follow(kind: ComponentKind): WatchCache<ComponentSummary> {
    let cache = this.#components.get(kind);
    if (cache) return cache;
    cache = this.#runner.watch<ComponentSummary>(kind.name, {
      labelSelector: WRAPPER_LABEL.name,
      trim: (object) => summarize(kind, object),
    });
    cache.onChange((change) => {
      const { wrapper = '', seen } = change.after ?? {};
      if (seen?.outcome === 'Succeeded')
        this.succeeded.set(wrapper, new Set(this.succeeded.get(wrapper)).add(seen.uid));
      this.#announce(change);
    });
    this.#components.set(kind, cache);
    return cache;
  }

  stop(): Promise<void> {
    return this.#runner.stop();
  }

  #announce({ before, after }: Change<Summary<unknown>>): void {
    for (const each of [before, after]) if (each) this.#changed(each.wrapper);
  }
}

export function summarize(kind: ComponentKind, object: Template): ComponentSummary {
  const { uid = '', deletionTimestamp, ownerReferences } = object.metadata ?? {};
  const seen: SeenComponent = { uid, deleting: deletionTimestamp !== undefined };
  try {
    seen.outcome = kind.outcome?.(object);
    seen.pods = podCount(kind.podSets?.(object) ?? []);
    seen.footprint = footprintOf(object);
  } catch {
    // It was edited into something that has no footprint, which is a change like any other.
  }
  const owner = ownerReferences?.find(({ controller }) => controller)?.uid;
  return { ...outlineOf(object), wrapper: wrapperOf(object), owner, seen };
}

function summarizePod(pod: Pod): PodSummary {
  const { metadata = {}, spec, status = {} } = pod;
  const exitCodes = [...(status.initContainerStatuses ?? []), ...(status.containerStatuses ?? [])]
    .filter(
      ({ name }) =>
        !spec?.initContainers?.some((each) => each.name === name && each.restartPolicy === 'Always'),
    )
    .flatMap(({ state }) => state?.terminated?.exitCode || []);
  return {
    ...outlineOf(pod),
    wrapper: wrapperOf(pod),
    owner: metadata.annotations?.[WRAPPER_UID],
    gpuNode: spec && usesGpus(spec) ? spec.nodeName : undefined,
    forced: metadata.deletionGracePeriodSeconds === 0,
    seen: { phase: status.phase ?? 'Pending', deleting: metadata.deletionTimestamp !== undefined, exitCodes },
  };
}

function wrapperOf({ metadata }: KubeObject): string {
  return `${metadata?.namespace}/${metadata?.labels?.[WRAPPER_LABEL.name]}`;
}
