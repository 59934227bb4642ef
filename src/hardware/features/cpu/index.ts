import type { Attributes } from '../../../rules/features.ts';
import type { Scan } from '../scan.ts';
import { type FeatureSource, labelsFrom, once } from '../source.ts';
import { describeArm64 } from './arm64.ts';
import { readCpuinfo } from './cpuinfo.ts';
import { describePpc64le } from './ppc64le.ts';
import type { Processor } from './processor.ts';
import { describeS390x } from './s390x.ts';
import { onlineCpus, readCpuLayout } from './topology.ts';
import { describeX86 } from './x86/index.ts';
import { readCstate, readPstate } from './x86/power.ts';

export const cpu: FeatureSource = {
  name: 'cpu',

  async discover(scan) {
    const { host } = scan;
    host.requireSysfs();
    const processor = once(() => describeProcessor(scan));
    await scan.flags('cpu.cpuid', async () => (await processor())?.flags());
    for (const name of ['cpu.cpuid', 'cpu.model']) {
      await scan.attributes(name, async () => (await processor())?.attributes[name]?.());
    }
    // NFD has the rest on every architecture, empty where they do not apply.
    for (const name of ['cpu.coprocessor', 'cpu.rdt', 'cpu.security', 'cpu.sst']) {
      await scan.attributes(name, async () => (await (await processor())?.attributes[name]?.()) ?? {});
    }
    await scan.attributes('cpu.cstate', () => readCstate(host));
    await scan.attributes('cpu.pstate', async () => readPstate(host, await onlineCpus(host)));
    await scan.attributes('cpu.topology', async (): Promise<Attributes> => {
      const { cores, multithreaded, packages } = await readCpuLayout(host);
      return cores > 0
        ? { hardware_multithreading: String(multithreaded), socket_count: String(packages) }
        : {};
    });
  },

  labels({ flags, attributes }, { attributeWhitelist, attributeBlacklist }) {
    const labelledFlags = [...(flags['cpu.cpuid'] ?? [])].filter((name) =>
      attributeWhitelist.length > 0 ? attributeWhitelist.includes(name) : !attributeBlacklist.includes(name),
    );
    return {
      ...Object.fromEntries(labelledFlags.map((name) => [`cpuid.${name}`, 'true'])),
      ...labelsFrom('cpuid.', attributes['cpu.cpuid']),
      ...labelsFrom('model.', attributes['cpu.model']),
      ...labelsFrom('', attributes['cpu.topology'], (name) => name === 'hardware_multithreading'),
      ...labelsFrom('cstate.', attributes['cpu.cstate']),
      ...labelsFrom('pstate.', attributes['cpu.pstate']),
      ...labelsFrom('power.sst_', attributes['cpu.sst']),
      // The rest are capacities, meant to become extended resources.
      ...labelsFrom('security.', attributes['cpu.security'], (name) => /\.(enabled|protected)$/.test(name)),
      ...labelsFrom('coprocessor.', attributes['cpu.coprocessor']),
    };
  },

  labelPrefixes: {
    'cpu.coprocessor': 'coprocessor.',
    'cpu.cpuid': 'cpuid.',
    'cpu.cstate': 'cstate.',
    'cpu.model': 'model.',
    'cpu.pstate': 'pstate.',
    'cpu.security': 'security.',
    'cpu.sst': 'power.sst_',
    'cpu.topology': 'hardware_multithreading',
  },
};

/** The layout of cpuinfo gives the architecture away. This process's own says nothing about a host root. */
async function describeProcessor(scan: Scan): Promise<Processor | undefined> {
  const { host } = scan;
  const cpuinfo = await readCpuinfo(host);
  if (cpuinfo.has('cpu family')) return describeX86(scan, cpuinfo);
  if (cpuinfo.has('CPU implementer')) return describeArm64(cpuinfo);
  if (cpuinfo.get('vendor_id') === 'IBM/S390') return describeS390x(host, cpuinfo);
  if (cpuinfo.get('cpu')?.toUpperCase().startsWith('POWER')) return describePpc64le(host);
  return undefined;
}
