import type { Attributes } from '../../../../rules/features.ts';
import type { Host } from '../../../host.ts';
import { type Cpuinfo, words } from '../cpuinfo.ts';
import { type Processor, UNKNOWN_VENDOR } from '../processor.ts';
import type { CpuLayout } from '../topology.ts';
import { withCpuidDevice } from './cpuid-device.ts';
import { derivedFlags } from './derived-flags.ts';
import { nameHypervisor } from './hypervisor.ts';
import { readKernelFlags } from './kernel-flags.ts';
import { readCstate, readPstate, readSst } from './power.ts';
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

export async function describeX86(host: Host, cpuinfo: Cpuinfo, layout: CpuLayout): Promise<Processor> {
  const vendor = VENDORS.get(cpuinfo.get('vendor_id') ?? '') ?? UNKNOWN_VENDOR;
  const family = Number(cpuinfo.get('cpu family'));
  const id = Number(cpuinfo.get('model') ?? 0);
  const cpuinfoFlags = new Set(words(cpuinfo.get('flags')));

  const raw = await withCpuidDevice(host, (cpuid) => decodeCpuid(cpuid, vendor, cpuinfoFlags));
  const reported = raw?.flags ?? (await readKernelFlags(host, vendor, cpuinfoFlags));
  const flags = new Set([...reported, ...derivedFlags(reported, { vendor, family, id })]);
  if (layout.multithreaded) flags.add('HTT');

  const hypervisor = flags.has('HYPERVISOR') ? await nameHypervisor(host, raw?.hypervisorSignature) : 'none';
  return {
    flags,
    attributes: {
      'cpu.model': { vendor_id: vendor, family: String(family), id: String(id), hypervisor },
      'cpu.cpuid': raw?.avx10Version ? { AVX10_VERSION: String(raw.avx10Version) } : {},
      'cpu.cstate': await readCstate(host),
      'cpu.pstate': await readPstate(host, layout.cpus),
      'cpu.sst': await readSst(host, layout.cpus, raw?.baseFrequencyMhz ?? 0),
      'cpu.security': await readSecurity(host, flags, raw),
      'cpu.rdt': await readRdt(host, cpuinfoFlags),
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
