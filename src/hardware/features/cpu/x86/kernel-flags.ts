import type { Host } from '../../../host.ts';
import { words } from '../cpuinfo.ts';
import { namesOfSetBits } from '../processor.ts';
import { LEAVES, REGISTERS } from './cpuid-bits.ts';
import type { Model } from './derived-flags.ts';
import { type FeatureWords, readFeatureWords } from './modalias.ts';
import { dropUnsupported, FIXED_COUNTERS } from './raw-cpuid.ts';
import { isAmdLike, stillPossible } from './ruled-out.ts';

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
  sse4_1: 'SSE4', sse4_2: 'SSE42', svm_lock: 'SVML', topoext: 'TOPEXT',
  tsc_scale: 'TSCRATEMSR', vmcb_clean: 'VMCBCLEAN',
};

const BY_CPUINFO_FLAG = new Map([
  ...SAME_NAME.map((flag) => [flag, flag.toUpperCase()] as const),
  ...SAME_BUT_FOR_UNDERSCORE.map((flag) => [flag, flag.replace('_', '').toUpperCase()] as const),
  ...Object.entries(RENAMED),
]);

const IN_CPUINFO = new Set([...BY_CPUINFO_FLAG.values(), 'OSXSAVE']);

/** The kernel clears these when they are switched off. NFD lists them all the same. */
const MAY_BE_HIDDEN = { intel: words('CETIBT LAM SGX SGXLC VMX'), amd: words('SEV SEV_ES SEV_SNP SME SVM') };
/** On bare metal up to Zen 4, the kernel sets these from the model and the microcode. */
const MAY_BE_FORCED = words('IBPB_BRTYPE SBPB SRSO_NO TSA_VERW_CLEAR');
const ZEN_4_FAMILY = 25;
const SEV_WORD = 19;

export interface KernelFlags {
  flags: ReadonlySet<string>;
  /** The names that the processor may have although they are not among the flags. */
  untold: readonly string[];
}

interface Findings {
  flags: Set<string>;
  untold: Set<string>;
}

/** NFD's names, as far as the kernel's own view of the processor gives them. */
export async function readKernelFlags(
  host: Host,
  model: Model,
  cpuinfoFlags: ReadonlySet<string>,
): Promise<KernelFlags> {
  const featureWords = await readFeatureWords(host);
  const { flags, untold } = decode(model.vendor, cpuinfoFlags, featureWords);
  const isAmd = isAmdLike(model.vendor);
  const isGuest = flags.has('HYPERVISOR');

  for (const name of MAY_BE_HIDDEN[isAmd ? 'amd' : 'intel']) untold.add(name);
  // A host with SEV has other bits in that leaf, which the kernel leaves alone.
  if (!isGuest && featureWords?.(SEV_WORD) === 0) untold.delete('SEV');
  if (isAmd) {
    // The kernel sets this one wherever there is FSRM.
    const forced = ['STOSB_SHORT', ...(!isGuest && model.family <= ZEN_4_FAMILY ? MAY_BE_FORCED : [])];
    for (const name of forced) if (flags.delete(name)) untold.add(name);
    // Of its two bits, the kernel's words lack only Intel's.
    if (featureWords) untold.delete('PSFD');
  }
  if (!featureWords) {
    // These flags have several causes. Only one vendor's always is the bit that NFD reads.
    for (const [flag, name, isSure] of [
      ['ibrs', 'IBRS', isAmd],
      ['ssbd', 'SPEC_CTRL_SSBD', !isAmd],
    ] as const) {
      if (!cpuinfoFlags.has(flag)) untold.delete(name);
      else if (isSure) flags.add(name);
    }
  }
  return { flags, untold: stillPossible(untold, flags, model) };
}

function decode(
  vendor: string,
  cpuinfoFlags: ReadonlySet<string>,
  featureWords: FeatureWords | undefined,
): Findings {
  const flags = new Set([...cpuinfoFlags].flatMap((flag) => BY_CPUINFO_FLAG.get(flag) ?? []));
  // The kernel lists xsave only once it has switched it on.
  if (flags.has('XSAVE')) flags.add('OSXSAVE');
  const mirrored = new Set<string>();
  const untold = new Set(['KEYLOCKERW', ...FIXED_COUNTERS]);
  for (const leaf of LEAVES) {
    if (leaf.amdOnly && vendor !== 'AMD') continue;
    for (const register of REGISTERS) {
      const [names = {}, word] = [leaf[register], leaf.words?.[register]];
      const value = word === undefined ? undefined : featureWords?.(word);
      if (value !== undefined) {
        for (const name of namesOfSetBits(value, names)) mirrored.add(name);
        continue;
      }
      // A kernel that lacks the word cannot print its names either.
      const isTooOld = featureWords !== undefined && word !== undefined;
      for (const name of Object.values(names)) if (isTooOld || !IN_CPUINFO.has(name)) untold.add(name);
    }
  }
  dropUnsupported(mirrored, cpuinfoFlags);
  return { flags: new Set([...flags, ...mirrored]), untold };
}
