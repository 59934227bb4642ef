import type { BitstreamOrder } from '../api/berth/device-orders.ts';
import type { DeviceOrders } from '../hardware/devices/orders.ts';
import type { StateLayout } from './state-file.ts';

// Format 1 has no orders. The number differs so that a release that knows of none does not serve excluded devices.
export const SAVED_POLICY: StateLayout = { path: '/var/lib/berth/policy.json', format: 2, olderFormats: [1] };

/** The part of the policy that serving the kubelet takes. The rest is of no use without the API server. */
export interface ServingPolicy {
  /** Absent while the devices module is off. */
  devices?: DeviceOrders;
  bitstreams?: readonly BitstreamOrder[];
}
