import type { Host } from '../../host.ts';
import { definedOnly, type FeatureSource, labelsFrom } from '../source.ts';
import { describeArm64 } from './arm64.ts';
import { readCpuinfo, words } from './cpuinfo.ts';
import { describePpc64le } from './ppc64le.ts';
import type { Processor } from './processor.ts';
import { describeS390x } from './s390x.ts';
import { type CpuLayout, readCpuLayout } from './topology.ts';
import { describeX86 } from './x86/index.ts';

/** Too common to be worth a label, or labelled under another name. Rules can still match them. */
const UNLABELLED_FLAGS = new Set(
  words(`
    AVX10 BMI1 BMI2 CLMUL CMOV CX16 ERMS F16C HTT LZCNT MMX MMXEXT NX POPCNT RDRAND RDSEED RDTSCP SGX SGXLC
    SSE SSE2 SSE3 SSE4 SSE42 SSSE3 TDX_GUEST
  `),
);

export const cpu: FeatureSource = {
  name: 'cpu',

  async discover(host) {
    host.requireSysfs();
    const layout = await readCpuLayout(host);
    const processor = await describeProcessor(host, layout);
    const topology = {
      hardware_multithreading: String(layout.multithreaded),
      socket_count: String(layout.packages),
    };
    return {
      flags: definedOnly({ 'cpu.cpuid': processor?.flags }),
      attributes: {
        // NFD has these on every architecture, empty where they do not apply.
        'cpu.coprocessor': {},
        'cpu.cstate': {},
        'cpu.pstate': {},
        'cpu.rdt': {},
        'cpu.security': {},
        'cpu.sst': {},
        'cpu.topology': layout.cores > 0 ? topology : {},
        ...processor?.attributes,
      },
    };
  },

  labels({ flags, attributes }) {
    const labelledFlags = [...(flags['cpu.cpuid'] ?? [])].filter((name) => !UNLABELLED_FLAGS.has(name));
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
};

/** The layout of cpuinfo gives the architecture away. This process's own says nothing about a host root. */
async function describeProcessor(host: Host, layout: CpuLayout): Promise<Processor | undefined> {
  const cpuinfo = await readCpuinfo(host);
  if (cpuinfo.has('cpu family')) return describeX86(host, cpuinfo, layout);
  if (cpuinfo.has('CPU implementer')) return describeArm64(cpuinfo);
  if (cpuinfo.get('vendor_id') === 'IBM/S390') return describeS390x(host, cpuinfo);
  if (cpuinfo.get('cpu')?.toUpperCase().startsWith('POWER')) return describePpc64le(host);
  return undefined;
}
