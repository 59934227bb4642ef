import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { readCpuTopology } from '../../../../src/hardware/features/index.ts';
import { describeWithShared, sharedPath } from '../../../support/captures.ts';
import { CPUS, factsOf, hostWith, labelsOf, NFD, unreadable, x86Cpuinfo } from '../trees.ts';

const x86With = (files, processor) => hostWith({ ...x86Cpuinfo(processor), ...files });
const attributesOf = async (host, feature) => (await factsOf(host)).features.attributes[feature];
const thread = (cpu, siblings, packageId = 0) => ({
  [`${CPUS}/cpu${cpu}/topology/thread_siblings_list`]: `${siblings}\n`,
  [`${CPUS}/cpu${cpu}/topology/physical_package_id`]: `${packageId}\n`,
});

describe('the cpu source', () => {
  it('follows multithreading being switched off', async () => {
    const host = hostWith({
      [`${CPUS}/online`]: '0-3\n',
      ...thread(0, '0,2'),
      ...thread(1, '1,3', 1),
      ...thread(2, '0,2'),
      ...thread(3, '1,3', 1),
    });
    assert.deepEqual(await readCpuTopology(host), { logicalCpus: 4, cores: 2, packages: 2, numaNodes: [] });
    assert.deepEqual(await labelsOf(host, 'cpu-'), { hardware_multithreading: 'true' });

    const after = { [`${CPUS}/online`]: '0-1\n', ...thread(0, '0'), ...thread(1, '1', 1) };
    for (const [path, text] of Object.entries(after)) writeFileSync(host.locate(`/${path}`), text);
    assert.deepEqual(await readCpuTopology(host), { logicalCpus: 2, cores: 2, packages: 2, numaNodes: [] });
    assert.deepEqual(await labelsOf(host, 'cpu-'), { hardware_multithreading: 'false' });
  });

  describe('on x86', () => {
    it('gives rules the common flags without labelling them', async () => {
      const host = x86With({}, { flags: 'sse4_2 bmi2 amx_tile sha_ni constant_tsc' });
      assert.deepEqual(await labelsOf(host, 'cpu-cpuid.'), { AMXTILE: 'true', SHA: 'true' });
      const { flags } = (await factsOf(host)).features;
      assert.deepEqual(flags['cpu.cpuid'], new Set(['SSE42', 'BMI2', 'AMXTILE', 'SHA']));
    });

    it("names a guest's hypervisor from its clock or its firmware", async () => {
      const clocks = 'sys/devices/system/clocksource/clocksource0/available_clocksource';
      for (const [name, files] of Object.entries({
        kvm: { [clocks]: 'tsc kvm-clock acpi_pm \n' },
        msvm: { [clocks]: 'hyperv_clocksource_tsc_page acpi_pm \n' },
        xenhvm: { [clocks]: 'xen tsc hpet \n' },
        vmware: { [clocks]: 'tsc \n', 'sys/devices/virtual/dmi/id/sys_vendor': 'VMware, Inc.\n' },
      })) {
        assert.equal(
          (await labelsOf(x86With(files, { flags: 'hypervisor' }), 'cpu-model.')).hypervisor,
          name,
        );
      }
    });

    it('calls unknown what only the CPUID device could tell', async () => {
      const host = x86With(
        { [`${CPUS}/cpufreq/policy0/base_frequency`]: '2100000' },
        { flags: 'avx avx2 avx512f avx512_fp16 vmx hypervisor' },
      );
      const { unknownElements, unknownLabels, unknownFeatures } = await factsOf(host);
      const untold = (names) => names.filter((name) => unknownElements['cpu.cpuid'].has(name));
      assert.deepEqual(
        untold(['APX_F', 'AVX10_VERSION', 'LAM', 'AVX', 'AVX512VL', 'VMX', 'VMPL', 'IBSFFV']),
        ['APX_F', 'AVX10_VERSION', 'LAM'],
      );
      assert.deepEqual(unknownFeatures, []);
      for (const name of ['cpuid.APX_F', 'model.hypervisor', 'power.sst_bf.enabled']) {
        assert.ok(unknownLabels.includes(`${NFD}cpu-${name}`), name);
      }
    });

    it('labels the names on the whitelist, or else those not on the blacklist', async () => {
      const host = x86With({}, { flags: 'avx bmi2 sha_ni' });
      const config = (lists) => `sources: {cpu: {cpuid: {${lists}}}}`;
      const names = async (lists) => Object.keys(await labelsOf(host, 'cpu-cpuid.', config(lists))).sort();
      assert.deepEqual(await names('attributeBlacklist: [AVX]'), ['BMI2', 'SHA']);
      assert.deepEqual(await names('attributeBlacklist: [AVX], attributeWhitelist: [AVX]'), ['AVX']);

      const { unknownLabels } = await factsOf(host, { workerConfig: config('attributeWhitelist: [LAM]') });
      assert.deepEqual(unknownLabels, [`${NFD}cpu-cpuid.LAM`, `${NFD}cpu-security.sgx.enabled`]);
    });

    it('labels C-states only under intel_idle', async () => {
      const cstate = (driver, deepest) => {
        const files = {
          [`${CPUS}/cpuidle/current_driver`]: driver,
          'sys/module/intel_idle/parameters/max_cstate': deepest,
        };
        return labelsOf(x86With(files), 'cpu-cstate.');
      };
      assert.deepEqual(await cstate('intel_idle', '9'), { enabled: 'true' });
      assert.deepEqual(await cstate('intel_idle', '0'), { enabled: 'false' });
      assert.deepEqual(await cstate('acpi_idle', '9'), {});
    });

    it('labels a governor only while all online CPUs share it', async () => {
      const pstate = (status, secondGovernor) => {
        const files = {
          [`${CPUS}/online`]: '0,2',
          [`${CPUS}/intel_pstate/status`]: status,
          [`${CPUS}/intel_pstate/no_turbo`]: '1',
          [`${CPUS}/cpufreq/policy0/scaling_governor`]: 'powersave',
          ...unreadable(`${CPUS}/cpufreq/policy1/scaling_governor`),
          [`${CPUS}/cpufreq/policy2/scaling_governor`]: secondGovernor,
        };
        return labelsOf(x86With(files), 'cpu-pstate.');
      };
      const active = { status: 'active', turbo: 'false' };
      assert.deepEqual(await pstate('active', 'powersave'), { ...active, scaling_governor: 'powersave' });
      assert.deepEqual(await pstate('active', 'performance'), active);
      assert.deepEqual(await pstate('passive', 'powersave'), { status: 'passive', turbo: 'false' });
      assert.deepEqual(await pstate('off', 'powersave'), {});
    });

    it('labels confidential computing, and leaves its capacities to rules', async () => {
      const files = {
        'sys/module/kvm_amd/parameters/sev': '1\n',
        'sys/module/kvm_amd/parameters/sev_es': 'Y\n',
        'sys/module/kvm_amd/parameters/sev_snp': 'N\n',
        'sys/fs/cgroup/misc.capacity': 'sev_es 99\nsev 410\n',
        'sys/devices/system/node/node0/x86/sgx_total_bytes': '4294967296\n',
        'sys/devices/system/node/node1/x86/sgx_total_bytes': '4294967296\n',
      };
      const host = x86With(files, { flags: 'sgx tdx_guest' });
      const labels = {
        'sev.enabled': 'true',
        'sev.es.enabled': 'true',
        'sgx.enabled': 'true',
        'tdx.protected': 'true',
      };
      assert.deepEqual(await labelsOf(host, 'cpu-security.'), labels);
      assert.deepEqual(await attributesOf(host, 'cpu.security'), {
        ...labels,
        'sev.asids': '410',
        'sev.encrypted_state_ids': '99',
        'sgx.epc': '8589934592',
      });
    });

    it("calls SGX's memory unknown where the kernel does not show it", async () => {
      const untold = async (processor) =>
        (await factsOf(x86With({}, processor))).unknownElements['cpu.security'];
      assert.deepEqual(await untold({ flags: 'sgx' }), new Set(['sgx.epc']));
      assert.deepEqual(await untold({}), new Set(['sgx.enabled', 'sgx.epc']));
      assert.equal(await untold({ vendor: 'AuthenticAMD' }), undefined);
    });

    it('reports Resource Director Technology', async () => {
      const host = x86With(
        { 'sys/fs/resctrl/info/L3/num_closids': '16\n' },
        { flags: 'cqm_llc cqm_mbm_total cat_l3' },
      );
      assert.deepEqual(await attributesOf(host, 'cpu.rdt'), {
        RDTMON: 'true',
        RDTL3CA: 'true',
        RDTL3CA_NUM_CLOSID: '15',
      });
    });
  });

  it('decodes the model of an arm64 core as NFD reads it from MIDR', async () => {
    // A Neoverse N1 r3p1, whose MIDR is 0x413fd0c1.
    const cpuinfo =
      'Features\t: fp smei16i64 mops\nCPU implementer\t: 0x41\nCPU variant\t: 0x3\nCPU part\t: 0xd0c\nCPU revision\t: 1\n';
    assert.deepEqual(await labelsOf(hostWith({ 'proc/cpuinfo': cpuinfo }), 'cpu-'), {
      'cpuid.FP': 'true',
      'cpuid.SMEI16I64': 'true',
      'model.vendor_id': 'ARM',
      'model.family': String(0x3f),
      'model.id': String(0xd0c1),
      'model.hypervisor': 'none',
    });
  });

  it('finds the hypervisor and Secure Execution on s390x', async () => {
    const labels = await labelsOf(
      hostWith({
        'proc/cpuinfo': 'vendor_id       : IBM/S390\n',
        'proc/sysinfo': 'VM00 Name:            LINUX1\nVM00 Control Program: z/VM    7.3.0   \n',
        'sys/firmware/uv/prot_virt_host': '1\n',
      }),
      'cpu-',
    );
    assert.equal(labels['model.hypervisor'], 'z_VM_7.3.0');
    assert.equal(labels['security.se.enabled'], 'true');
  });

  it('takes the capabilities of a POWER processor from the auxiliary vector', async () => {
    const host = hostWith({
      'proc/cpuinfo': 'processor\t: 0\ncpu\t\t: POWER10 (architected), altivec supported\n',
      'proc/self/auxv': new BigUint64Array([6n, 0x10000n, 16n, 0x90000080n, 26n, 0x20000n, 0n, 0n]),
      'sys/devices/vio/ibm,compression-v1/nx_gzip_caps/req_max_processed_len': '1\n',
    });
    assert.deepEqual(Object.keys(await labelsOf(host, 'cpu-cpuid.')).sort(), [
      'ALTIVEC',
      'MMA',
      'PPC32',
      'VSX',
    ]);
    assert.deepEqual(await labelsOf(host, 'cpu-coprocessor.'), { nx_gzip: 'true' });
  });
});

