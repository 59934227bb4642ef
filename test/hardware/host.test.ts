import assert from 'node:assert/strict';
import { mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { findNvmlLibrary } from '../../src/hardware/devices/nvidia/nvml-process.ts';
import { Host } from '../../src/hardware/host.ts';
import { scratchDirectory } from '../support/scratch.ts';

function hostWith(files, links = {}) {
  const root = scratchDirectory(files);
  for (const [path, target] of Object.entries(links)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    symlinkSync(target, join(root, path));
  }
  return new Host(root);
}

describe('a host root', () => {
  it('refuses a path that is not absolute, rather than calling it absent', async () => {
    const host = hostWith({ 'etc/hostname': 'a' });
    assert.throws(() => host.locate('etc/hostname'), /not absolute/);
    assert.throws(() => host.exists('etc/hostname'), /not absolute/);
    await assert.rejects(host.text('etc/hostname'), /not absolute/);
  });

  it('holds the target of an absolute link, at the end of a path or along it', async () => {
    const host = hostWith(
      { 'usr/lib/os-release': 'ID=inside', 'usr/src/headers/.config': 'CONFIG_A=y' },
      {
        'etc/os-release': '/usr/lib/os-release',
        lib: '/usr/lib',
        'usr/lib/modules/6/build': '/usr/src/headers',
      },
    );
    assert.equal(await host.text('/etc/os-release'), 'ID=inside');
    assert.equal(await host.text('/lib/modules/6/build/.config'), 'CONFIG_A=y');
    assert.deepEqual(host.list('/lib'), ['modules', 'os-release']);
    assert.equal(host.realPath('/lib/modules/6/build'), '/usr/src/headers');
    assert.equal(host.linkName('/lib/modules/6/build'), 'headers');
    assert.equal(host.locate('/lib/not/yet'), `${host.root}/usr/lib/not/yet`);
  });

  it('does not lead to a file that exists only outside it', async () => {
    const outside = join(scratchDirectory({ file: 'outside' }), 'file');
    const host = hostWith({}, { absolute: outside, relative: `${'../'.repeat(20)}${outside}` });
    for (const path of ['/absolute', '/relative']) {
      assert.equal(host.exists(path), false);
      await assert.rejects(host.text(path), /which is not mounted/);
    }
  });

  it('calls a link out of the mounted folders unreadable, and one that dangles inside them absent', async () => {
    const host = hostWith(
      { 'usr/lib/a': '', 'var/lib/berth/a': '' },
      {
        'etc/moved': '/data/moved',
        'etc/var': '../var/lib/x',
        'etc/gone': '/usr/lib/gone',
        'etc/state': '/var/lib/berth',
      },
    );
    await assert.rejects(
      host.text('/etc/moved/file'),
      /\/etc\/moved links to \/data\/moved, which is not mounted/,
    );
    assert.throws(() => host.list('/etc/var'), /\/etc\/var links to/);
    for (const path of ['/etc/gone', '/etc/state/b', '/data/moved'])
      assert.equal(await host.text(path), undefined);
  });

  it("follows such a link through the first process's root, if that is the host's", async () => {
    const links = { 'etc/moved': '/data/moved', 'etc/gone': '/data/gone' };
    const whole = hostWith(
      { 'nix/file': 'found', 'data/moved/a': '' },
      { ...links, 'data/moved/b': '/nix/file' },
    );
    const host = hostWith({}, { ...links, 'proc/1/root': whole.root });
    await assert.rejects(host.text('/etc/moved/b'), /not mounted/);

    symlinkSync(host.locate('/proc'), whole.locate('/proc'));
    assert.equal(await host.text('/etc/moved/b'), 'found');
    assert.deepEqual(host.list('/etc/moved'), ['a', 'b']);
    assert.equal(host.realPath('/etc/moved/b'), '/nix/file');
    assert.deepEqual([await host.text('/etc/gone'), host.realPath('/etc/gone')], [undefined, undefined]);
  });

  it('takes `..` from where a link led', async () => {
    const host = hostWith(
      { 'usr/lib/a': '', 'usr/b': 'right', b: 'wrong' },
      { lib: '/usr/lib', 'usr/lib/c': '../b' },
    );
    assert.equal(await host.text('/lib/c'), 'right');
  });

  it('calls a loop of links unreadable', async () => {
    const host = hostWith({}, { a: '/b', b: '/a' });
    await assert.rejects(host.text('/a'), /cannot read \/a: ELOOP/);
    assert.equal(host.exists('/a'), false);
  });

  it("leads to the NVML library through Debian's alternatives", () => {
    const host = hostWith(
      { 'usr/lib/vendor/libnvidia-ml.so.550': '' },
      {
        'usr/lib/x86_64-linux-gnu/libnvidia-ml.so.1': '/etc/alternatives/nvml',
        'etc/alternatives/nvml': '/usr/lib/vendor/libnvidia-ml.so.550',
      },
    );
    assert.equal(findNvmlLibrary(host, undefined), `${host.root}/usr/lib/vendor/libnvidia-ml.so.550`);
  });

  it('writes to attributes that exist in sysfs, and nowhere else', async () => {
    const host = hostWith({ 'sys/bus/bind': '', 'etc/passwd': 'root' });
    await host.write('/sys/bus/bind', 'dsa0');
    assert.equal(await host.text('/sys/bus/bind'), 'dsa0');
    await assert.rejects(host.write('/sys/bus/other', '1'), /cannot write 1 to \/sys\/bus\/other: ENOENT/);
    await assert.rejects(host.write('/sys/../etc/passwd', '1'), /is not in sysfs/);
    assert.deepEqual([host.list('/sys/bus'), await host.text('/etc/passwd')], [['bind'], 'root']);
  });

  it('tells a /proc that is not mounted from one that lacks a file', () => {
    const host = hostWith({});
    assert.throws(() => host.requireProcfs(), /proc is missing or empty/);
    mkdirSync(host.locate('/proc'));
    assert.throws(() => host.requireProcfs(), /proc is missing or empty/);
    mkdirSync(host.locate('/proc/1'));
    host.requireProcfs();
  });
});

describe('one look at a host', () => {
  it('lists a directory once, and the next look sees it change or go', () => {
    const root = scratchDirectory({ 'sys/class/drm/card0': '' });
    const host = new Host(root);
    const look = () => host.inOneLook(() => host.list('/sys/class/drm'));
    host.inOneLook(() => {
      look();
      writeFileSync(`${root}/sys/class/drm/card1`, '');
      assert.deepEqual(look(), ['card0']);
    });
    assert.deepEqual(look(), ['card0', 'card1']);
    rmSync(`${root}/sys/class`, { recursive: true });
    assert.deepEqual(look(), []);
  });
});
