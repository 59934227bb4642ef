import assert from 'node:assert/strict';
import { closeSync, openSync, writeSync } from 'node:fs';
import { withCpuidDevice } from '../../../../src/hardware/features/cpu/x86/cpuid-device.ts';
import { derivedFlags } from '../../../../src/hardware/features/cpu/x86/derived-flags.ts';
import { nameHypervisor } from '../../../../src/hardware/features/cpu/x86/hypervisor.ts';
import { readSst } from '../../../../src/hardware/features/cpu/x86/power.ts';
import { decodeCpuid } from '../../../../src/hardware/features/cpu/x86/raw-cpuid.ts';
import { readSecurity } from '../../../../src/hardware/features/cpu/x86/security.ts';
import { Scan } from '../../../../src/hardware/features/scan.ts';
import { CPUS, hostWith } from '../trees.ts';

const WITH_AVX512 = new Set(['avx', 'avx512f']);

/** A processor that answers from a table of EAX, EBX, ECX and EDX by `leaf.subleaf`, in hexadecimal. */
const processor =
  (leaves) =>
  async (leaf, subleaf = 0) => {
    const [eax = 0, ebx = 0, ecx = 0, edx = 0] = leaves[`${leaf.toString(16)}.${subleaf}`] ?? [];
    return { eax, ebx, ecx, edx };
  };
const decodeIntel = (leaves) => decodeCpuid(processor({ '0.0': [0x24], ...leaves }), 'Intel', WITH_AVX512);

/** Recorded on a KVM guest of an AMD EPYC, family 26 model 2. */
const zen5 = processor({
  '0.0': [0x1c, 0x68747541, 0x444d4163, 0x69746e65],
  '1.0': [0xb00f21, 0x1020800, 0xfffa3203, 0x178bfbfd],
  '7.0': [0x1, 0xf1bf07ab, 0x405fc6, 0x8c000110],
  '7.1': [0x30],
  'd.1': [0xf, 0x9a8, 0x1800],
  '40000000.0': [0x40000001, 0x4b4d564b, 0x564b4d56, 0x4d],
  '80000000.0': [0x80000021, 0x68747541, 0x444d4163, 0x69746e65],
  '80000001.0': [0xb00f21, 0x40000000, 0x4003f3, 0x2fd3fbfd],
  '80000007.0': [0, 0, 0, 0x100],
  '80000008.0': [0x303030, 0x5312d005, 0x7001],
  '8000001a.0': [0x2],
  '80000021.0': [0x20204],
});

/** What klauspost/cpuid, the library behind NFD's names, reported on that guest. */
const ZEN5_NAMES = `
  ADX AESNI AVX AVX2 AVX512BF16 AVX512BITALG AVX512BW AVX512CD AVX512DQ AVX512F AVX512IFMA AVX512VBMI
  AVX512VBMI2 AVX512VL AVX512VNNI AVX512VP2INTERSECT AVX512VPOPCNTDQ AVXVNNI BMI1 BMI2 CETSS CLMUL CLZERO CMOV
  CMPXCHG8 CX16 EFER_LMSLE_UNS ERMS F16C FMA3 FSRM FXSR FXSROPT GFNI HYPERVISOR IBPB IBRS LAHF LZCNT MMX MMXEXT
  MOVBE MOVU NX OSXSAVE POPCNT PSFD RDRAND RDSEED RDTSCP SHA SPEC_CTRL_SSBD SSE SSE2 SSE3 SSE4 SSE42 SSE4A
  SSSE3 STIBP STIBP_ALWAYSON SYSCALL SYSEE TOPEXT TSA_L1_NO TSA_SQ_NO VAES VPCLMULQDQ X86_64_V1 X86_64_V2
  X86_64_V3 X86_64_V4 X87 XGETBV1 XSAVE XSAVEC XSAVEOPT XSAVES
`.match(/\S+/g);

