import type { Logger } from 'pino';
import { ALL_NODES, AUDIENCE_LABEL } from '../../api/berth/names.ts';
import { audienceOf } from '../../api/digest.ts';
import { NODE_POLICIES, type NodePolicy } from '../../api/kinds.ts';
import type { Host } from '../../hardware/host.ts';
import { WatchCache } from '../../kube/cache.ts';
import type { KubeClient } from '../../kube/client.ts';
import { SAVED_POLICY, type ServingPolicy } from '../../process/saved-policy.ts';
import { StateFile } from '../../process/state-file.ts';
import { type NodeMarks, servingPolicyOf } from './serving.ts';
import { completeSet, type PolicySet } from './set.ts';

export interface PolicySource {
  /** The last complete set that the API server gave this process. Only that may change the Node. */
  readonly current: PolicySet | undefined;
  /** What that set means for this Node. While either is unknown, the last answer stands, even from the last run. */
  servingFor(node: NodeMarks | undefined): ServingPolicy | undefined;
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
  readonly #file: StateFile<ServingPolicy>;
  #current: PolicySet | undefined;
  #serving: ServingPolicy | undefined;
  #review: NodeJS.Immediate | undefined;

  constructor(deps: FeedDeps) {
    const { host, client, nodeName, log } = deps;
    this.#deps = deps;
    this.#file = new StateFile(host, SAVED_POLICY, log);
    this.#serving = this.#file.load();
    const labelSelector = `${AUDIENCE_LABEL} in (${ALL_NODES},${audienceOf(nodeName)})`;
    this.#policies = new WatchCache(client, NODE_POLICIES, { log, labelSelector });
    // A list announces every policy at once.
    this.#policies.onChange(() => (this.#review ??= setImmediate(() => this.#takeStock())));
  }

  get current(): PolicySet | undefined {
    return this.#current;
  }

  servingFor(node: NodeMarks | undefined): ServingPolicy | undefined {
    const policy = this.#current && servingPolicyOf(this.#current, node, this.#serving);
    if (policy) this.#file.save(policy);
    return (this.#serving = policy ?? this.#serving);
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
    this.#current = set;
    onChange();
  }
}
