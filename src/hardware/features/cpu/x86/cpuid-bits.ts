import type { BitNames } from '../processor.ts';
import type { Registers } from './cpuid-device.ts';

export interface Leaf extends Partial<Record<keyof Registers, BitNames>> {
  leaf: number;
  subleaf?: number;
  /** The leaf means nothing without this name, which an earlier leaf gives. */
  needs?: string;
  amdOnly?: true;
  /** Where the kernel copies a register among its own feature bits, 32 to a word. */
  words?: Partial<Record<keyof Registers, number>>;
}

export const REGISTERS = ['eax', 'ebx', 'ecx', 'edx'] as const;

/** Where CPUID reports each of NFD's names. */
// prettier-ignore
export const LEAVES: readonly Leaf[] = [
  {
    leaf: 0x1, words: { ecx: 4, edx: 0 },
    ecx: {
      0: 'SSE3', 1: 'CLMUL', 5: 'VMX', 9: 'SSSE3', 12: 'FMA3', 13: 'CX16', 19: 'SSE4', 20: 'SSE42', 22: 'MOVBE',
      23: 'POPCNT', 25: 'AESNI', 26: 'XSAVE', 27: 'OSXSAVE', 28: 'AVX', 29: 'F16C', 30: 'RDRAND', 31: 'HYPERVISOR',
    },
    edx: { 0: 'X87', 8: 'CMPXCHG8', 11: 'SYSEE', 15: 'CMOV', 23: 'MMX', 24: 'FXSR', 25: 'SSE', 26: 'SSE2' },
  },
  {
    leaf: 0x7, words: { ebx: 9, ecx: 16, edx: 18 },
    ebx: {
      2: 'SGX', 3: 'BMI1', 4: 'HLE', 5: 'AVX2', 8: 'BMI2', 9: 'ERMS', 11: 'RTM', 14: 'MPX', 16: 'AVX512F',
      17: 'AVX512DQ', 18: 'RDSEED', 19: 'ADX', 21: 'AVX512IFMA', 26: 'AVX512PF', 27: 'AVX512ER', 28: 'AVX512CD',
      29: 'SHA', 30: 'AVX512BW', 31: 'AVX512VL',
    },
    ecx: {
      1: 'AVX512VBMI', 5: 'WAITPKG', 6: 'AVX512VBMI2', 7: 'CETSS', 8: 'GFNI', 9: 'VAES', 10: 'VPCLMULQDQ',
      11: 'AVX512VNNI', 12: 'AVX512BITALG', 13: 'TME', 14: 'AVX512VPOPCNTDQ', 23: 'KEYLOCKER', 25: 'CLDEMOTE',
      27: 'MOVDIRI', 28: 'MOVDIR64B', 29: 'ENQCMD', 30: 'SGXLC',
    },
    edx: {
      4: 'FSRM', 8: 'AVX512VP2INTERSECT', 9: 'SRBDS_CTRL', 10: 'MD_CLEAR', 11: 'RTM_ALWAYS_ABORT',
      14: 'SERIALIZE', 15: 'HYBRID_CPU', 16: 'TSXLDTRK', 18: 'PCONFIG', 20: 'CETIBT', 22: 'AMXBF16',
      23: 'AVX512FP16', 24: 'AMXTILE', 25: 'AMXINT8', 26: 'IBPB', 27: 'STIBP', 28: 'FLUSH_L1D',
      29: 'IA32_ARCH_CAP', 30: 'IA32_CORE_CAP', 31: 'SPEC_CTRL_SSBD',
    },
  },
  {
    leaf: 0x7, subleaf: 1, words: { eax: 12 },
    eax: {
      1: 'SM3_X86', 2: 'SM4_X86', 4: 'AVXVNNI', 5: 'AVX512BF16', 7: 'CMPCCXADD', 10: 'MOVSB_ZL', 11: 'STOSB_SHORT',
      12: 'CMPSB_SCADBS_SHORT', 19: 'WRMSRNS', 21: 'AMXFP16', 22: 'HRESET', 23: 'AVXIFMA', 26: 'LAM', 27: 'MSRLIST',
    },
    edx: {
      4: 'AVXVNNIINT8', 5: 'AVXNECONVERT', 6: 'AMXTRANSPOSE', 7: 'AMXTF32', 8: 'AMXCOMPLEX', 10: 'AVXVNNIINT16',
      14: 'PREFETCHI', 19: 'AVX10', 21: 'APX_F',
    },
  },
  { leaf: 0x7, subleaf: 2, edx: { 0: 'PSFD', 1: 'IDPRED_CTRL', 2: 'RRSBA_CTRL', 4: 'BHI_CTRL', 5: 'MCDT_NO' } },
  {
    leaf: 0xd, subleaf: 1, needs: 'XSAVE', words: { eax: 10 },
    eax: { 0: 'XSAVEOPT', 1: 'XSAVEC', 2: 'XGETBV1', 3: 'XSAVES' },
  },
  { leaf: 0x12, needs: 'SGX', eax: { 12: 'SGXPQC' } },
  { leaf: 0x1e, subleaf: 1, needs: 'AMXTILE', eax: { 4: 'AMXFP8' } },
  { leaf: 0x24, needs: 'AVX10', ebx: { 16: 'AVX10_128', 17: 'AVX10_256', 18: 'AVX10_512' } },
  {
    leaf: 0x80000001, words: { ecx: 6, edx: 1 },
    ecx: { 0: 'LAHF', 2: 'SVM', 5: 'LZCNT', 6: 'SSE4A', 10: 'IBS', 11: 'XOP', 16: 'FMA4', 22: 'TOPEXT' },
    edx: { 11: 'SYSCALL', 20: 'NX', 22: 'MMXEXT', 27: 'RDTSCP', 30: 'AMD3DNOWEXT', 31: 'AMD3DNOW' },
  },
  { leaf: 0x80000007, words: { ebx: 17 }, ebx: { 0: 'MCAOVERFLOW', 1: 'SUCCOR', 2: 'HWA' }, edx: { 9: 'CPBOOST' } },
  {
    leaf: 0x80000008, words: { ebx: 13 },
    ebx: {
      0: 'CLZERO', 1: 'MSRIRC', 3: 'INVLPGB', 4: 'RDPRU', 8: 'MCOMMIT', 9: 'WBNOINVD', 12: 'IBPB', 13: 'INT_WBINVD',
      14: 'IBRS', 15: 'STIBP', 17: 'STIBP_ALWAYSON', 18: 'IBRS_PREFERRED', 19: 'IBRS_PROVIDES_SMP',
      20: 'EFER_LMSLE_UNS', 21: 'TLB_FLUSH_NESTED', 23: 'PPIN', 24: 'SPEC_CTRL_SSBD', 27: 'CPPC', 28: 'PSFD',
    },
  },
  {
    leaf: 0x8000000a, needs: 'SVM', words: { edx: 15 },
    edx: {
      0: 'SVMNP', 1: 'LBRVIRT', 2: 'SVML', 3: 'NRIPS', 4: 'TSCRATEMSR', 5: 'VMCBCLEAN', 6: 'SVMFBASID', 7: 'SVMDA',
      10: 'SVMPF', 12: 'SVMPFT',
    },
  },
  { leaf: 0x8000001a, eax: { 0: 'FP128', 1: 'MOVU', 2: 'FP256' } },
  {
    leaf: 0x8000001b, needs: 'IBS',
    eax: {
      0: 'IBSFFV', 1: 'IBSFETCHSAM', 2: 'IBSOPSAM', 3: 'IBSRDWROPCNT', 4: 'IBSOPCNT', 5: 'IBSBRNTRGT',
      6: 'IBSOPCNTEXT', 7: 'IBSRIPINVALIDCHK', 8: 'IBS_OPFUSE', 9: 'IBS_FETCH_CTLX', 10: 'IBS_OPDATA4', 11: 'IBS_ZEN4',
    },
  },
  {
    leaf: 0x8000001f, amdOnly: true, words: { eax: 19 },
    eax: {
      0: 'SME', 1: 'SEV', 2: 'MSR_PAGEFLUSH', 3: 'SEV_ES', 4: 'SEV_SNP', 5: 'VMPL', 10: 'SME_COHERENT',
      11: 'SEV_64BIT', 12: 'SEV_RESTRICTED', 13: 'SEV_ALTERNATIVE', 14: 'SEV_DEBUGSWAP', 15: 'IBS_PREVENTHOST',
      16: 'VTE', 24: 'VMSA_REGPROT',
    },
  },
  {
    leaf: 0x80000021, amdOnly: true, words: { eax: 20 },
    eax: {
      5: 'TSA_VERW_CLEAR', 23: 'AVX512BMM', 27: 'SBPB', 28: 'IBPB_BRTYPE', 29: 'SRSO_NO', 30: 'SRSO_USER_KERNEL_NO',
      31: 'SRSO_MSR_FIX',
    },
    ecx: { 1: 'TSA_L1_NO', 2: 'TSA_SQ_NO' },
  },
];
