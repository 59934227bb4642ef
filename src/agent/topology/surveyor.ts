import { FolderWatch } from '../../hardware/features/folder-watch.ts';
import type { Host } from '../../hardware/host.ts';
import { readCoreKinds, readNumaNodes } from '../../hardware/numa.ts';
import { messageOf } from '../../kube/errors.ts';
import { type Assignments, PLUGIN_DIRECTORY, readAssignments } from '../kubelet/kubelet.ts';
import { readTopologyManager, type TopologyManager } from './kubelet-config.ts';
import { KubeletProcess } from './kubelet-process.ts';
import type { Survey } from './report.ts';

const DEFAULT_KUBELET_ROOT = '/var/lib/kubelet';
// The kubelet need not write any file when a pod ends.
const POLL_MS = 10_000;
const START_UP_MS = 30_000;

/** Reads the node, and says when it is time to read it again. It exists only while topology is switched on. */
export class Surveyor {
  readonly #host: Host;
  readonly #onDue: () => void;
  readonly #timer: NodeJS.Timeout;
  readonly #deviceState: FolderWatch;
  #kubelet: { process: KubeletProcess; manager: TopologyManager; state: FolderWatch } | undefined;
  #incompleteSince: number | undefined;

  constructor(host: Host, onDue: () => void) {
    this.#host = host;
    this.#onDue = onDue;
    this.#timer = setInterval(onDue, POLL_MS);
    this.#deviceState = new FolderWatch(host, PLUGIN_DIRECTORY, onDue);
  }

  /** Undefined while the kubelet has yet to learn of its pods, or of the resources that the agent serves. */
  async survey(served: readonly string[]): Promise<Survey | undefined> {
    const assignments = await readAssignments(this.#host);
    const manager = await this.#topologyManager().catch((error: unknown) => {
      throw new Error(`the topology manager's policy is unknown: ${messageOf(error)}`, { cause: error });
    });
    if (this.#isStartingUp(assignments, served)) return undefined;
    const [nodes, coreKinds] = [await readNumaNodes(this.#host), await readCoreKinds(this.#host)];
    return { assignments, manager, nodes, coreKinds };
  }

  close(): void {
    clearInterval(this.#timer);
    this.#deviceState.close();
    this.#kubelet?.state.close();
  }

  /** Read once for each run of the kubelet, which takes no notice of later edits either. */
  async #topologyManager(): Promise<TopologyManager> {
    if (this.#kubelet && (await this.#kubelet.process.isRunning())) return this.#kubelet.manager;
    this.#kubelet?.state.close();
    const process = await KubeletProcess.find(this.#host);
    const manager = await readTopologyManager(process);
    const root = process.path('root-dir') ?? DEFAULT_KUBELET_ROOT;
    this.#kubelet = { process, manager, state: new FolderWatch(process.files, root, this.#onDue) };
    this.#incompleteSince = undefined;
    return manager;
  }

  /** The wait is limited because a resource may never come, as when it is left to a plugin that renames it. */
  #isStartingUp({ allocatable, pods }: Assignments, served: readonly string[]): boolean {
    const offered = new Set(allocatable.devices.map(({ resourceName }) => resourceName));
    const complete = pods.length > 0 && served.every((resource) => offered.has(resource));
    this.#incompleteSince = complete ? undefined : (this.#incompleteSince ?? performance.now());
    return this.#incompleteSince !== undefined && performance.now() - this.#incompleteSince < START_UP_MS;
  }
}
