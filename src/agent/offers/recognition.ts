// For devices that were given out with no record of Berth's: by another plugin, or by an older agent.
import { PCI_ADDRESS } from '../../hardware/devices/pci.ts';
import type { Listing } from '../../hardware/listings/listing.ts';
import type { Holding } from './offer.ts';

// No source confirms the IDs that these vendors' plugins use, and AWS's also serves each device's cores.
const UNCONFIRMED = ['aws.amazon.com/neuron', 'amd.com/npu'];

/** The devices that a holding is, or may be, a holding of. */
export function suspectsOf(holding: Holding, listings: readonly Listing[]): Listing[] {
  const named = listings.filter((listing) => answersTo(listing, holding));
  if (named.some(({ device }) => device.resource === holding.resource)) return named;
  const unconfirmed = listings.filter(
    ({ device }) => UNCONFIRMED.includes(device.resource) && holding.resource.startsWith(device.resource),
  );
  return unconfirmed.length > 0 ? unconfirmed : named;
}

/** An ID without a replica's number, which NVIDIA writes after `::` and Intel after `-`. */
export function stemOf(id: string): string {
  return id.replace(cannotBeEqualByChance(id) ? /::\d+$/ : /(::|-)\d+$/, '');
}

/** A UUID or a PCI address names one piece of hardware, while any plugin might number its own `card0-0`. */
export function cannotBeEqualByChance(id: string): boolean {
  return /^(GPU|MIG)-/.test(id) || PCI_ADDRESS.test(id.replace(/::\d+$/, ''));
}

function answersTo({ device, resource }: Listing, held: Holding): boolean {
  const related = held.resource === resource || domainOf(held.resource) === domainOf(device.resource);
  if (!related && !cannotBeEqualByChance(held.id)) return false;
  const names = [device.id, ...(device.aliases ?? [])];
  const stem = stemOf(held.id);
  return names.includes(held.id) || names.includes(stem) || `${stem}-` === device.sharing?.idPrefix;
}

function domainOf(resource: string): string | undefined {
  return resource.split('/')[0];
}
