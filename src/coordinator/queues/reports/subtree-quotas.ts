import { nameOf } from '../../../kube/objects.ts';
import { type Quota, quotasOf } from '../status/quotas.ts';
import type { Standings } from '../status/standings.ts';

/** By cohort: its own quota, plus what each child lends of all that it has. */
export function subtreeQuotas(standings: Standings): Map<string, Quota[]> {
  const { clusterQueues, cohorts } = standings.context;
  const totals = new Map<string, Map<string, Quota>>();
  const addTo = (cohort: string, quota: Quota): void => {
    const total = totals.get(cohort) ?? new Map<string, Quota>();
    const key = `${quota.flavor}/${quota.resource}`;
    const known = total.get(key);
    totals.set(cohort, total.set(key, known ? { ...known, nominal: known.nominal + quota.nominal } : quota));
  };
  const lend = (quotas: Iterable<Quota>, parent: string | undefined): void => {
    if (!parent) return;
    for (const { flavor, resource, nominal, lendingLimit = nominal } of quotas) {
      addTo(parent, { flavor, resource, nominal: lendingLimit < nominal ? lendingLimit : nominal });
    }
  };

  for (const cohort of cohorts.list()) for (const quota of quotasOf(cohort)) addTo(nameOf(cohort), quota);
  for (const queue of clusterQueues.list()) lend(quotasOf(queue), queue.spec?.cohortName);
  const deepestFirst = cohorts
    .list()
    .map((cohort) => standings.lineOf(nameOf(cohort)))
    .sort((one, other) => other.length - one.length);
  for (const [name = '', parent] of deepestFirst) lend(totals.get(name)?.values() ?? [], parent);
  return new Map([...totals].map(([cohort, total]) => [cohort, [...total.values()]]));
}
