import type { DeviceSelector } from '../../api/berth/device-policy.ts';
import { fits } from '../../api/wildcard.ts';
import type { Device } from './device.ts';
import type { DeviceOrders } from './orders.ts';

export function isSelected(selector: DeviceSelector | undefined, family: string, device: Device): boolean {
  if (!selector) return false;
  const { families, resources, models, pciIds, addresses, ids } = selector;
  return (
    allows(families, family) &&
    allows(resources, device.resource) &&
    allows(models, device.model) &&
    allows(pciIds, device.pciId) &&
    allows(addresses, device.address) &&
    [device.id, ...(device.aliases ?? [])].some((id) => allows(ids, id))
  );
}

/** Whether an error makes a device unhealthy. The first policy that selects the device and names the error decides. */
export function countsAsFault(
  { policies = [] }: DeviceOrders,
  family: string,
  device: Device,
  error: string,
  byDefault: boolean,
): boolean {
  for (const { spec } of policies) {
    if (!spec.faults || !isSelected(spec.devices, family, device)) continue;
    if (allows(spec.faults.count ?? [], error)) return true;
    if (allows(spec.faults.ignore ?? [], error)) return false;
  }
  return byDefault;
}

function allows(patterns: readonly string[] | undefined, value: string | undefined): boolean {
  if (!patterns) return true;
  return value !== undefined && patterns.some((each) => fits(each.trim().toLowerCase(), value.toLowerCase()));
}
