import type { IntelKind, IntelOrder, PolicyOrder } from '../../api/berth/device-orders.ts';
import type { NvidiaChoice } from '../../api/nvidia/choice.ts';

/** What one node is told about its devices, once selectors have been held against its labels. It is saved as JSON. */
export interface DeviceOrders {
  /** Those that select the node, in order of precedence. */
  policies?: readonly PolicyOrder[];
  /** Likewise. A kind is absent if the cluster has no object of it, and empty if none selects the node. */
  intel?: Partial<Record<IntelKind, readonly IntelOrder[]>>;
  allowedHostPaths?: readonly string[];
  nvidia?: NvidiaChoice;
  amdNaming?: 'single' | 'mixed';
  /** The Node's annotation `fpga.intel.com/device-plugin-mode`, as it was written. */
  fpgaMode?: string;
}

/** As kubectl takes it, and as inventories and messages name the object. */
export function sourceOf(order: PolicyOrder | IntelOrder): string {
  return `${'kind' in order ? `${order.kind}DevicePlugin` : 'DevicePolicy'}/${order.name}`;
}
