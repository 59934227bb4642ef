import type { Outcome } from '../../api/berth/node-inventory.ts';
import { type DeviceOrders, sourceOf } from '../../hardware/devices/orders.ts';
import { isSelected } from '../../hardware/devices/selection.ts';
import type { Listing } from '../../hardware/listings/listing.ts';
import { contendersFor } from '../../hardware/listings/policies.ts';
import type { Plan } from './plan.ts';

/** What has come of each object that selects the node. `problems` are by source. */
export function outcomesOf(
  { policies = [], intel = {} }: DeviceOrders,
  plan: Plan,
  problems: Readonly<Record<string, string>>,
): Outcome[] {
  const withheld = whyWithheld(plan);
  const contests = plan.listings.map((listing) => {
    const { device, family } = listing;
    const byPolicies = contendersFor({ ...device, family }, policies).map(sourceOf);
    return { listing, rankings: [byPolicies, device.claimants ?? []] };
  });

  return [...policies, ...Object.values(intel).flat()].map((order): Outcome => {
    const source = sourceOf(order);
    const spec = 'spec' in order ? order.spec : undefined;
    const won = contests
      .filter(({ rankings }) => rankings.some(([first]) => first === source))
      .map(({ listing }) => listing);
    const watched = plan.listings.filter(
      ({ device, family }) => spec?.faults && isSelected(spec.devices, family, device),
    );
    const lostTo = contests
      .flatMap(({ rankings }) => rankings)
      .find((ranking) => ranking.indexOf(source) > 0)?.[0];
    const chore = plan.chores.find((each) => each.chore.source === source);
    const waiting = won.find((listing) => withheld.has(listing));
    return {
      source,
      generation: order.generation,
      devices: new Set([...won, ...watched]).size,
      waiting: chore
        ? [`waiting to ${chore.chore.purpose}`, ...(chore.waiting ? [chore.waiting] : [])].join(': ')
        : waiting && `${waiting.device.id}: ${withheld.get(waiting)}`,
      // Two that exclude a device agree.
      lostTo: spec?.exclude ? undefined : lostTo,
      problem: problems[source] ?? won.find(({ refusal }) => refusal)?.refusal,
    };
  });
}

export function whyWithheld({ offers }: Plan): Map<Listing, string> {
  return new Map(offers.flatMap(({ listing, withheld }) => (withheld ? [[listing, withheld]] : [])));
}
