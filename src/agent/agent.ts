import type { Logger } from 'pino';
import type { Host } from '../hardware/host.ts';
import { HardwareMonitor } from '../hardware/monitor.ts';
import type { KubeClient } from '../kube/client.ts';
import { type ListenAddress, serveProbes } from '../process/probes.ts';
import { liveness, readiness } from './checks.ts';
import { logChanges } from './hardware-log.ts';
import { Plugins } from './kubelet/plugins.ts';
import { Labeler } from './labeler.ts';
import { Metrics } from './metrics.ts';
import type { AgentState } from './state.ts';

const TICK_MS = 1000;

export interface AgentOptions {
  host: Host;
  nodeName: string;
  /** Without one, devices are served and the Node is not labelled. */
  client: KubeClient | undefined;
  listen: ListenAddress;
  log: Logger;
}

/** Runs until the signal aborts. Hardware leads and the rest follows; nothing waits for the API server. */
export async function runAgent(
  { host, nodeName, client, listen, log }: AgentOptions,
  signal: AbortSignal,
): Promise<void> {
  const metrics = new Metrics();
  const plugins = new Plugins({ host, log, metrics }, signal);
  const labeler = client && new Labeler({ client, nodeName, log, metrics }, signal);
  const monitor = new HardwareMonitor(host, { resident: true, onChange: () => follow() });

  let hardware = monitor.summary;
  const follow = (): void => {
    if (signal.aborted) return;
    const before = hardware;
    hardware = monitor.summary;
    plugins.update(hardware.devices);
    // Waiting for every source makes a new node's labels one write.
    if (hardware.pending.length === 0) labeler?.update(hardware);
    logChanges(log, before, hardware);
  };
  const state = (): AgentState => ({
    hardware,
    resources: plugins.statuses,
    kubeletLoopAgeMs: performance.now() - plugins.passedAt,
    labels: labeler ?? { trouble: 'there is no kubeconfig', conflicts: [] },
  });

  const server = await serveProbes(listen, {
    liveness: () => liveness(state()),
    readiness: () => readiness(state()),
    metrics: () => metrics.render(state()),
  });
  log.info({ address: server.address() }, 'serving probes and metrics');
  const ticker = setInterval(() => void monitor.tick(), TICK_MS);
  try {
    void monitor.tick();
    await Promise.all([plugins.run(), labeler?.run()]);
  } finally {
    clearInterval(ticker);
    monitor.close();
    server.close().closeAllConnections();
  }
}
