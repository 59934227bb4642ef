import { namesOfSetBits } from '../processor.ts';
import { LEAVES, REGISTERS } from './cpuid-bits.ts';
import type { Cpuid, Registers } from './cpuid-device.ts';

/** What the CPUID instruction itself reports. A number is 0 where the processor gives none. */
export interface RawCpuid {
  flags: ReadonlySet<string>;
  avx10Version: number;
  baseFrequencyMhz: number;
  /** The size of SGX's enclave page cache. */
  epcBytes: number;
  /** Undefined on bare metal. */
  hypervisorSignature: string | undefined;
}

const HYPERVISOR_LEAVES = 0x40000000;
const EXTENDED_LEAVES = 0x80000000;
const NOTHING: Registers = { eax: 0, ebx: 0, ecx: 0, edx: 0 };

export const FIXED_COUNTERS = ['INSTRUCTIONS', 'CYCLES', 'REFCYCLES', 'TOPDOWN_SLOTS'].map(
  (event) => `PMU_FIXEDCOUNTER_${event}`,
);

/** Names that hold only if the kernel saves the registers they use, which it shows with these cpuinfo flags. */
const NEEDS_KERNEL_SUPPORT = {
  avx: /^(AVX|AVX2|AVXVNNI|FMA3|FMA4|XOP)$/,
  avx512f: /^(AVX512|AMX(BF16|FP8|FP16|INT8|TILE)$)/,
};

export function dropUnsupported(flags: Set<string>, kernelFlags: ReadonlySet<string>): void {
  for (const [kernelFlag, names] of Object.entries(NEEDS_KERNEL_SUPPORT)) {
    if (kernelFlags.has(kernelFlag)) continue;
    for (const name of flags) if (names.test(name)) flags.delete(name);
  }
}

export async function decodeCpuid(
  device: Cpuid,
  vendor: string,
  kernelFlags: ReadonlySet<string>,
): Promise<RawCpuid> {
  const cpuid = await withinRange(device);
  const flags = new Set<string>();
  for (const { leaf, subleaf, needs, amdOnly, ...bits } of LEAVES) {
    if ((needs && !flags.has(needs)) || (amdOnly && vendor !== 'AMD')) continue;
    const registers = await cpuid(leaf, subleaf);
    for (const register of REGISTERS) {
      for (const name of namesOfSetBits(registers[register], bits[register] ?? {})) flags.add(name);
    }
  }
  dropUnsupported(flags, kernelFlags);
  if (flags.has('KEYLOCKER') && ((await cpuid(0x19)).ebx & 0b101) === 0b101) flags.add('KEYLOCKERW');
  for (const name of fixedCounters(await cpuid(0xa))) flags.add(name);

  const hypervisor = flags.has('HYPERVISOR') ? await device(HYPERVISOR_LEAVES) : undefined;
  if (hypervisor && (await isTdxGuest(cpuid, device))) flags.add('TDX_GUEST');
  return {
    flags,
    avx10Version: flags.has('AVX10') ? (await cpuid(0x24)).ebx & 0xff : 0,
    baseFrequencyMhz: (await cpuid(0x16)).eax & 0xffff,
    epcBytes: flags.has('SGX') ? await epcBytes(cpuid) : 0,
    hypervisorSignature: hypervisor && signature(hypervisor.ebx, hypervisor.ecx, hypervisor.edx),
  };
}

/** Asked for a leaf it lacks, an Intel processor answers with another leaf's data. This answers with zeros. */
async function withinRange(cpuid: Cpuid): Promise<Cpuid> {
  const lastBasic = (await cpuid(0)).eax;
  const lastExtended = (await cpuid(EXTENDED_LEAVES)).eax;
  return async (leaf, subleaf) =>
    leaf <= (leaf < EXTENDED_LEAVES ? lastBasic : lastExtended) ? cpuid(leaf, subleaf) : NOTHING;
}

/** NFD goes by the mask of missing events if any is missing, and otherwise by the number of counters. */
function fixedCounters({ eax, ebx: missing, edx }: Registers): string[] {
  const version = eax & 0xff;
  const count = edx & 0x1f;
  if (version > 0 && missing !== 0) return namesOfSetBits(~missing, FIXED_COUNTERS);
  return version > 1 && (count === 3 || count === 4) ? FIXED_COUNTERS.slice(0, count) : [];
}

async function isTdxGuest(cpuid: Cpuid, device: Cpuid): Promise<boolean> {
  const { ebx, ecx, edx } = await cpuid(0x21);
  if (signature(ebx, edx, ecx) === 'IntelTDX    ') return true;
  // Hyper-V hides that leaf, and names the kind of isolation in one of its own.
  return (await device(HYPERVISOR_LEAVES + 0xc)).ebx === 0xbe3;
}

async function epcBytes(cpuid: Cpuid): Promise<number> {
  let total = 0;
  for (let subleaf = 2; subleaf < 10; subleaf++) {
    const { eax, ecx, edx } = await cpuid(0x12, subleaf);
    if ((eax & 0xf) !== 1) break;
    total += (edx & 0xfffff) * 2 ** 32 + (ecx >>> 12) * 2 ** 12;
  }
  return total;
}

function signature(...registers: number[]): string {
  const bytes = Buffer.alloc(4 * registers.length);
  registers.forEach((value, index) => bytes.writeUInt32LE(value, 4 * index));
  return bytes.toString('latin1').replaceAll('\0', '');
}
