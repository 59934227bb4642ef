import type { IntelKind, IntelOrder } from '../../../api/berth/device-orders.ts';
import type { Device } from '../device.ts';
import type { DeviceOrders } from '../orders.ts';

/** Intel's plugins end an ID with the replica's number even where there is only one. */
export function replicated(
  name: string,
  replicas = 1,
  policy: IntelOrder['options']['preferredAllocationPolicy'] = 'none',
): Pick<Device, 'id' | 'sharing'> {
  const whenShared = policy === 'none' ? 'distinct' : policy;
  const spread = replicas > 1 ? whenShared : undefined;
  return { id: `${name}-0`, sharing: { replicas, idPrefix: `${name}-`, spread } };
}

/** Leaves out the generation, so that a change to a field with no effect does not make a broken device vanish. */
export function optionsOf(kind: IntelKind, { intel }: DeviceOrders): unknown {
  return intel?.[kind]?.map(({ name, options }) => ({ name, options }));
}
