import type { Host } from '../../../host.ts';
import { words } from '../cpuinfo.ts';
import { CPUS } from '../topology.ts';
import { LEAVES } from './cpuid-bits.ts';
import { FIXED_COUNTERS } from './raw-cpuid.ts';

const SAME_NAME = words(`
  adx avx avx2 avx512bw avx512cd avx512dq avx512er avx512f avx512ifma avx512pf avx512vbmi avx512vl bmi1 bmi2
  cldemote clzero cmov cppc cx16 enqcmd erms f16c flush_l1d fma4 fsrm fxsr gfni hle hypervisor ibpb ibs lam
  md_clear mmx mmxext movbe movdir64b movdiri mpx nx pconfig popcnt rdpru rdrand rdseed rdtscp rtm serialize
  sev sev_es sev_snp sgx sme sse sse2 sse4a ssse3 stibp succor svm syscall tdx_guest tme tsxldtrk vaes vmx
  vpclmulqdq waitpkg wbnoinvd xgetbv1 xop xsave xsavec xsaveopt xsaves
`);

const SAME_BUT_FOR_UNDERSCORE = words(`
  amx_bf16 amx_int8 amx_tile avx512_bf16 avx512_bitalg avx512_fp16 avx512_vbmi2 avx512_vnni
  avx512_vp2intersect avx512_vpopcntdq avx_vnni sgx_lc
`);

// prettier-ignore
const RENAMED = {
  '3dnow': 'AMD3DNOW', '3dnowext': 'AMD3DNOWEXT', abm: 'LZCNT', aes: 'AESNI', amd_ppin: 'PPIN',
  arch_capabilities: 'IA32_ARCH_CAP', cpb: 'CPBOOST', cx8: 'CMPXCHG8', debug_swap: 'SEV_DEBUGSWAP',
  decodeassists: 'SVMDA', flushbyasid: 'SVMFBASID', fma: 'FMA3', fpu: 'X87', ibt: 'CETIBT', irperf: 'MSRIRC',
  lahf_lm: 'LAHF', lbrv: 'LBRVIRT', npt: 'SVMNP', nrip_save: 'NRIPS', overflow_recov: 'MCAOVERFLOW',
  pausefilter: 'SVMPF', pclmulqdq: 'CLMUL', pfthreshold: 'SVMPFT', pni: 'SSE3', sep: 'SYSEE', sha_ni: 'SHA',
  ssbd: 'SPEC_CTRL_SSBD', sse4_1: 'SSE4', sse4_2: 'SSE42', svm_lock: 'SVML', topoext: 'TOPEXT',
  tsc_scale: 'TSCRATEMSR', vmcb_clean: 'VMCBCLEAN',
};

const BY_CPUINFO_FLAG = new Map([
  ...SAME_NAME.map((flag) => [flag, flag.toUpperCase()] as const),
  ...SAME_BUT_FOR_UNDERSCORE.map((flag) => [flag, flag.replace('_', '').toUpperCase()] as const),
  ...Object.entries(RENAMED),
]);

/**
 * Flags that cpuinfo hides, by the kernel's feature number. Only numbers that mirror a CPUID bit are here:
 * those that the kernel assigns itself differ between builds.
 */
// prettier-ignore
const BY_FEATURE_NUMBER: Readonly<Record<number, string>> = {
  0x187: 'CMPCCXADD', 0x18a: 'MOVSB_ZL', 0x18b: 'STOSB_SHORT', 0x18c: 'CMPSB_SCADBS_SHORT', 0x193: 'WRMSRNS',
  0x195: 'AMXFP16', 0x197: 'AVXIFMA', 0x1b1: 'STIBP_ALWAYSON', 0x1bc: 'PSFD', 0x207: 'CETSS', 0x249: 'SRBDS_CTRL',
  0x24b: 'RTM_ALWAYS_ABORT', 0x24f: 'HYBRID_CPU', 0x25e: 'IA32_CORE_CAP', 0x262: 'MSR_PAGEFLUSH',
  0x26a: 'SME_COHERENT', 0x285: 'TSA_VERW_CLEAR', 0x29b: 'SBPB', 0x29c: 'IBPB_BRTYPE', 0x29d: 'SRSO_NO',
  0x29e: 'SRSO_USER_KERNEL_NO',
};

/** The kernel hides these when they are switched off, or newer than it is. NFD lists them all the same. */
const MAY_BE_HIDDEN = { intel: words('CETIBT LAM SGX SGXLC VMX'), amd: words('SEV SEV_ES SEV_SNP SME SVM') };

export interface KernelFlags {
  flags: ReadonlySet<string>;
  /** The names that the processor may have even if they are not among the flags. */
  untold: readonly string[];
}

/** NFD's names, as far as the kernel's own view of the processor gives them. */
export async function readKernelFlags(
  host: Host,
  vendor: string,
  cpuinfoFlags: ReadonlySet<string>,
): Promise<KernelFlags> {
  const numbers = (await host.text(`${CPUS}/modalias`))?.split('feature:')[1]?.split(',') ?? [];
  const flags = new Set([
    ...[...cpuinfoFlags].flatMap((flag) => BY_CPUINFO_FLAG.get(flag) ?? []),
    ...numbers.flatMap((number) => BY_FEATURE_NUMBER[parseInt(number, 16)] ?? []),
  ]);
  // The kernel lists xsave only once it has switched it on.
  if (flags.has('XSAVE')) flags.add('OSXSAVE');
  const isAmd = vendor === 'AMD' || vendor === 'Hygon';
  if (isAmd) {
    // The kernel shows ibrs for both vendors' bits, and NFD only for AMD's.
    if (cpuinfoFlags.has('ibrs')) flags.add('IBRS');
    // The kernel sets this one itself on these processors.
    flags.delete('STOSB_SHORT');
  }

  const told = new Set([
    ...BY_CPUINFO_FLAG.values(),
    'OSXSAVE',
    ...(numbers.length > 0 ? Object.values(BY_FEATURE_NUMBER) : []),
  ]);
  // The kernel's PSFD is AMD's bit.
  told.delete(isAmd ? 'STOSB_SHORT' : 'PSFD');
  if (isAmd || !cpuinfoFlags.has('ibrs')) told.add('IBRS');
  for (const name of MAY_BE_HIDDEN[isAmd ? 'amd' : 'intel']) told.delete(name);

  const possible = LEAVES.filter(
    ({ needs, amdOnly }) =>
      !(amdOnly && vendor !== 'AMD') && !(needs && told.has(needs) && !flags.has(needs)),
  ).flatMap(({ eax, ebx, ecx, edx }) => [eax, ebx, ecx, edx].flatMap((names = {}) => Object.values(names)));
  return { flags, untold: [...possible, 'KEYLOCKERW', ...FIXED_COUNTERS].filter((name) => !told.has(name)) };
}
