import {
  NODE_FEATURE_DISCOVERIES,
  NODE_FEATURE_GROUPS,
  NODE_FEATURE_RULES,
  NODE_FEATURES,
  type NodeFeature,
  type NodeFeatureDiscovery,
  type NodeFeatureGroup,
  type NodeFeatureRule,
} from '../../api/kinds.ts';
import { NODE_NAME_LABEL } from '../../api/nfd/names.ts';
import type { CacheOptions, WatchCache } from '../../kube/cache.ts';
import { qualifiedName } from '../../kube/objects.ts';
import { NAMESPACES, type Resource } from '../../kube/resources.ts';
import type { KubeObject, Namespace } from '../../kube/types.ts';
import type { Activation } from '../activation.ts';
import { isWorkers, type Trust, untrusted } from './compile.ts';

export const BY_NODE = 'node';

/** The objects that users write. During a trial, an older NFD may lack some of the kinds. */
export class Sources {
  readonly ruleSets: WatchCache<NodeFeatureRule> | undefined;
  readonly groups: WatchCache<NodeFeatureGroup> | undefined;
  readonly nodeFeatures: WatchCache<NodeFeature> | undefined;
  readonly discoveries: ReadonlyMap<Resource<NodeFeatureDiscovery>, WatchCache<NodeFeatureDiscovery>>;
  readonly selectedNamespaces: WatchCache<Namespace> | undefined;
  readonly trust: Trust;
  /** NFD's namespace selector is about NodeFeatures alone. */
  readonly nodeFeatureTrust: Trust;

  constructor({ runner, kinds, install }: Activation, namespaceSelector: string | undefined) {
    const watch = <T extends KubeObject>(
      kind: Resource<T>,
      options?: Omit<CacheOptions<T>, 'log'>,
    ): WatchCache<T> | undefined => (kinds.includes(kind) ? runner.watch(kind, options) : undefined);
    this.ruleSets = watch(NODE_FEATURE_RULES);
    this.groups = watch(NODE_FEATURE_GROUPS);
    this.nodeFeatures = watch(NODE_FEATURES, {
      indexes: { [BY_NODE]: ({ metadata }) => [metadata?.labels?.[NODE_NAME_LABEL] ?? ''] },
      // Each of these is 100 KB.
      trim: (object) => (isWorkers(object) ? { ...object, spec: {} } : object),
    });
    this.discoveries = new Map(
      NODE_FEATURE_DISCOVERIES.filter((kind) => kinds.includes(kind)).map((kind) => [
        kind,
        runner.watch(kind),
      ]),
    );
    if (namespaceSelector !== undefined) {
      this.selectedNamespaces = runner.watch(NAMESPACES, { labelSelector: namespaceSelector });
    }

    const ownNamespace = install.namespace;
    const listed = new Set([ownNamespace, ...install.settings.features.namespaces]);
    this.trust = { ownNamespace, allows: (name) => listed.has(name) };
    this.nodeFeatureTrust = {
      ownNamespace,
      allows: (name) => listed.has(name) || this.selectedNamespaces?.get(name) !== undefined,
    };
  }

  /** The oldest NodeFeatureDiscovery that counts, so that adding another changes nothing. */
  get discoveryInForce(): NodeFeatureDiscovery | undefined {
    const rank = (object: NodeFeatureDiscovery): string =>
      `${object.metadata?.creationTimestamp} ${qualifiedName(object)} ${object.apiVersion}`;
    return [...this.discoveries.values()]
      .flatMap((cache) => cache.list())
      .filter((object) => !object.metadata?.deletionTimestamp && !untrusted(object, this.trust))
      .sort((a, b) => (rank(a) < rank(b) ? -1 : 1))[0];
  }
}
