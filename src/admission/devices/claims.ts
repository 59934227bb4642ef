// Whether the ResourceClaims that a pod really has are paid for.
import { isSameJson } from '../../api/json.ts';
import type { QueueConfig } from '../../api/kueue/config.ts';
import type { ClusterQueue, Workload } from '../../api/kueue/kinds.ts';
import { qualifiedName } from '../../kube/objects.ts';
import type { Pod, ResourceClaimTemplate } from '../../kube/types.ts';
import { amountsOf, formatAmount } from '../amounts.ts';
import { quotaFor } from '../demands.ts';
import { reservationOf } from '../lifecycle/reservations.ts';
import { podRequests } from '../pod-requests.ts';
import { chargeDevices, type DeviceCatalog } from './charge.ts';
import type { Templates } from './templates.ts';

export interface Seat {
  workload: Workload;
  podSet: string;
  clusterQueue?: ClusterQueue;
  /** As they were charged. Without them, those that are older than the reservation are believed. */
  templates?: Templates;
}

export interface ClaimCheck {
  /** Whether all of its claims were found. */
  known: boolean;
  excess?: string;
}

export function checkClaims(
  pod: Pod,
  { workload, podSet, clusterQueue, templates }: Seat,
  catalog: DeviceCatalog,
  resources: QueueConfig['resources'],
): ClaimCheck {
  const { spec = { containers: [] }, status, metadata: { namespace = '' } = {} } = pod;
  const { reservedAt } = reservationOf(workload);
  const claims = catalog.claimsOf(qualifiedName(pod));
  let [known, asCharged] = [true, true];
  const real = new Map<string, ResourceClaimTemplate>();
  for (const { name, resourceClaimTemplateName: from = '' } of spec.resourceClaims ?? []) {
    // Only the status says which claim is used, and no tenant can write that.
    const named = status?.resourceClaimStatuses?.find((each) => each.name === name)?.resourceClaimName;
    const claim = claims.find(({ metadata }) => metadata?.name === named);
    known &&= claim !== undefined;
    if (!claim) continue;
    real.set(name, { spec: { spec: claim.spec } });
    const current = catalog.template(namespace, from);
    const isOlder = Date.parse(current?.metadata?.creationTimestamp ?? '') < reservedAt;
    const charged = templates ? templates.get(from) : isOlder && current;
    asCharged &&= !!charged && isSameJson(charged.spec.spec.devices?.requests, claim.spec.devices?.requests);
  }
  // A change of a mapping or a price is not the tenant's doing.
  if (asCharged) return { known };

  const resourceClaims = [...real.keys()].map((name) => ({ name, resourceClaimTemplateName: name }));
  const template = (_: string, name: string): ResourceClaimTemplate | undefined => real.get(name);
  const requests = quotaFor(podRequests(spec), resources);
  const cost = chargeDevices({ ...catalog, template }, namespace, { ...spec, resourceClaims }, requests);
  if ('inadmissible' in cost) {
    const cause = cost.inadmissible.replace('of ResourceClaimTemplate', 'of claim');
    return { known, excess: `Its ResourceClaims are not what was admitted: ${cause}` };
  }
  const assigned = workload.status?.admission?.podSetAssignments?.find(({ name }) => name === podSet);
  const pods = assigned?.count ?? workload.spec?.podSets?.find(({ name }) => name === podSet)?.count;
  const covered = clusterQueue?.spec?.resourceGroups?.flatMap(({ coveredResources }) => coveredResources);
  for (const { name } of catalog.mappings) {
    const taken = cost.quota.get(name) ?? 0n;
    const paid = (amountsOf(assigned?.resourceUsage).get(name) ?? 0n) / BigInt(pods || 1);
    if (taken <= paid || (resources.ignoreUndeclared && !covered?.includes(name))) continue;
    const amounts = `${formatAmount(name, taken)} of ${name} instead of ${formatAmount(name, paid)}`;
    return { known, excess: `With its ResourceClaims it takes ${amounts}` };
  }
  return { known };
}
