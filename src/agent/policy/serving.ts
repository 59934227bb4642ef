import type { IntelOrder, PolicyOrder } from '../../api/berth/device-orders.ts';
import { selects } from '../../api/label-selector.ts';
import { chooseNvidiaConfig } from '../../api/nvidia/choice.ts';
import type { DeviceOrders } from '../../hardware/devices/orders.ts';
import type { ServingPolicy } from '../../process/saved-policy.ts';
import { byText } from '../../rules/text.ts';
import type { PolicySet } from './set.ts';

const FPGA_MODE = 'fpga.intel.com/device-plugin-mode';

export interface NodeMarks {
  labels: Readonly<Record<string, string>>;
  annotations: Readonly<Record<string, string>>;
}

/** Undefined if that depends on the Node, and the Node is not known. */
export function servingPolicyOf(
  set: PolicySet,
  node: NodeMarks | undefined,
  last?: ServingPolicy,
): ServingPolicy | undefined {
  const { index, devicePolicies, intelPlugins, bitstreams } = set;
  if (!index.devices) return {};
  const { nvidia, ...settings } = index.devices;
  if (!node && (nvidia || devicePolicies.length + intelPlugins.length > 0)) return undefined;

  const { labels = {}, annotations = {} } = node ?? {};
  const intel: DeviceOrders['intel'] = {};
  for (const order of intelPlugins.toSorted(byAge)) {
    const selected = selects({ matchLabels: order.nodeSelector }, labels);
    intel[order.kind] = [...(intel[order.kind] ?? []), ...(selected ? [order] : [])];
  }
  const devices: DeviceOrders = {
    ...settings,
    policies: devicePolicies.filter(({ spec }) => selects(spec.nodeSelector, labels)).sort(byPriority),
    intel,
    nvidia: chooseNvidiaConfig(nvidia, labels, last?.devices?.nvidia),
    fpgaMode: intel.Fpga && annotations[FPGA_MODE],
  };
  // As it will be when it has been saved and loaded, so that the two compare equal.
  return JSON.parse(JSON.stringify({ devices, bitstreams })) as ServingPolicy;
}

function byPriority(a: PolicyOrder, b: PolicyOrder): number {
  return (b.spec.priority ?? 0) - (a.spec.priority ?? 0) || byAge(a, b);
}

function byAge(a: PolicyOrder | IntelOrder, b: PolicyOrder | IntelOrder): number {
  return byText(a.created, b.created) || byText(a.name, b.name);
}
