import { hostname } from 'node:os';
import { pino } from 'pino';
import { Host } from '../hardware/host.ts';
import { within } from '../hardware/within.ts';
import { KubeClient } from '../kube/client.ts';
import { loadKubeConfig } from '../kube/config.ts';
import { runAgent } from './agent.ts';
import type { ListenAddress } from './http.ts';

export interface AgentFlags {
  standalone?: boolean;
  hostRoot: string;
  nodeName?: string;
  kubeconfig?: string;
  listen: ListenAddress;
  logLevel: string;
}

const NODE_NAME = /^[a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?$/;
const SHUTDOWN_TIMEOUT_MS = 2000;

export async function agentCommand(flags: AgentFlags, version: string): Promise<void> {
  if (!flags.standalone)
    throw new Error('this release has no coordinator: start the agent with --standalone');
  // The kubelet's own default is the host name in lower case.
  const nodeName = flags.nodeName ?? hostname().toLowerCase();
  if (!NODE_NAME.test(nodeName)) throw new Error(`${JSON.stringify(nodeName)} is not a valid node name`);
  const host = new Host(flags.hostRoot);
  const config = loadKubeConfig(flags.kubeconfig);

  const log = pino({
    level: flags.logLevel,
    base: { node: nodeName },
    timestamp: pino.stdTimeFunctions.isoTime,
    formatters: { level: (level) => ({ level }) },
  });
  const client =
    config && new KubeClient(config, { onWarning: (text) => log.warn({ text }, 'the API server warns') });
  log.info({ version, hostRoot: host.root }, 'starting');
  if (!client) log.warn('there is no kubeconfig, so the node will not be labelled');

  const stopping = new AbortController();
  const stopped = new Promise<void>((resolve) => {
    for (const signal of ['SIGTERM', 'SIGINT']) {
      process.once(signal, () => {
        log.info({ signal }, 'stopping');
        stopping.abort();
        resolve();
      });
    }
  });
  const running = runAgent({ host, nodeName, client, listen: flags.listen, log }, stopping.signal);
  await Promise.race([running, stopped]);
  await within(SHUTDOWN_TIMEOUT_MS, running, undefined);
  client?.close();
}
