// The most that one pod may ask for.
import { isSameJson } from '../api/json.ts';
import { withRequests } from '../api/kueue/pod-shape.ts';
import { type Allowance, type Allowances, specOf } from '../jobs/pods/roles.ts';
import { type Amounts, amountsOf, formatAmount } from './amounts.ts';
import { podRequests, type PodSpec } from './pod-requests.ts';

export const ALLOWANCES: Allowances = {
  like: (pod) => largestOf([podRequests(specOf(pod))], specOf(pod)),

  // The charge has the defaults that a template may lack, and the template what no quota counts.
  within({ status }, { name, count, template }, own) {
    const assigned = status?.admission?.podSetAssignments?.find((each) => each.name === name);
    const pods = BigInt(Math.max(1, assigned?.count ?? count));
    const charged = new Map([...amountsOf(assigned?.resourceUsage)].map(([key, all]) => [key, all / pods]));
    const requests = [withRequests(specOf(template)), specOf(own ?? {})].map(podRequests);
    return largestOf([charged, ...requests], specOf(own ?? template));
  },
};

function largestOf(bounds: readonly Amounts[], { resourceClaims }: PodSpec): Allowance {
  return (pod) => {
    const spec = specOf(pod);
    for (const [resource, amount] of podRequests(spec)) {
      const most = bounds.map((each) => each.get(resource) ?? 0n).reduce((a, b) => (a > b ? a : b));
      if (amount > most) {
        return `${formatAmount(resource, amount)} of ${resource} instead of ${formatAmount(resource, most)}`;
      }
    }
    const claimsDiffer = spec.resourceClaims?.length && !isSameJson(spec.resourceClaims, resourceClaims);
    return claimsDiffer ? 'other resource claims' : undefined;
  };
}