describe('raw CPUID', () => {
  it("gives the names and the hypervisor that NFD's library does", async () => {
    const { flags, hypervisorSignature } = await decodeCpuid(zen5, 'AMD', WITH_AVX512);
    const derived = derivedFlags(flags, { vendor: 'AMD', family: 26, id: 2 });
    assert.deepEqual(new Set([...flags, ...derived]), new Set(ZEN5_NAMES));
    assert.equal(await nameHypervisor(hostWith({}), hypervisorSignature), 'kvm');
  });

  it('withholds vector instructions that the kernel has switched off', async () => {
    const vectorNames = async (...kernelFlags) => {
      const { flags } = await decodeCpuid(zen5, 'AMD', new Set(kernelFlags));
      return [...flags].filter((name) => /^(AVX|FMA)/.test(name)).sort();
    };
    assert.deepEqual(await vectorNames('avx'), ['AVX', 'AVX2', 'AVXVNNI', 'FMA3']);
    assert.deepEqual(await vectorNames(), []);
  });

  it('ignores the answer to a leaf that the processor does not have', async () => {
    const raw = await decodeIntel({ '0.0': [0x6], '7.0': [0, 0xffffffff], '16.0': [2100] });
    assert.deepEqual([raw.flags, raw.baseFrequencyMhz], [new Set(), 0]);
  });

  it('does not take protection keys for AMX-FP8, nor SSE3 for XSAVE', async () => {
    const { flags } = await decodeIntel({ '1.0': [0, 0, 1], '7.0': [0, 0, 1 << 3] });
    assert.deepEqual(flags, new Set(['SSE3']));
  });

  it('calls SGX enabled only if the firmware gave it memory, and sums that memory', async () => {
    const sgx = { '7.0': [0, 1 << 2] };
    const security = async (leaves) => {
      const raw = await decodeIntel(leaves);
      return readSecurity(new Scan(hostWith({})), { flags: raw.flags, untold: [] }, raw);
    };
    assert.deepEqual(await security(sgx), {});
    assert.deepEqual(await security({ ...sgx, '12.2': [1, 0, 0x80000001, 0], '12.3': [1, 0, 1, 1] }), {
      'sgx.enabled': 'true',
      'sgx.epc': String(6 * 2 ** 30),
    });
  });

  it('reads the AVX10 version', async () => {
    const raw = await decodeIntel({ '7.1': [0, 0, 0, 1 << 19], '24.0': [0, 0x40002] });
    assert.deepEqual([raw.flags, raw.avx10Version], [new Set(['AVX10', 'AVX10_512']), 2]);
  });

  it('names the fixed performance counters', async () => {
    const counters = async (registers) =>
      [...(await decodeIntel({ 'a.0': registers })).flags].map((name) =>
        name.replace('PMU_FIXEDCOUNTER_', ''),
      );
    assert.deepEqual(await counters([0x07300404, 0, 0, 0x603]), ['INSTRUCTIONS', 'CYCLES', 'REFCYCLES']);
    assert.deepEqual(await counters([0x07300403, 0x4, 0, 0x603]), [
      'INSTRUCTIONS',
      'CYCLES',
      'TOPDOWN_SLOTS',
    ]);
  });

  it('recognises a TDX guest, also under Hyper-V', async () => {
    const guest = { '1.0': [0, 0, 2 ** 31] };
    for (const leaves of [
      { '21.0': [0, 0x65746e49, 0x20202020, 0x5844546c] },
      { '4000000c.0': [0, 0xbe3] },
    ]) {
      assert.ok((await decodeIntel({ ...guest, ...leaves })).flags.has('TDX_GUEST'));
    }
  });

  it('shows Speed Select as a base frequency above the nominal one', async () => {
    const host = hostWith({
      [`${CPUS}/cpufreq/policy0/base_frequency`]: '2100000\n',
      [`${CPUS}/cpufreq/policy1/base_frequency`]: '2700000\n',
    });
    assert.deepEqual(await readSst(host, [0, 1], 2300), { 'bf.enabled': 'true' });
    assert.deepEqual(await readSst(host, [0, 1], 2700), {});
    assert.deepEqual(await readSst(host, [0, 1], 0), {});
  });
});

describe('the CPUID device', () => {
  it('is asked through the file position, with the subleaf in its upper half', async () => {
    const host = hostWith({ 'dev/cpu/0/cpuid': '' });
    const sparse = openSync(host.locate('/dev/cpu/0/cpuid'), 'r+');
    writeSync(sparse, new Uint32Array([1, 2, 3, 0xfffffffe]), 0, 16, 0x1_8000_001d);
    closeSync(sparse);
    assert.deepEqual(await withCpuidDevice(host, (cpuid) => cpuid(0x8000001d, 1)), {
      eax: 1,
      ebx: 2,
      ecx: 3,
      edx: 0xfffffffe,
    });
  });

  it('does not pass a short answer off as zeros', async () => {
    await assert.rejects(
      withCpuidDevice(hostWith({ 'dev/cpu/0/cpuid': '' }), (cpuid) => cpuid(7)),
      /did not answer leaf 0x7/,
    );
  });
});
