import assert from 'node:assert/strict';
import { readKernelFlags } from '../../../../src/hardware/features/cpu/x86/kernel-flags.ts';
import { CPUS, hostWith } from '../trees.ts';

const INTEL = { vendor: 'Intel', family: 6 };
const ZEN_3 = { vendor: 'AMD', family: 25 };
const AVX512 = 'avx avx2 avx512f';

/** Each case has the model, cpuinfo's flags, the numbers in modalias and the release, and then the answers. */
const CASES = {
  'has names that an older kernel does not print': [
    [INTEL, AVX512, '024E,0256,0258,0259', '5.4.0'],
    { yes: 'SERIALIZE AMXBF16 AMXTILE AMXINT8', no: 'AVX512FP16 AVXVNNI', unknown: 'AMXFP8 AMXCOMPLEX' },
  ],
  'withholds those whose registers the kernel does not save': [
    [INTEL, 'avx', '024E,0258,0248'],
    { yes: 'SERIALIZE', no: 'AMXTILE AVX512VP2INTERSECT' },
  ],
  'cannot tell a register that the kernel does not keep': [
    [INTEL, AVX512, '0000', '4.19.0'],
    { unknown: 'AVXVNNI AVX512BF16 CMPCCXADD', no: 'SERIALIZE' },
  ],
  "does not take an old kernel's cache monitoring for SM3 and SM4": [
    [INTEL, AVX512, '0161,0180,0181,0182', '4.19.0'],
    { unknown: 'SM3_X86 SM4_X86' },
  ],
  'takes no SSBD from a flag that the kernel sets itself': [
    [{ vendor: 'AMD', family: 23 }, 'ssbd', '00F1'],
    { no: 'SPEC_CTRL_SSBD' },
  ],
  "takes SSBD from Intel's bit": [
    [INTEL, 'ssbd ibrs', '025F,018B'],
    { yes: 'SPEC_CTRL_SSBD STOSB_SHORT', no: 'IBRS' },
  ],
  "takes SSBD from AMD's bit": [
    [ZEN_3, 'ssbd ibrs', '01B8,01AE'],
    { yes: 'SPEC_CTRL_SSBD IBRS', no: 'PSFD' },
  ],
  'believes only ibrs on AMD without modalias': [
    [ZEN_3, 'ssbd ibrs'],
    { yes: 'IBRS', unknown: 'SPEC_CTRL_SSBD' },
  ],
  'believes only ssbd on Intel without modalias': [
    [INTEL, 'ssbd ibrs'],
    { yes: 'SPEC_CTRL_SSBD', unknown: 'IBRS' },
  ],
  "doubts the bits that the kernel forces on AMD's bare metal": [
    [ZEN_3, '', '018B,029B,029C'],
    { unknown: 'STOSB_SHORT SBPB IBPB_BRTYPE', no: 'SRSO_NO' },
  ],
  'rules out what needs a name that is absent': [
    [INTEL, 'avx'],
    { no: 'AVX10 AVX10_512 AVX512BMM AMXFP16 AMXTF32 AVXVNNIINT8 AVXNECONVERT APX_F IBSFFV' },
  ],
  'rules out AVX10 on the first AVX-512 processors': [
    [INTEL, AVX512],
    { no: 'AVX10 AMXCOMPLEX', unknown: 'AVXVNNIINT8 APX_F' },
  ],
  "rules out AMD's names on Intel": [[INTEL, AVX512], { no: 'FP256 MOVU HWA INVLPGB SEV VMPL TSA_L1_NO' }],
  "rules out Intel's names on AMD": [
    [ZEN_3, 'ibs'],
    { no: 'BHI_CTRL KEYLOCKERW SGXPQC PMU_FIXEDCOUNTER_CYCLES', unknown: 'IBSFFV FP256' },
  ],
  'rules out SEV before Zen': [[{ vendor: 'AMD', family: 21 }, ''], { no: 'SME SEV SEV_SNP VMPL VTE' }],
  'rules out SEV where its leaf is empty': [[ZEN_3, '', '0000'], { no: 'SEV SEV_ES SEV_SNP SEV_64BIT VMPL' }],
  'leaves SEV open where the kernel may have cleared it': [
    [ZEN_3, '', '0262,0265,026A'],
    { yes: 'VMPL SME_COHERENT', unknown: 'SEV SEV_SNP', no: 'SEV_64BIT' },
  ],
};

describe("the kernel's view of an x86 processor", () => {
  for (const [title, [[model, cpuinfo, numbers, release = '6.8.0'], answers]] of Object.entries(CASES)) {
    it(title, async () => {
      const host = hostWith({
        'proc/sys/kernel/osrelease': release,
        ...(numbers && { [`${CPUS}/modalias`]: `cpu:type:x86,ven0000fam0006mod008F:feature:,${numbers}\n` }),
      });
      const { flags, untold } = await readKernelFlags(host, model, new Set(cpuinfo.split(' ')));
      for (const [answer, names] of Object.entries(answers)) {
        for (const name of names.split(' ')) {
          assert.equal(flags.has(name) ? 'yes' : untold.includes(name) ? 'unknown' : 'no', answer, name);
        }
      }
    });
  }
});
