// The expected values are those of the README that comes with the captures.
import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { describeWithShared, sharedPath, unpackCapture } from '../../support/captures.ts';
import { inspectRoot } from '../../support/machine.ts';

const distinct = (values) => [...new Set(values)];
const tally = (values) => distinct(values).map((value) => values.filter((other) => other === value).length);
const from = (first, count) => Array.from({ length: count }, (_, index) => first + index);
const identities = (seen) =>
  seen.map(({ address, pciId, driver, numaNode }) => [address, pciId, driver, numaNode]);
const detail = (seen, name) => seen.map(({ details }) => details[name]);

/** What must hold of the accelerators seen in each capture. The others have none. */
const ANSWERS = {
  'kfd-mi210-8gpu'(seen, labels) {
    assert.deepEqual(detail(seen, 'renderMinor'), from(128, 8));
    assert.deepEqual(distinct(detail(seen, 'gfxTargetVersion')), [90010]);
    assert.deepEqual(tally(seen.map(({ fabric }) => fabric)), [4, 4]);
    assert.deepEqual(
      seen.map(({ numaNode }) => numaNode),
      [0, 0, 0, 0, 1, 1, 1, 1],
    );
    assert.deepEqual(['device-id', 'simd-count', 'cu-count', 'vram'].map(labels), [
      '740f',
      '416',
      '104',
      undefined,
    ]);
  },
  'kfd-mi300x-cpx'(seen, labels) {
    assert.deepEqual(detail(seen, 'renderMinor'), from(128, 63));
    assert.equal(distinct(detail(seen, 'uniqueId')).length, 8);
    assert.equal(distinct(seen.map(({ address }) => address)).length, 8);
    assert.equal(seen.filter(({ address }) => address === '0000:e5:00.0').length, 7);
    assert.deepEqual(distinct(detail(seen, 'gfxTargetVersion')), [90402]);
    assert.deepEqual(tally(seen.map(({ fabric }) => fabric)), [63]);
    assert.deepEqual(tally(seen.map(({ numaNode }) => numaNode)), [32, 31]);
    assert.deepEqual(['device-id', 'cu-count'].map(labels), ['74a1', '38']);
  },
  'kfd-vega10'(seen, labels) {
    assert.deepEqual(detail(seen, 'renderMinor'), [128, 129]);
    assert.deepEqual(distinct(seen.map(({ memoryBytes }) => memoryBytes)), [17163091968]);
    assert.deepEqual(['device-id', 'cu-count', 'vram'].map(labels), ['6860', '64', '16G']);
  },
  'drm-amdgpu-vega10'(seen, labels) {
    assert.deepEqual(
      seen.map(({ pciId, memoryBytes, numaNode }) => [pciId, memoryBytes, numaNode]),
      [['1002:687f', 8573157376, null]],
    );
    assert.equal(labels('vram'), '8G');
  },
  'vm-nvidia-p100': (seen) =>
    assert.deepEqual(identities(seen), [['0000:06:00.0', '10de:15f8', 'nvidia', null]]),
  'i7-1270p-i915': (seen) =>
    assert.deepEqual(identities(seen), [['0000:00:02.0', '8086:46a6', 'i915', null]]),
  'ryzen-1600-radeon': (seen) =>
    assert.deepEqual(
      identities(seen).map((row) => row.slice(0, 3)),
      [['0000:0a:00.0', '1002:6758', undefined]],
    ),
  'power9-6gpu-numa'(seen) {
    assert.deepEqual(
      seen.map(({ address }) => address.slice(0, 4)),
      ['0004', '0004', '0006', '0007', '0035', '0035'],
    );
  },
  'vm-emulated-accel': (seen) =>
    assert.deepEqual(
      identities(seen).map((row) => row.slice(0, 2)),
      [['0000:00:04.0', '1b36:0005']],
    ),
};

describeWithShared('captures of real machines', () => {
  // None is complete enough to serve from, so each accelerator must come with the reason that it is not.
  async function check(name, answer) {
    const { devices, problems, labels } = await inspectRoot(unpackCapture(name));
    assert.deepEqual(devices, []);
    assert.deepEqual(
      problems.filter(({ message }) => message.includes('failed')),
      [],
    );
    answer(
      problems.flatMap(({ hardware }) => hardware ?? []),
      (kind) => labels[`amd.com/gpu.${kind}`],
    );
  }

  for (const [name, answer] of Object.entries(ANSWERS))
    it(`${name} shows its accelerators`, () => check(name, answer));

  it('the others show none', async () => {
    const names = readdirSync(sharedPath('hardware/sysfs')).map((file) => file.replace('.tar.gz', ''));
    const others = names.filter((name) => !(name in ANSWERS));
    assert.ok(others.length > 0);
    for (const name of others) await check(name, (seen) => assert.deepEqual(seen, [], name));
  });
});
