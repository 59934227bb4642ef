import { LEAVES, REGISTERS } from './cpuid-bits.ts';
import type { Model } from './derived-flags.ts';

const ZEN_FAMILY = 23;

/** No processor has the names on the left without the one on the right. */
const PREREQUISITES: readonly (readonly [RegExp, string])[] = [
  [/^(AVX10|AVX512(?!F$)|AMXTILE)/, 'AVX512F'],
  // The first version of AVX10 includes it.
  [/^AVX10/, 'AVX512FP16'],
  [/^AMX(?!TILE)/, 'AMXTILE'],
  [/^(AVXVNNI|AVXIFMA|AVXNECONVERT|SM[34]_X86|APX_F|PREFETCHI)/, 'AVX2'],
  [/^KEYLOCKERW/, 'KEYLOCKER'],
  [/^SGXLC/, 'SGX'],
  [/^(SEV_|VMPL|VMSA_REGPROT)/, 'SEV'],
];

const NEVER_ON_INTEL =
  /^(EFER_LMSLE_UNS|FP128|FP256|HWA|IBRS_|INT_WBINVD|INVLPGB|MCOMMIT|MOVU|STIBP_ALWAYSON|TLB_FLUSH_NESTED)/;
const NEVER_ON_AMD =
  /^(BHI_CTRL|HRESET|IA32_CORE_CAP|IDPRED_CTRL|KEYLOCKER|MCDT_NO|PMU_|RRSBA_CTRL|RTM_|SGX|SRBDS_CTRL)/;

const LEAF_OF = new Map(
  LEAVES.flatMap((leaf) =>
    REGISTERS.flatMap((register) => Object.values(leaf[register] ?? {})).map((name) => [name, leaf] as const),
  ),
);

export const isAmdLike = (vendor: string): boolean => vendor === 'AMD' || vendor === 'Hygon';

/** Those of the untold names that the model and the known names do not rule out. */
export function stillPossible(
  untold: ReadonlySet<string>,
  flags: ReadonlySet<string>,
  { vendor, family }: Model,
): string[] {
  const isPossible = (name: string): boolean => {
    if (flags.has(name)) return true;
    if (!untold.has(name)) return false;
    if (vendor === 'Intel' ? NEVER_ON_INTEL.test(name) : isAmdLike(vendor) && NEVER_ON_AMD.test(name))
      return false;
    const { needs, amdOnly } = LEAF_OF.get(name) ?? {};
    // Both of AMD's own leaves came with Zen or later.
    if (amdOnly && (vendor !== 'AMD' || family < ZEN_FAMILY)) return false;
    if (needs && !isPossible(needs)) return false;
    return PREREQUISITES.every(([names, needed]) => !names.test(name) || isPossible(needed));
  };
  return [...untold].filter((name) => !flags.has(name) && isPossible(name));
}
