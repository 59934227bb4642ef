import assert from 'node:assert/strict';
import { rmSync, symlinkSync } from 'node:fs';
import { CPUS, findingsOf, hostWith, NFD, pciFunction, under, unreadable, x86Cpuinfo } from './trees.ts';

const GPU_MODALIAS = 'sys/bus/pci/devices/0000:00:02.0/modalias';

const machine = {
  ...x86Cpuinfo({ flags: 'avx sgx sgx_lc' }),
  ...pciFunction('0000:00:02.0', { modalias: 'pci:v00008086d000046A6sv000017AAsd000022E7bc03sc00i00' }),
  'proc/sys/kernel/osrelease': '6.8.0\n',
  'proc/modules': 'i915 4284416 3 - Live 0x0000000000000000\n',
  'boot/config-6.8.0': 'CONFIG_X86_SGX=y\n',
  'etc/os-release': 'ID=ubuntu\n',
  'sys/fs/selinux/enforce': '1',
  [`${CPUS}/intel_pstate/status`]: 'passive\n',
  [`${CPUS}/intel_pstate/no_turbo`]: '0\n',
  [`${CPUS}/cpu0/topology/thread_siblings_list`]: '0\n',
};

function machineWithUnreadable(path) {
  const { [path]: _, ...rest } = machine;
  return hostWith({ ...rest, ...unreadable(path) });
}

describe('feature labels', () => {
  it("include Intel's, decided across sources", async () => {
    const { labels } = await findingsOf(hostWith(machine));
    assert.equal(labels['intel.feature.node.kubernetes.io/gpu'], 'true');
    assert.equal(labels['intel.feature.node.kubernetes.io/sgx'], 'true');
    assert.equal(labels['gpu.intel.com/device-id.0300-46a6.count'], '1');
  });

  it('take files that do not exist for an answer', async () => {
    assert.deepEqual(await findingsOf(hostWith({})), { labels: {}, unknownLabels: [], problems: [] });
  });

  for (const [path, lost] of Object.entries({
    'proc/cpuinfo': ['cpu-coprocessor.', 'cpu-cpuid.', 'cpu-model.', 'cpu-power.sst_', 'cpu-security.'],
    'dev/cpu/0/cpuid': ['cpu-cpuid.', 'cpu-power.sst_', 'cpu-security.'],
    [`${CPUS}/intel_pstate/no_turbo`]: ['cpu-pstate.'],
    [`${CPUS}/cpu0/topology/thread_siblings_list`]: ['cpu-hardware_multithreading'],
    'sys/module/kvm_amd/parameters/sev': ['cpu-security.'],
    'proc/modules': ['rdma.available'],
    'proc/sys/kernel/osrelease': ['kernel-config.', 'kernel-version.'],
    'boot/config-6.8.0': ['kernel-config.'],
    'sys/fs/selinux/enforce': ['kernel-selinux.'],
    [GPU_MODALIAS]: ['pci-', 'rdma.capable'],
    'etc/os-release': ['system-os_release.'],
    'sys/devices/virtual/dmi/id/sys_vendor': [],
  })) {
    it(`are unknown only as far as they need /${path} when it cannot be read`, async () => {
      const healthy = await findingsOf(hostWith(machine));
      const { labels, unknownLabels, problems } = await findingsOf(machineWithUnreadable(path));

      assert.equal(problems.length, 1);
      assert.match(problems[0].message, /EISDIR/);
      assert.deepEqual(
        unknownLabels
          .filter((prefix) => prefix.startsWith(NFD) && !healthy.unknownLabels.includes(prefix))
          .sort(),
        lost.map((prefix) => NFD + prefix),
      );
      const changed = Object.keys({ ...healthy.labels, ...labels }).filter(
        (key) => labels[key] !== healthy.labels[key],
      );
      assert.deepEqual(
        changed.filter((key) => key in labels || !unknownLabels.some((prefix) => key.startsWith(prefix))),
        [],
      );
    });
  }

  for (const mount of ['sys', 'proc']) {
    it(`are each either kept or called unknown when /${mount} is not mounted`, async () => {
      const host = hostWith(machine);
      const healthy = await findingsOf(host);
      rmSync(host.locate(`/${mount}`), { recursive: true });
      const { labels, unknownLabels, problems } = await findingsOf(host);

      assert.equal(labels[`${NFD}system-os_release.ID`], 'ubuntu');
      assert.match(problems[0].message, new RegExp(`/${mount} is missing or empty`));
      const missing = Object.keys(healthy.labels).filter((key) => labels[key] !== healthy.labels[key]);
      assert.ok(missing.includes(`${NFD}cpu-cpuid.AVX`));
      assert.deepEqual(
        missing.filter((key) => !unknownLabels.some((prefix) => key.startsWith(prefix))),
        [],
      );
    });
  }

  it('recover once a source can be read again', async () => {
    const host = hostWith({ ...machine, ...unreadable('dev/cpu/0/cpuid') });
    assert.equal((await findingsOf(host)).problems.length, 1);
    rmSync(host.locate('/dev'), { recursive: true });
    assert.deepEqual(await findingsOf(host), await findingsOf(hostWith(machine)));
  });

  it('lose only the label that Kubernetes would refuse', async () => {
    const findings = await findingsOf(hostWith({ 'etc/os-release': 'ID=sles\nVERSION_ID="15 SP5"\n' }));
    assert.deepEqual(
      [findings.labels, findings.unknownLabels],
      [{ [`${NFD}system-os_release.ID`]: 'sles' }, []],
    );
    assert.equal(findings.problems.length, 1);
    assert.match(findings.problems[0].message, /os_release.VERSION_ID" is dropped: its value "15 SP5"/);
  });

  it('are unknown where a link leads out of the mounted folders', async () => {
    const host = hostWith({ 'etc/hostname': 'a' });
    symlinkSync('/nix/store/os-release', host.locate('/etc/os-release'));
    const { unknownLabels, problems } = await findingsOf(host);
    assert.deepEqual(unknownLabels, [`${NFD}system-os_release.`]);
    assert.match(problems[0].message, /\/etc\/os-release links to \/nix\/store\/os-release/);

    symlinkSync('/data/kubernetes', host.locate('/etc/kubernetes'));
    assert.deepEqual((await findingsOf(host)).unknownLabels, ['']);
  });

  it("keep Intel's for the functions that were read, but give no count while one is missing", async () => {
    const host = hostWith({ ...machine, ...unreadable('sys/bus/pci/devices/0000:03:00.0/modalias') });
    const { labels, unknownLabels } = await findingsOf(host);
    assert.deepEqual(under('gpu.intel.com/', labels), { 'device-id.0300-46a6.present': 'true' });
    assert.ok(unknownLabels.includes('gpu.intel.com/'));
  });

  it("leave Intel's for SGX unknown where the kernel may have hidden it", async () => {
    const isUnknown = async (processor) =>
      (await findingsOf(hostWith({ ...machine, ...x86Cpuinfo(processor) }))).unknownLabels.includes(
        `intel.${NFD}sgx`,
      );
    assert.deepEqual([await isUnknown({}), await isUnknown({ vendor: 'AuthenticAMD' })], [true, false]);
  });
});
