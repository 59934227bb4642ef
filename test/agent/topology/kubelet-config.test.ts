import assert from 'node:assert/strict';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { readTopologyManager } from '../../../src/agent/topology/kubelet-config.ts';
import { KubeletProcess } from '../../../src/agent/topology/kubelet-process.ts';
import { Host } from '../../../src/hardware/host.ts';
import { scratchDirectory } from '../../support/scratch.ts';

const machine = (files) => scratchDirectory({ 'var/lib/kubelet/device-plugins/checkpoint': '', ...files });
const stat = (startedAt) => `7 (kubelet) S ${'0 '.repeat(18)}${startedAt} 0 0\n`;

function addKubelet(root, pid, flags, view = root) {
  const directory = `${root}/proc/${pid}`;
  mkdirSync(directory, { recursive: true });
  writeFileSync(`${directory}/comm`, 'kubelet\n');
  writeFileSync(`${directory}/stat`, stat(100));
  writeFileSync(`${directory}/cmdline`, ['/usr/bin/kubelet', ...flags, ''].join('\0'));
  symlinkSync(view, `${directory}/root`);
  symlinkSync('/etc', `${directory}/cwd`);
}

const managerOf = async (root) =>
  Object.values(await readTopologyManager(await KubeletProcess.find(new Host(root))));

function read(flags, files) {
  const root = machine(files);
  addKubelet(root, 700, flags);
  return managerOf(root);
}

describe("the kubelet's topology manager", () => {
  const RESTRICTED = { 'etc/k.yaml': 'topologyManagerPolicy: restricted\ntopologyManagerScope: pod\n' };

  it("has the kubelet's defaults where nothing is set", async () => {
    assert.deepEqual(await read([]), ['none', 'container']);
    assert.deepEqual(await read(['--config=/k'], { k: 'topologyManagerPolicy: ""' }), ['none', 'container']);
  });

  it('comes from YAML or JSON, however the file was saved and named', async () => {
    const json =
      '\uFEFF{\r\n\t"topologyManagerPolicy": "restricted",\r\n\t"topologyManagerScope": "pod"\r\n}';
    assert.deepEqual(await read(['--config', '/k.json'], { 'k.json': json }), ['restricted', 'pod']);
    assert.deepEqual(await read(['--config=k.yaml'], RESTRICTED), ['restricted', 'pod']);
  });

  it('takes the last flag over the file', async () => {
    const flags = [
      '--topology-manager-policy=none',
      '--topology_manager_policy',
      'best-effort',
      '--config=/etc/k.yaml',
    ];
    assert.deepEqual(await read(flags, RESTRICTED), ['best-effort', 'pod']);
  });

  it('takes the last drop-in over the file', async () => {
    const files = {
      ...RESTRICTED,
      'd/10.conf': 'topologyManagerPolicy: best-effort\ntopologyManagerScope: null',
      'd/20/a.conf': 'topologyManagerPolicy: single-numa-node',
      'd/30.conf.bak': 'topologyManagerPolicy: none',
    };
    assert.deepEqual(await read(['--config-dir=/d', '--config=/etc/k.yaml'], files), [
      'single-numa-node',
      'container',
    ]);
  });

  it('is never guessed', async () => {
    await assert.rejects(managerOf(machine()), /no process named kubelet/);
    await assert.rejects(read(['--config=/k']), /\/k is missing/);
    await assert.rejects(read(['--config-dir=/d']), /\/d is missing/);
    await assert.rejects(read(['--config=/k'], { k: 'a: [' }), /\/k is malformed: line 1/);
    await assert.rejects(read(['--topology-manager-scope=node']), /topologyManagerScope is "node"/);
  });

  it('is not that of a kubelet inside a pod', async () => {
    const root = machine();
    addKubelet(root, 5, ['--topology-manager-policy=best-effort'], machine());
    addKubelet(root, 6, ['--topology-manager-policy=best-effort'], scratchDirectory());
    addKubelet(root, 700, ['--topology-manager-policy=restricted']);
    assert.deepEqual(await managerOf(root), ['restricted', 'container']);
  });

  it('is known to be outdated once another process has the same ID', async () => {
    const root = machine();
    addKubelet(root, 700, []);
    const kubelet = await KubeletProcess.find(new Host(root));
    assert.equal(await kubelet.isRunning(), true);
    writeFileSync(`${root}/proc/700/stat`, stat(101));
    assert.equal(await kubelet.isRunning(), false);
  });
});
