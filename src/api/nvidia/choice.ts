import type { NvidiaConfig, NvidiaConfigs } from './config.ts';

export const CONFIG_LABEL = 'nvidia.com/device-plugin.config';

export interface NvidiaChoice {
  /** Absent for the defaults. */
  config?: NvidiaConfig;
  /** Why that is not the one that the node was meant to have. */
  fault?: string;
}

/**
 * Undefined for NVIDIA's defaults. A node whose configuration cannot be had stays on its `last`, so that a typo
 * neither takes its GPUs away nor changes how they are shared.
 */
export function chooseNvidiaConfig(
  configs: NvidiaConfigs | undefined,
  labels: Readonly<Record<string, string>>,
  last?: NvidiaChoice,
): NvidiaChoice | undefined {
  const name = labels[CONFIG_LABEL];
  if (!configs && !name) return undefined;
  const { byName, unlabelled = {}, fault: missing, flags } = configs ?? {};
  const label = `the label ${CONFIG_LABEL} names "${name}"`;
  if (name && !byName && !missing)
    return { config: flags, fault: `${label}, but devices.nvidia.config has no configurations` };

  const named = name && byName && Object.hasOwn(byName, name) ? byName[name] : undefined;
  const entry = name ? (named ?? { fault: `${label}, which does not exist` }) : unlabelled;
  const fault = missing ?? entry.fault;
  return { config: { ...(fault ? last : entry)?.config, ...flags }, fault };
}
