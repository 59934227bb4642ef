// The deployed agent of a node, as tests and benchmarks see it.
import { readdirSync, readFileSync } from 'node:fs';
import { PODS } from '../../src/kube/resources.ts';
import type { Pod } from '../../src/kube/types.ts';
import { labClient } from './client.ts';

const PORT = 9440;
const AGENTS = 'app.kubernetes.io/name=berth,app.kubernetes.io/component=agent';

export async function agentPod(node: string): Promise<Pod> {
  const selection = { labelSelector: AGENTS, fieldSelector: `spec.nodeName=${node}` };
  const { items } = await labClient().list(PODS, selection);
  const pod = items.find(({ metadata }) => !metadata?.deletionTimestamp);
  if (!pod) throw new Error(`${node} has no agent`);
  return pod;
}

/** Returns a function that fetches a path from the agent, and goes on working without the API server. */
export async function agentHttp(
  node: string,
): Promise<(path: string) => Promise<{ status: number; text: string }>> {
  const origin = `http://${(await agentPod(node)).status?.podIP}:${PORT}`;
  return async (path) => {
    const response = await fetch(origin + path, { headers: { connection: 'close' } });
    return { status: response.status, text: await response.text() };
  };
}

/** The process ID in the lab's own PID namespace, which holds nothing but the lab. */
export function agentPid(node: string): number {
  const pid = readdirSync('/proc').find((name) => {
    try {
      const has = (file: string, entry: string): boolean =>
        readFileSync(`/proc/${name}/${file}`, 'utf8').split('\0').includes(entry);
      return has('cmdline', '--host-root=/host') && has('environ', `NODE_NAME=${node}`);
    } catch {
      return false;
    }
  });
  if (!pid) throw new Error(`no agent is running on ${node}`);
  return Number(pid);
}

/** Adds up the samples of a Prometheus page whose name and labels match. */
export function sumOfSamples(page: string, series: RegExp): number {
  const lines = page.split('\n').filter((line) => !line.startsWith('#') && series.test(line));
  return lines.reduce((sum, line) => sum + Number(line.slice(line.lastIndexOf(' '))), 0);
}
