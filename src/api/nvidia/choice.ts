import type { NvidiaConfig, NvidiaConfigs } from './config.ts';

export type NvidiaChoice = { config: NvidiaConfig } | { fault: string };

/** Undefined for NVIDIA's defaults. */
export function chooseNvidiaConfig(
  configs: NvidiaConfigs | undefined,
  labels: Readonly<Record<string, string>>,
): NvidiaChoice | undefined {
  const config = configs?.byName[labels['nvidia.com/device-plugin.config'] ?? ''];
  return config && { config };
}
