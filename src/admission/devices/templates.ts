// A ResourceClaimTemplate cannot be edited, but a tenant can delete it and create another of the same name.
import { isSameJson } from '../../api/json.ts';
import type { ClusterQueue, Workload } from '../../api/kueue/kinds.ts';
import type { PodSet } from '../../api/kueue/workload.ts';
import type { ResourceClaimTemplate } from '../../kube/types.ts';
import { quotaFor, type Surroundings } from '../demands.ts';
import type { Cause } from '../lifecycle/draft.ts';
import { isLonePod } from '../lifecycle/standing.ts';
import { withDefaults } from '../limit-ranges.ts';
import type { Reservation } from '../model.ts';
import { podRequests } from '../pod-requests.ts';
import { chargeDevices } from './charge.ts';

/** By name, the templates that a Workload is charged for. */
export type Templates = Map<string, ResourceClaimTemplate>;

export interface Holder {
  workload: Workload;
  reservation: Reservation;
  clusterQueue?: ClusterQueue;
  /** Empty if it was admitted under another leader. */
  templates: Templates;
}

const NO_DEVICES: ResourceClaimTemplate = { spec: { spec: {} } };

export function templateNamesOf({ spec }: Workload): string[] {
  return spec?.podSets?.flatMap(namedBy) ?? [];
}

export function templatesOf(workload: Workload, { deviceCatalog }: Surroundings): Templates | undefined {
  const found = templateNamesOf(workload).flatMap((name) => {
    const template = deviceCatalog()?.template(workload.metadata?.namespace ?? '', name);
    return template ? [[name, template] as const] : [];
  });
  return found.length > 0 ? new Map(found) : undefined;
}

/** Brings a holder's templates up to date, and says why it has to go if its next pod would take more than it holds. */
export function followTemplates(holder: Holder, around: Surroundings): Cause | undefined {
  const { workload, reservation, templates } = holder;
  const replaced = new Set<string>();
  for (const [name, template] of templatesOf(workload, around) ?? []) {
    const charged = templates.get(name);
    const isOther = charged
      ? !isSameJson(charged.spec, template.spec)
      : Date.parse(template.metadata?.creationTimestamp ?? '') > reservation.reservedAt;
    if (isOther) replaced.add(name);
    templates.set(name, template);
  }
  if (replaced.size === 0 || isLonePod(workload)) return undefined;

  for (const podSet of workload.spec?.podSets ?? []) {
    const name = namedBy(podSet).find((each) => replaced.has(each));
    const excess = name && excessOf(podSet, holder, around);
    if (excess) {
      const message = `ResourceClaimTemplate ${name} was replaced, and in pod set ${podSet.name}, ${excess}`;
      return { reason: 'ClaimTemplateReplaced', message };
    }
  }
  return undefined;
}

function excessOf(
  { name, template: { spec } }: PodSet,
  { reservation, clusterQueue, templates }: Holder,
  { config: { resources }, deviceCatalog }: Surroundings,
): string | undefined {
  const [catalog, held] = [deviceCatalog(), reservation.podSets.find((each) => each.name === name)];
  if (!catalog || !spec || !held?.count) return undefined;
  // One that is gone counts as it was last seen. LimitRanges are the admin's, and are left out.
  const template = (_: string, named: string): ResourceClaimTemplate => templates.get(named) ?? NO_DEVICES;
  const requests = quotaFor(podRequests(withDefaults(spec, [])), resources);
  const charge = chargeDevices({ ...catalog, template }, '', spec, requests);
  if ('inadmissible' in charge) return charge.inadmissible;

  const covered = clusterQueue?.spec?.resourceGroups?.flatMap(({ coveredResources }) => coveredResources);
  const over = catalog.mappings.find(
    ({ name: resource }) =>
      (!resources.ignoreUndeclared || covered?.includes(resource)) &&
      (charge.quota.get(resource) ?? 0n) * BigInt(held.count) > (held.usage.get(resource) ?? 0n),
  );
  return over && `it now takes more of ${over.name} than was reserved`;
}

/** The API server does not check this part of a Workload. */
function namedBy({ template }: PodSet): string[] {
  const claims = template.spec?.resourceClaims;
  return Array.isArray(claims) ? claims.flatMap((claim) => claim?.resourceClaimTemplateName ?? []) : [];
}
