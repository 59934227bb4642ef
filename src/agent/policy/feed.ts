import { isDeepStrictEqual } from 'node:util';
import type { Logger } from 'pino';
import { ALL_NODES, AUDIENCE_LABEL } from '../../api/berth/names.ts';
import { audienceOf } from '../../api/digest.ts';
import { NODE_POLICIES, type NodePolicy } from '../../api/kinds.ts';
import type { Host } from '../../hardware/host.ts';
import { WatchCache } from '../../kube/cache.ts';
import type { KubeClient } from '../../kube/client.ts';
import { messageOf } from '../../kube/errors.ts';
import { loadPolicy, SAVED_POLICY, savePolicy, type ServingPolicy } from './saved.ts';
import { completeSet, type PolicySet } from './set.ts';

export interface PolicySource {
  /** The last complete set that the API server gave this process. Only that may change the Node. */
  readonly current: PolicySet | undefined;
  /** From that set, or else from the last run. */
  readonly serving: ServingPolicy | undefined;
  run?(signal: AbortSignal): Promise<void>;
}

export interface FeedDeps {
  host: Host;
  client: KubeClient;
  nodeName: string;
  log: Logger;
  onChange: () => void;
}

/** Follows the NodePolicy objects that are meant for this node. */
export class PolicyFeed implements PolicySource {
  readonly #deps: FeedDeps;
  readonly #policies: WatchCache<NodePolicy>;
  #current: PolicySet | undefined;
  #serving: ServingPolicy | undefined;
  #saved: ServingPolicy | undefined;
  #review: NodeJS.Immediate | undefined;

  constructor(deps: FeedDeps) {
    const { host, client, nodeName, log } = deps;
    this.#deps = deps;
    try {
      this.#serving = this.#saved = loadPolicy(host);
    } catch (error) {
      log.warn({ file: SAVED_POLICY, reason: messageOf(error) }, 'cannot use the saved policy');
    }
    const labelSelector = `${AUDIENCE_LABEL} in (${ALL_NODES},${audienceOf(nodeName)})`;
    this.#policies = new WatchCache(client, NODE_POLICIES, { log, labelSelector });
    // A list announces every policy at once.
    this.#policies.onChange(() => (this.#review ??= setImmediate(() => this.#takeStock())));
  }

  get current(): PolicySet | undefined {
    return this.#current;
  }

  get serving(): ServingPolicy | undefined {
    return this.#serving;
  }

  run(signal: AbortSignal): Promise<void> {
    return this.#policies.run(signal);
  }

  #takeStock(): void {
    const { log, onChange } = this.#deps;
    this.#review = undefined;
    const set = completeSet(this.#policies.list());
    if (!set) return;
    if (set.digest !== this.#current?.digest) log.info({ policy: set.digest }, 'received a policy');
    const { devices } = set.index;
    this.#current = set;
    this.#serving = devices ? { devices } : {};
    this.#save(this.#serving);
    onChange();
  }

  #save(policy: ServingPolicy): void {
    if (isDeepStrictEqual(policy, this.#saved)) return;
    try {
      savePolicy(this.#deps.host, policy);
      this.#saved = policy;
    } catch (error) {
      this.#deps.log.warn({ file: SAVED_POLICY, reason: messageOf(error) }, 'cannot save the policy');
    }
  }
}
