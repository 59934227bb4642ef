import { hostname } from 'node:os';
import type { Logger } from 'pino';
import type { Problem } from '../hardware/findings.ts';
import type { Host } from '../hardware/host.ts';
import { HardwareMonitor } from '../hardware/monitor.ts';
import type { Summary } from '../hardware/summary.ts';
import type { KubeClient } from '../kube/client.ts';
import { type ListenAddress, serveProbes } from '../process/probes.ts';
import { liveness, readiness } from './checks.ts';
import { logChanges } from './hardware-log.ts';
import { HolderWatch } from './holders.ts';
import { Plugins } from './kubelet/plugins.ts';
import { Metrics } from './metrics.ts';
import { PolicyFeed, type PolicySource } from './policy/feed.ts';
import { STANDALONE } from './policy/set.ts';
import { Reporter } from './reporter.ts';
import type { AgentState } from './state.ts';

const TICK_MS = 1000;

export interface AgentOptions {
  host: Host;
  nodeName: string;
  /** A standalone agent can do without: devices are then served, and the Node is not labelled. */
  client: KubeClient | undefined;
  standalone: boolean;
  listen: ListenAddress;
  log: Logger;
}

/** Runs until the signal aborts. Hardware and policy lead and the rest follows; serving never waits for a write. */
export async function runAgent(options: AgentOptions, signal: AbortSignal): Promise<void> {
  const { host, nodeName, client, standalone, listen, log } = options;
  const metrics = new Metrics();
  const plugins = new Plugins({ host, log, metrics }, signal);
  const holders = new HolderWatch({ host, log, ownPod: hostname(), onChange: follow }, signal);
  const reporter = client && new Reporter({ ...options, client, metrics, holders }, signal);
  const monitor = new HardwareMonitor(host, { resident: true, nodeName, onChange: follow });
  const policy: PolicySource =
    standalone || !client
      ? { current: STANDALONE, serving: STANDALONE.index }
      : new PolicyFeed({ host, client, nodeName, log, onChange: applyPolicy });
  let hardware: Summary = monitor.summary;
  let meterProblems: readonly Problem[] = [];

  function applyPolicy(): void {
    const { workerConfig, customRules } = policy.current?.index.features ?? {};
    monitor.configure({ workerConfig, customRules });
    follow();
  }

  function follow(): void {
    if (signal.aborted) return;
    const [before, found] = [hardware, monitor.summary];
    const served = policy.serving?.devices ? found.devices : [];
    plugins.update(served);
    holders.update(served);
    reporter?.update(found, policy.current);
    hardware = { ...found, problems: [...found.problems, ...(reporter?.problems ?? [])] };
    logChanges(log, before, hardware);
  }

  async function scrape(): Promise<string> {
    const { measurements, problems } = await monitor.measure((device) => {
      const users = holders.of(device);
      return users?.length ? JSON.stringify(users) : undefined;
    });
    // These stay out of the inventory, where a scrape must not cause a write.
    logChanges(log, { ...hardware, problems: meterProblems }, { ...hardware, problems });
    meterProblems = problems;
    return metrics.render({ ...state(), measurements });
  }

  const state = (): AgentState => ({
    hardware,
    holders,
    hasPolicy: policy.serving !== undefined,
    resources: plugins.statuses,
    kubeletLoopAgeMs: performance.now() - plugins.passedAt,
    labels: reporter?.nodeWriter ?? { trouble: 'there is no kubeconfig', conflicts: [] },
  });
  const server = await serveProbes(listen, {
    liveness: () => liveness(state()),
    readiness: () => readiness(state()),
    metrics: scrape,
  });
  log.info({ address: server.address() }, 'serving probes and metrics');

  const ticker = setInterval(() => void monitor.tick(), TICK_MS);
  try {
    void monitor.tick();
    await Promise.all([plugins.run(), holders.run(), policy.run?.(signal), reporter?.run()]);
  } finally {
    clearInterval(ticker);
    monitor.close();
    server.close().closeAllConnections();
  }
}
