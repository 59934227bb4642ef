import type { IntelOrder } from '../../../api/berth/device-orders.ts';
import type { Device } from '../device.ts';
import { sourceOf } from '../orders.ts';

/** What a device is to say about the objects of its kind that want it, of which the first has it. */
export function claimedBy(
  wanting: readonly IntelOrder[] | undefined,
): Pick<Device, 'claimants' | 'unwanted'> {
  if (!wanting) return {};
  if (wanting.length === 0) return { unwanted: "none of Intel's device plugin objects selects it" };
  return { claimants: wanting.map(sourceOf) };
}
