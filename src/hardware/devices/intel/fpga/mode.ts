import type { DeviceSelector } from '../../../../api/berth/device-policy.ts';
import type { Device } from '../../device.ts';
import { type DeviceOrders, sourceOf } from '../../orders.ts';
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
  /** The policies that would offer a region through DRA, where regions are to be programmed. */
  forDra: { source: string; selector?: DeviceSelector }[];
}

export function serviceOf({ intel, fpgaMode = '', policies = [] }: DeviceOrders): Service {
  const written = fpgaMode.trim();
  const override = MODES.find((mode) => mode === written);
  const mode = override ?? intel?.Fpga?.[0]?.options.mode ?? 'af';
  const quoted = JSON.stringify(written.slice(0, QUOTED_LENGTH));
  const problem = `the Node's annotation ${ANNOTATION} is ${quoted}, not af, region or regiondevel; the mode stays ${mode}`;
  return {
    mode,
    claims: claimedBy(intel?.Fpga),
    problems: override || written === '' ? [] : [problem],
    forDra: policies
      .filter(({ spec }) => mode === 'region' && spec.api === 'DRA')
      .map((policy) => ({ source: sourceOf(policy), selector: policy.spec.devices })),
  };
}
