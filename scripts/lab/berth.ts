import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { V1DaemonSet, V1NodeList, V1PodList } from '@kubernetes/client-node';
import { kubectl, kubectlJson } from './kubectl.ts';
import { NODE_NAMES, nodePath, PROJECT } from './layout.ts';
import type { LabNode } from './node/nodes.ts';
import { waitFor } from './processes.ts';

const NAMESPACE = 'berth-system';
const IN_NAMESPACE = `--namespace=${NAMESPACE}`;
const POLL_MS = 400;

export async function deployBerth(): Promise<void> {
  await kubectl('apply', `--filename=${join(PROJECT, 'deploy/install.yaml')}`);
}

/** Waits until every agent is ready and every node takes pods that ask for its devices. */
export async function waitForBerth(nodes: LabNode[]): Promise<void> {
  await waitFor('the agents to be ready', () => agentsAreReady(nodes.length), POLL_MS);
  for (const node of nodes) {
    await waitFor(
      `${node.name} to offer ${JSON.stringify(node.allocatable)}`,
      () => offersDevices(node),
      POLL_MS,
    );
  }
}

async function agentsAreReady(count: number): Promise<boolean> {
  const { items } = await kubectlJson<V1PodList>('get', 'pods', IN_NAMESPACE);
  const containers = items.flatMap((pod) => pod.status?.containerStatuses ?? []);
  const crashed = containers.find(({ restartCount }) => restartCount > 0);
  if (crashed) throw new Error(`Berth's ${crashed.name} container exited`);
  if (containers.filter(({ ready }) => ready).length < count) return false;
  const { status } = await kubectlJson<V1DaemonSet>('get', 'daemonset/berth-agent', IN_NAMESPACE);
  return status?.numberAvailable === count;
}

async function offersDevices({ name, allocatable }: LabNode): Promise<boolean> {
  const { items } = await kubectlJson<V1NodeList>('get', 'nodes');
  const { spec, status } = items.find(({ metadata }) => metadata?.name === name) ?? {};
  const offered = ([resource, count]: [string, number]): boolean =>
    Number(status?.allocatable?.[resource]) === count;
  // A new node is tainted until the controller manager has seen it ready.
  return spec?.taints === undefined && Object.entries(allocatable).every(offered);
}

/** The log files of Berth's containers, which can be read even with the API server down. */
export function berthLogs(): string[] {
  return NODE_NAMES.map((node) => nodePath(node, '/var/log/pods'))
    .filter(existsSync)
    .flatMap((pods) =>
      readdirSync(pods, { recursive: true, encoding: 'utf8' })
        .filter((path) => path.startsWith(`${NAMESPACE}_`) && path.endsWith('.log'))
        .map((path) => join(pods, path)),
    );
}