describeWithShared('the cpu source, against what NFD reported on a Zen 3 guest', () => {
  it('finds every name but those that only raw CPUID has, and no other', async () => {
    const { cpuinfo, modalias, nfdCpuidFlags, nfdCpuModel } = JSON.parse(
      readFileSync(sharedPath('corpus/node-features/observed/cpuid-amd-zen3-guest.json'), 'utf8'),
    );
    const { features, unknownElements } = await factsOf(
      hostWith({
        'proc/cpuinfo': Object.entries(cpuinfo)
          .map(([name, value]) => `${name}\t: ${String(value)}\n`)
          .join(''),
        [`${CPUS}/modalias`]: modalias,
        'sys/devices/system/clocksource/clocksource0/available_clocksource': 'kvm-clock tsc\n',
      }),
    );
    const rawOnly = ['FP256', 'MOVU'];
    const newerThanThatNfd = ['X86_64_V1', 'X86_64_V2', 'X86_64_V3'];
    assert.deepEqual(
      features.flags['cpu.cpuid'],
      new Set([...nfdCpuidFlags.split(' ').filter((name) => !rawOnly.includes(name)), ...newerThanThatNfd]),
    );
    assert.deepEqual(
      rawOnly.filter((name) => !unknownElements['cpu.cpuid'].has(name)),
      [],
    );
    assert.deepEqual(features.attributes['cpu.model'], nfdCpuModel);
  });
});
