import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { findFeatureLabels } from '../../../src/hardware/features/index.ts';
import { Host } from '../../../src/hardware/host.ts';
import { scratchDirectory } from '../../support/scratch.ts';
import { hostWith, NFD, pciFunction, unreadable, x86Cpuinfo } from './trees.ts';

const GPU_MODALIAS = 'sys/bus/pci/devices/0000:00:02.0/modalias';

const machine = {
  ...x86Cpuinfo({ flags: 'avx sgx sgx_lc' }),
  ...pciFunction('0000:00:02.0', { modalias: 'pci:v00008086d000046A6sv000017AAsd000022E7bc03sc00i00' }),
  'proc/sys/kernel/osrelease': '6.8.0\n',
  'proc/modules': 'i915 4284416 3 - Live 0x0000000000000000\n',
  'boot/config-6.8.0': 'CONFIG_X86_SGX=y\n',
  'etc/os-release': 'ID=ubuntu\n',
};

function machineWithUnreadable(path) {
  const { [path]: _, ...rest } = machine;
  return hostWith({ ...rest, ...unreadable(path) });
}

describe('feature labels', () => {
  it("include Intel's, decided across sources", async () => {
    const { labels } = await findFeatureLabels(hostWith(machine));
    assert.equal(labels['intel.feature.node.kubernetes.io/gpu'], 'true');
    assert.equal(labels['intel.feature.node.kubernetes.io/sgx'], 'true');
    assert.equal(labels['gpu.intel.com/device-id.0300-46a6.count'], '1');
  });

  it('take files that do not exist for an answer', async () => {
    assert.deepEqual(await findFeatureLabels(hostWith({})), { labels: {}, unknownLabels: [], problems: [] });
  });

  for (const [source, path] of [
    ['cpu', 'proc/cpuinfo'],
    ['cpu', 'dev/cpu/0/cpuid'],
    ['kernel', 'proc/modules'],
    ['kernel', 'boot/config-6.8.0'],
    ['pci', GPU_MODALIAS],
    ['system', 'etc/os-release'],
  ]) {
    it(`are each either kept or called unknown when /${path} cannot be read`, async () => {
      const healthy = await findFeatureLabels(hostWith(machine));
      const { labels, unknownLabels, problems } = await findFeatureLabels(machineWithUnreadable(path));

      assert.deepEqual(
        problems.map((problem) => problem.source),
        [source],
      );
      assert.match(problems[0].message, /EISDIR/);
      assert.deepEqual(
        unknownLabels.filter((prefix) => prefix.startsWith(NFD)),
        [`${NFD}${source}-`],
      );
      const known = Object.entries(healthy.labels).filter(
        ([key]) => !unknownLabels.some((prefix) => key.startsWith(prefix)),
      );
      assert.deepEqual(labels, Object.fromEntries(known));
    });
  }

  it('do not take an unmounted /sys for a machine without hardware', async () => {
    const host = new Host(scratchDirectory({ 'etc/os-release': 'ID=ubuntu\n' }));
    const { labels, unknownLabels, problems } = await findFeatureLabels(host);
    assert.deepEqual(labels, { [`${NFD}system-os_release.ID`]: 'ubuntu' });
    assert.deepEqual(
      problems.map((problem) => problem.source),
      ['cpu', 'kernel', 'pci'],
    );
    for (const prefix of [`${NFD}cpu-`, `${NFD}kernel-`, `${NFD}pci-`, 'gpu.intel.com/']) {
      assert.ok(unknownLabels.includes(prefix), prefix);
    }
  });

  it('recover once a source can be read again', async () => {
    const host = hostWith({ ...machine, ...unreadable('dev/cpu/0/cpuid') });
    assert.equal((await findFeatureLabels(host)).problems.length, 1);
    rmSync(host.locate('/dev'), { recursive: true });
    assert.deepEqual(await findFeatureLabels(host), await findFeatureLabels(hostWith(machine)));
  });

  it('lose only the label that Kubernetes would refuse', async () => {
    const findings = await findFeatureLabels(
      hostWith({ 'etc/os-release': 'ID=sles\nVERSION_ID="15 SP5"\n' }),
    );
    assert.deepEqual(findings, {
      labels: { [`${NFD}system-os_release.ID`]: 'sles' },
      unknownLabels: [],
      problems: [
        { source: 'system', message: `${NFD}system-os_release.VERSION_ID="15 SP5" is not a valid label` },
      ],
    });
  });
});
