import type { Grant, Mount } from '../../hardware/devices/device.ts';

/** All that one container, or one claim, receives. */
export interface CombinedGrant {
  env: Record<string, string>;
  annotations: Record<string, string>;
  nodes: { containerPath: string; hostPath: string }[];
  mounts: Mount[];
  cdi: string[];
}

/** `grants` has one entry for each device, however many of its replicas were asked for. */
export function combineGrants(grants: readonly Grant[], { hasAll }: { hasAll: boolean }): CombinedGrant {
  const numbered = [...valuesByName(grants.map(({ numberedEnv }) => numberedEnv))].flatMap(
    ([prefix, values]) => [...values].map((value, index) => [`${prefix}${index}`, value] as const),
  );
  const nodes = grants.flatMap(({ nodes: paths, nodeTargets }) =>
    paths.map((path) => ({ containerPath: path, hostPath: nodeTargets?.[path] ?? path })),
  );
  const mounts = grants.flatMap(({ readOnlyMounts = [], mounts: others = [] }) => [
    ...readOnlyMounts.map((path) => ({ hostPath: path, containerPath: path, readOnly: true })),
    ...others,
  ]);
  return {
    env: {
      ...joined(grants.flatMap(({ env, envUnlessAll }) => (hasAll ? [env] : [env, envUnlessAll]))),
      ...Object.fromEntries(numbered),
    },
    annotations: joined(grants.map(({ annotations }) => annotations)),
    nodes: onePerPath(nodes),
    mounts: onePerPath(mounts),
    cdi: [...new Set(grants.flatMap(({ cdi = [] }) => cdi))],
  };
}

type Variables = Readonly<Record<string, string>> | undefined;

function valuesByName(sets: readonly Variables[]): Map<string, Set<string>> {
  const values = new Map<string, Set<string>>();
  for (const [name, value] of sets.flatMap((set) => Object.entries(set ?? {}))) {
    values.set(name, (values.get(name) ?? new Set<string>()).add(value));
  }
  return values;
}

function joined(sets: readonly Variables[]): Record<string, string> {
  return Object.fromEntries([...valuesByName(sets)].map(([name, values]) => [name, [...values].join()]));
}

function onePerPath<T extends { containerPath: string }>(entries: readonly T[]): T[] {
  return [...new Map(entries.map((entry) => [entry.containerPath, entry])).values()];
}
