import type { Attributes } from '../../../../rules/features.ts';
import type { Host } from '../../../host.ts';
import type { Scan } from '../../scan.ts';
import { definedOnly, once } from '../../source.ts';
import { type Cpuinfo, words } from '../cpuinfo.ts';
import { type Processor, UNKNOWN_VENDOR } from '../processor.ts';
import { CPUS, onlineCpus, readCpuLayout } from '../topology.ts';
import { withCpuidDevice } from './cpuid-device.ts';
import { derivedFlags } from './derived-flags.ts';
import { nameHypervisor } from './hypervisor.ts';
import { type KernelFlags, readKernelFlags } from './kernel-flags.ts';
import { readSst } from './power.ts';
import { decodeCpuid } from './raw-cpuid.ts';
import { readSecurity } from './security.ts';

const VENDORS = new Map([
  ['AuthenticAMD', 'AMD'],
  ['CentaurHauls', 'VIA'],
  ['GenuineIntel', 'Intel'],
  ['HygonGenuine', 'Hygon'],
]);

/** Resource Director Technology: the cpuinfo flags that make up each of NFD's names. */
const RDT = {
  RDTMON: ['cqm_llc'],
  RDTCMT: ['cqm_occup_llc'],
  RDTMBM: ['cqm_mbm_total', 'cqm_mbm_local'],
  RDTL3CA: ['cat_l3'],
  RDTL2CA: ['cat_l2'],
  RDTMBA: ['mba'],
};

export function describeX86(scan: Scan, cpuinfo: Cpuinfo): Processor {
  const { host } = scan;
  const vendor = VENDORS.get(cpuinfo.get('vendor_id') ?? '') ?? UNKNOWN_VENDOR;
  const family = Number(cpuinfo.get('cpu family'));
  const id = Number(cpuinfo.get('model') ?? 0);
  const cpuinfoFlags = new Set(words(cpuinfo.get('flags')));

  const raw = once(() => withCpuidDevice(host, (cpuid) => decodeCpuid(cpuid, vendor, cpuinfoFlags)));
  const reported = once(async (): Promise<KernelFlags> => {
    const flags = (await raw())?.flags;
    return flags ? { flags, untold: [] } : readKernelFlags(host, { vendor, family, id }, cpuinfoFlags);
  });

  return {
    async flags() {
      const { flags, untold } = await reported();
      const all = new Set([...flags, ...derivedFlags(flags, { vendor, family, id })]);
      // If this fails, cpu.topology says why.
      const layout = await readCpuLayout(host).catch(() => undefined);
      if (layout?.multithreaded) all.add('HTT');
      scan.cannotTell('cpu.cpuid', 'flags', [
        ...untold.filter((name) => !all.has(name)),
        ...(layout ? [] : ['HTT']),
      ]);
      return all;
    },
    attributes: {
      async 'cpu.cpuid'() {
        const registers = await raw();
        if ((await reported()).untold.includes('AVX10'))
          scan.cannotTell('cpu.cpuid', 'attributes', ['AVX10_VERSION']);
        return definedOnly({
          AVX10_VERSION: registers?.avx10Version ? String(registers.avx10Version) : undefined,
        });
      },
      async 'cpu.model'() {
        const isGuest = cpuinfoFlags.has('hypervisor');
        const hypervisor = isGuest ? await nameHypervisor(host, (await raw())?.hypervisorSignature) : 'none';
        if (!hypervisor) scan.cannotTell('cpu.model', 'attributes', ['hypervisor']);
        return definedOnly({ vendor_id: vendor, family: String(family), id: String(id), hypervisor });
      },
      async 'cpu.sst'() {
        const nominalMhz = (await raw())?.baseFrequencyMhz;
        if (nominalMhz !== undefined) return readSst(host, await onlineCpus(host), nominalMhz);
        if (host.exists(`${CPUS}/cpufreq/policy0/base_frequency`))
          scan.cannotTell('cpu.sst', 'attributes', ['bf.enabled']);
        return {};
      },
      'cpu.security': async () => readSecurity(scan, await reported(), await raw()),
      'cpu.rdt': () => readRdt(host, cpuinfoFlags),
    },
  };
}

async function readRdt(host: Host, cpuinfoFlags: ReadonlySet<string>): Promise<Attributes> {
  const rdt: Record<string, string> = {};
  for (const [name, required] of Object.entries(RDT)) {
    if (required.every((flag) => cpuinfoFlags.has(flag))) rdt[name] = 'true';
  }
  const classes = await host.text('/sys/fs/resctrl/info/L3/num_closids');
  // The default group takes one class of service.
  if (classes) rdt.RDTL3CA_NUM_CLOSID = String(Number(classes) - 1);
  return rdt;
}
