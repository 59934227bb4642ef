import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { factsOf, hostWith, labelsOf, summaryOf, unreadable } from './trees.ts';

const kernelWith = (files, release = '6.8.0') =>
  hostWith({ 'proc/sys/kernel/osrelease': `${release}\n`, ...files });

describe('the kernel source', () => {
  for (const [release, expected] of Object.entries({
    '5.15.0-91-generic': { full: '5.15.0-91-generic', major: '5', minor: '15', revision: '0' },
    '6.1.21-v8+': { full: '6.1.21-v8', major: '6', minor: '1', revision: '21' },
    '6.12.9+bpo-amd64': { full: '6.12.9_bpo-amd64' },
    '5.15.167.4-microsoft-standard-WSL2': { full: '5.15.167.4-microsoft-standard-WSL2' },
    '6.10-rc1': { full: '6.10-rc1', major: '6', minor: '10', revision: '' },
  })) {
    it(`labels version ${release} as NFD does`, async () => {
      assert.deepEqual(await labelsOf(kernelWith({}, release), 'kernel-version.'), expected);
    });
  }

  it('labels four options, and gives rules all that are set', async () => {
    const host = kernelWith({
      'boot/config-6.8.0':
        'CONFIG_NO_HZ=y\n# CONFIG_NO_HZ_FULL is not set\nCONFIG_PREEMPT=m\nCONFIG_HZ=250\nCONFIG_CMDLINE="a=b"\n',
    });
    assert.deepEqual(await labelsOf(host, 'kernel-config.'), { NO_HZ: 'true', PREEMPT: 'true' });
    const { features } = await factsOf(host);
    assert.deepEqual(features.attributes['kernel.config'], {
      NO_HZ: 'y',
      PREEMPT: 'm',
      HZ: '250',
      CMDLINE: 'a=b',
    });
  });

  it("prefers the running kernel's own configuration, and passes over a copy it cannot read", async () => {
    const boot = { 'boot/config-6.8.0': 'CONFIG_NO_HZ=y\n' };
    const configOf = (files) => labelsOf(kernelWith({ ...boot, ...files }), 'kernel-config.');
    assert.deepEqual(await configOf({ 'proc/config.gz': gzipSync('CONFIG_PREEMPT=y\n') }), {
      PREEMPT: 'true',
    });
    assert.deepEqual(await configOf({ 'proc/config.gz': 'not gzip' }), { NO_HZ: 'true' });
    assert.deepEqual(await configOf(unreadable('proc/config.gz')), { NO_HZ: 'true' });
  });

  it('looks for the configuration until it appears, then reads it once per release', async () => {
    const host = kernelWith({ 'boot/config-6.9.0': 'CONFIG_PREEMPT=y\n' });
    assert.deepEqual(await labelsOf(host, 'kernel-config.'), {});
    writeFileSync(host.locate('/boot/config-6.8.0'), 'CONFIG_NO_HZ=y\n');
    assert.deepEqual(await labelsOf(host, 'kernel-config.'), { NO_HZ: 'true' });
    writeFileSync(host.locate('/boot/config-6.8.0'), '');
    assert.deepEqual(await labelsOf(host, 'kernel-config.'), { NO_HZ: 'true' });
    writeFileSync(host.locate('/proc/sys/kernel/osrelease'), '6.9.0\n');
    assert.deepEqual(await labelsOf(host, 'kernel-config.'), { PREEMPT: 'true' });
  });

  it("takes its options from kconfigFile, also by its path in NFD's pod, and says so if it cannot", async () => {
    const host = kernelWith({ 'boot/config-6.8.0': 'CONFIG_HZ=250\n', 'boot/other': 'CONFIG_HZ=1000\n' });
    const config = (file) => `sources: {kernel: {kconfigFile: ${file}, configOpts: [HZ, constructor]}}`;
    for (const file of ['/boot/other', '/host-boot/other']) {
      assert.deepEqual(await labelsOf(host, 'kernel-config.', config(file)), { HZ: '1000' });
    }
    const { facts, problems } = await summaryOf(host, { workerConfig: config('/boot/missing') });
    assert.deepEqual(facts.features.attributes['kernel.config'], { HZ: '250' });
    assert.deepEqual(problems, [{ source: 'kernel', message: 'kconfigFile: /boot/missing does not exist' }]);
  });

  it('tells loaded modules from built-in ones', async () => {
    const loaded = { 'proc/modules': 'xe 2723840 0 - Live 0x0\nintel_vpu 249856 0 - Live 0x0\n' };
    const builtIn = { 'usr/lib/modules/6.8.0/modules.builtin': 'kernel/drivers/vfio/pci/vfio-pci.ko\n' };
    assert.deepEqual((await factsOf(kernelWith(loaded))).features.flags, {
      'kernel.loadedmodule': new Set(['xe', 'intel_vpu']),
    });
    assert.deepEqual((await factsOf(kernelWith({ ...loaded, ...builtIn }))).features.flags, {
      'kernel.loadedmodule': new Set(['xe', 'intel_vpu']),
      'kernel.enabledmodule': new Set(['xe', 'intel_vpu', 'vfio-pci']),
    });
  });

  it('finds the loaded modules in sysfs where /proc does not list them', async () => {
    const sysfs = { 'sys/module/xe/initstate': 'live\n', 'sys/module/printk/parameters/time': 'Y\n' };
    const loaded = async (files) => (await factsOf(kernelWith(files))).features.flags['kernel.loadedmodule'];
    assert.deepEqual(await loaded(sysfs), new Set(['xe']));
    assert.deepEqual(await loaded({ ...sysfs, 'proc/modules': 'i915 1 0 - Live 0x0\n' }), new Set(['i915']));
    assert.equal(await loaded({}), undefined);
  });

  it('labels SELinux only while it enforces', async () => {
    const selinux = (mode) => labelsOf(kernelWith({ 'sys/fs/selinux/enforce': mode }), 'kernel-selinux.');
    assert.deepEqual(await selinux('1'), { enabled: 'true' });
    assert.deepEqual(await selinux('0'), {});
  });
});
