import type { AppWrapper, Component, ComponentStatus, Template } from '../../../api/appwrapper.ts';
import { mustBeLeft } from '../../../jobs/appwrapper/autopilot.ts';
import { type ComponentKind, componentKindOf } from '../../../jobs/appwrapper/component-kinds.ts';
import { componentsOf, objectFor } from '../../../jobs/appwrapper/components.ts';
import { holds, mayExist } from '../../../jobs/appwrapper/draft.ts';
import { isDeploying } from '../../../jobs/appwrapper/phases.ts';
import type { SeenComponent, Sighting } from '../../../jobs/appwrapper/sighting.ts';
import type { KubeClient } from '../../../kube/client.ts';
import { ApiError, isNotFound, isStaleWrite, messageOf, unlessNotFound } from '../../../kube/errors.ts';
import { nameOf, qualifiedName } from '../../../kube/objects.ts';
import { PODS } from '../../../kube/resources.ts';
import type { NodeCaches } from '../../node-caches.ts';
import { isCustom, noCrdFor } from './access.ts';
import { type ComponentSummary, type PodSummary, summarize, type Watches } from './watches.ts';

/** No later try could end otherwise. */
class LastingFault extends Error {}

/** The objects of one deployed AppWrapper, for the length of one reconcile. */
export class Deployment {
  readonly #client: KubeClient;
  readonly #watches: Watches;
  readonly #wrapper: AppWrapper;
  readonly #namespace: string | undefined;
  readonly #found: { kind: ComponentKind; object: ComponentSummary }[] = [];
  #pods: PodSummary[] = [];
  /** A component may change without an event, since no watch shows it yet or its label was removed. */
  unwatched = false;

  constructor(client: KubeClient, watches: Watches, wrapper: AppWrapper) {
    this.#client = client;
    this.#watches = watches;
    this.#wrapper = wrapper;
    this.#namespace = wrapper.metadata?.namespace;
  }

  /** Looks at its objects, having created those that are due if it may. */
  async sight(nodes: NodeCaches['nodes'], mayCreate: boolean): Promise<Omit<Sighting, 'queued'>> {
    const wrapper = this.#wrapper;
    const components: (SeenComponent | undefined)[] = [];
    let creationFault: Sighting['creationFault'];
    for (const [index, status] of (wrapper.status?.componentStatus ?? []).entries()) {
      const [kind, component] = [componentKindOf(status), componentsOf(wrapper)[index]];
      if (!kind || !mayExist(status)) continue;
      if (!component || !mayCreate || !isDeploying(wrapper) || holds(status, 'ResourcesDeployed')) {
        components[index] = await this.#find(kind, status);
      } else if (!creationFault) {
        components[index] = await this.#create(kind, component, status, index).catch((error: unknown) => {
          const message = `Cannot create ${status.kind} ${status.name}: ${messageOf(error)}`;
          creationFault = { message, lasting: error instanceof LastingFault };
          return undefined;
        });
      }
    }
    // The pods that another controller started have nothing but the label.
    this.#pods = this.#watches.pods
      .byIndex('wrapper', qualifiedName(wrapper))
      .filter(({ owner }) => owner === wrapper.metadata?.uid || (!owner && !wrapper.status?.accepted));
    const pods = this.#pods.map(({ seen, gpuNode }) =>
      gpuNode && mustBeLeft(nodes.get(gpuNode)) ? { ...seen, mustLeave: gpuNode } : seen,
    );
    return { components, pods, creationFault };
  }

  /** Deletes what `sight` found. One that fails does not spare the rest. */
  async remove(forceful: boolean): Promise<void> {
    const doomed = this.#found.filter(({ object }) => !object.seen.deleting);
    const pods = this.#pods.filter(({ forced }) => forceful && !forced);
    const results = await Promise.allSettled([
      ...doomed.map(({ kind, object }) => this.#delete(kind.name, object, {})),
      ...pods.map((pod) => this.#delete(PODS, pod, { gracePeriodSeconds: 0 })),
    ]);
    for (const result of results) if (result.status === 'rejected') throw result.reason;
  }

  async #delete(
    kind: ComponentKind['name'],
    object: Template,
    how: { gracePeriodSeconds?: number },
  ): Promise<void> {
    const target = { name: nameOf(object), namespace: this.#namespace };
    await this.#client
      .delete(kind, target, { preconditions: { uid: object.metadata?.uid }, ...how })
      .catch(unlessNotFound);
  }

  async #find(kind: ComponentKind, status: ComponentStatus): Promise<SeenComponent | undefined> {
    const { name, uid } = status;
    const isOwn = ({ owner, seen }: ComponentSummary): boolean =>
      uid ? seen.uid === uid : owner === this.#wrapper.metadata?.uid;
    let object = this.#watches.cached(kind, name, this.#namespace);
    if (!object || !isOwn(object)) {
      // Only the API server can say that it is gone, and quota is freed on that.
      const stored = await this.#client
        .get<Template>(kind.name, { name, namespace: this.#namespace })
        .catch(unlessNotFound);
      object = stored && summarize(kind, stored);
      if (!object || !isOwn(object)) {
        const succeeded = uid && this.#watches.succeeded.get(qualifiedName(this.#wrapper))?.has(uid);
        return succeeded ? { uid, deleting: true, gone: true, outcome: 'Succeeded' } : undefined;
      }
      this.#watches.follow(kind);
      this.unwatched = true;
    }
    this.#found.push({ kind, object });
    return object.seen;
  }

  async #create(
    kind: ComponentKind,
    component: Component,
    status: ComponentStatus,
    index: number,
  ): Promise<SeenComponent> {
    let wanted: Template;
    try {
      wanted = objectFor(this.#wrapper, component, index);
    } catch (error) {
      throw new LastingFault(messageOf(error));
    }
    try {
      const created = await this.#client.create<Template>(kind.name, wanted);
      // The cache trims what it is given.
      this.#watches.follow(kind).anticipate(created as ComponentSummary);
      return summarize(kind, created).seen;
    } catch (error) {
      if (isStaleWrite(error)) return this.#createdEarlier(kind, status);
      if (isNotFound(error) && isCustom(kind.name)) throw new LastingFault(noCrdFor(kind.name));
      const invalid = error instanceof ApiError && ['Invalid', 'BadRequest'].includes(error.reason);
      throw invalid ? new LastingFault(error.message) : error;
    }
  }

  async #createdEarlier(kind: ComponentKind, { name }: ComponentStatus): Promise<SeenComponent> {
    const { owner, seen } = summarize(
      kind,
      await this.#client.get<Template>(kind.name, { name, namespace: this.#namespace }),
    );
    if (owner === this.#wrapper.metadata?.uid) return seen;
    const message = 'one of that name exists, and is not of this AppWrapper';
    throw seen.deleting ? new Error(message) : new LastingFault(message);
  }
}
