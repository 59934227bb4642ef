import type { KubeClient } from '../kube/client.ts';
import { qualifiedName } from '../kube/objects.ts';
import { DAEMON_SETS, DEPLOYMENTS, type Resource } from '../kube/resources.ts';
import type { DaemonSet, Deployment } from '../kube/types.ts';
import type { Module } from './module.ts';

export type Rival = Deployment | DaemonSet;

const PAGE_SIZE = 200;

/** The workloads of the tool that a module replaces, unless they have no pods and want none. */
export async function findRivals(
  client: KubeClient,
  { replaces }: Module,
  signal?: AbortSignal,
): Promise<Rival[]> {
  if (!replaces) return [];
  const rivals: Rival[] = [];
  for (const resource of [DEPLOYMENTS, DAEMON_SETS] as Resource<Rival>[]) {
    let next: string | undefined;
    do {
      const { items, metadata } = await client.list(resource, { limit: PAGE_SIZE, continue: next, signal });
      rivals.push(
        ...items.filter(
          (each) => hasPods(each) && programsOf(each).some((name) => replaces.programs.test(name)),
        ),
      );
      next = metadata.continue;
    } while (next);
  }
  return rivals;
}

export function describeRivals(rivals: readonly Rival[]): string {
  return rivals.map((rival) => `${rival.kind} ${qualifiedName(rival)}`).join(', ');
}

function hasPods(workload: Rival): boolean {
  if (workload.kind === DEPLOYMENTS.kind) {
    const { spec, status } = workload as Deployment;
    return spec?.replicas !== 0 || (status?.replicas ?? 0) > 0;
  }
  const { status } = workload as DaemonSet;
  // Until its controller has looked at it, its counts are all zero.
  if (!status?.observedGeneration) return true;
  return status.desiredNumberScheduled + status.currentNumberScheduled + status.numberMisscheduled > 0;
}

function programsOf({ spec }: Rival): string[] {
  return (spec?.template.spec?.containers ?? []).flatMap(({ command = [], image = '' }) =>
    [command[0] ?? '', image].map((path) => /([^/:@]*)[^/]*$/.exec(path)?.[1] ?? ''),
  );
}
