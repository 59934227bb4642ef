import type { Device } from '../../device.ts';
import type { DeviceOrders } from '../../orders.ts';
import { claimedBy } from '../claims.ts';

const MODES = ['af', 'region', 'regiondevel'] as const;
const ANNOTATION = 'fpga.intel.com/device-plugin-mode';
const QUOTED_LENGTH = 40;

export type Mode = (typeof MODES)[number];

/** How this node is to serve its FPGAs. */
export interface Service {
  mode: Mode;
  claims: Pick<Device, 'claimants' | 'unwanted'>;
  problems: string[];
}

export function serviceOf({ intel, fpgaMode = '' }: DeviceOrders): Service {
  const claims = claimedBy(intel?.Fpga);
  const ordered = intel?.Fpga?.[0]?.options.mode ?? 'af';
  const written = fpgaMode.trim();
  const override = MODES.find((mode) => mode === written);
  if (override || written === '') return { mode: override ?? ordered, claims, problems: [] };

  const quoted = JSON.stringify(written.slice(0, QUOTED_LENGTH));
  const problem = `the Node's annotation ${ANNOTATION} is ${quoted}, not af, region or regiondevel; the mode stays ${ordered}`;
  return { mode: ordered, claims, problems: [problem] };
}
