import type { Attributes } from '../../../../rules/features.ts';
import type { Host } from '../../../host.ts';
import { definedOnly } from '../../source.ts';
import { CPUS } from '../topology.ts';

export async function readCstate(host: Host): Promise<Attributes> {
  if ((await host.text(`${CPUS}/cpuidle/current_driver`)) !== 'intel_idle') return {};
  const deepest = await host.text('/sys/module/intel_idle/parameters/max_cstate');
  return deepest === undefined ? {} : { enabled: String(Number(deepest) > 0) };
}

export async function readPstate(host: Host, cpus: readonly number[]): Promise<Attributes> {
  const status = await host.text(`${CPUS}/intel_pstate/status`);
  if (status === undefined || status === 'off') return {};
  const noTurbo = await host.text(`${CPUS}/intel_pstate/no_turbo`);
  return definedOnly({
    status,
    turbo: noTurbo && String(noTurbo === '0'),
    scaling_governor: status === 'active' ? await commonGovernor(host, cpus) : undefined,
  });
}

/** intel_pstate has one policy per CPU. Those of offline CPUs remain, but refuse to be read. */
async function commonGovernor(host: Host, cpus: readonly number[]): Promise<string | undefined> {
  let common: string | undefined;
  for (const cpu of cpus) {
    const governor = await host.text(`${CPUS}/cpufreq/policy${cpu}/scaling_governor`);
    common ??= governor;
    if (governor !== undefined && governor !== common) return undefined;
  }
  return common;
}

/** Speed Select's base frequency mode shows as a CPU whose base frequency is above the processor's nominal one. */
export async function readSst(host: Host, cpus: readonly number[], nominalMhz: number): Promise<Attributes> {
  if (nominalMhz === 0) return {};
  for (const cpu of cpus) {
    const khz = await host.text(`${CPUS}/cpufreq/policy${cpu}/base_frequency`);
    // The driver gives this file to every CPU or to none.
    if (khz === undefined) break;
    if (Math.floor(Number(khz) / 1000) > nominalMhz) return { 'bf.enabled': 'true' };
  }
  return {};
}
