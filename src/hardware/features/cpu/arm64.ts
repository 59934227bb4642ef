import { type Cpuinfo, words } from './cpuinfo.ts';
import { type Processor, UNKNOWN_VENDOR } from './processor.ts';

/** Newer kernels list more than these, which are the ones NFD reports. */
const KNOWN_FLAGS = new Set(
  words(`
    AES AFP ASIMD ASIMDDP ASIMDFHM ASIMDHP ASIMDRDM ATOMICS BF16 BTI CPUID CRC32 DCPODP DCPOP DGH DIT EBF16
    ECV EVTSTRM FCMA FLAGM FLAGM2 FP FPHP FRINT I8MM ILRCPC JSCVT LRCPC MTE MTE3 PACA PACG PMULL RNG RPRES SB
    SHA1 SHA2 SHA3 SHA512 SM3 SM4 SME SMEB16F32 SMEF16F32 SMEF32F32 SMEF64F64 SMEFA64 SMEI16I64 SMEI8I32 SSBS
    SVE SVE2 SVEAES SVEBF16 SVEBITPERM SVEEBF16 SVEF32MM SVEF64MM SVEI8MM SVEPMULL SVESHA3 SVESM4 USCAT WFXT
  `),
);

const IMPLEMENTERS: Readonly<Record<number, string>> = {
  0x41: 'ARM',
  0x42: 'Broadcom',
  0x43: 'Cavium',
  0x44: 'DEC',
  0x46: 'Fujitsu',
  0x49: 'Infineon',
  0x4d: 'Motorola',
  0x4e: 'NVIDIA',
  0x50: 'AMCC',
  0x51: 'Qualcomm',
  0x56: 'Marvell',
  0x69: 'Intel',
  0xc0: 'Ampere',
};

/** The architecture field of the MIDR register, on every 64-bit core. cpuinfo prints "8" in its place. */
const MIDR_ARCHITECTURE = 0xf;

export function describeArm64(cpuinfo: Cpuinfo): Processor {
  const field = (name: string): number => Number(cpuinfo.get(`CPU ${name}`) ?? 0);
  const listed = words(cpuinfo.get('Features')?.toUpperCase());
  return {
    flags: () => listed.filter((name) => KNOWN_FLAGS.has(name)),
    attributes: {
      // NFD's family is bits 16-23 of MIDR and its ID bits 0-15. It sees no hypervisor on this architecture.
      'cpu.model': () => ({
        vendor_id: IMPLEMENTERS[field('implementer')] ?? UNKNOWN_VENDOR,
        family: String((field('variant') << 4) | MIDR_ARCHITECTURE),
        id: String((field('part') << 4) | field('revision')),
        hypervisor: 'none',
      }),
    },
  };
}
