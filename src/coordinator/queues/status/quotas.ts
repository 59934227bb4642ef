import { amountOf } from '../../../admission/amounts.ts';
import type { Quota } from '../../../admission/core/specs.ts';
import type { ClusterQueue, Cohort } from '../../../api/kueue/kinds.ts';

export type { Quota };

export function flavorsOf({ spec }: ClusterQueue | Cohort): string[] {
  return spec?.resourceGroups?.flatMap(({ flavors }) => flavors.map(({ name }) => name)) ?? [];
}

/** In the order of the flavors, and then of the resources' names. */
export function quotasOf({ spec }: ClusterQueue | Cohort): Quota[] {
  return (spec?.resourceGroups ?? [])
    .flatMap(({ flavors }) => flavors)
    .flatMap(({ name: flavor, resources }) =>
      resources
        .toSorted((one, other) => (one.name < other.name ? -1 : 1))
        .map(({ name: resource, nominalQuota, borrowingLimit, lendingLimit }) => ({
          flavor,
          resource,
          nominal: readAmount(resource, nominalQuota) ?? 0n,
          borrowingLimit: readAmount(resource, borrowingLimit),
          lendingLimit: readAmount(resource, lendingLimit),
        })),
    );
}

/** A queue with a bad quantity still needs its status, which is where the fault is told. */
export function readAmount(resource: string, quantity: string | number | undefined): bigint | undefined {
  try {
    return quantity === undefined ? undefined : amountOf(resource, quantity);
  } catch {
    return undefined;
  }
}
