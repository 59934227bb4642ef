import assert from 'node:assert/strict';
import { Host } from '../../../src/hardware/host.ts';
import { readCoreKinds, readNumaNodes } from '../../../src/hardware/numa.ts';
import { describeWithShared, unpackCapture } from '../../support/captures.ts';
import { scratchDirectory } from '../../support/scratch.ts';

const NODE = 'sys/devices/system/node/node0';
const MACHINE = {
  'sys/devices/system/cpu/online': '0-1\n',
  [`${NODE}/cpumap`]: '3\n',
  [`${NODE}/distance`]: '10\n',
  [`${NODE}/meminfo`]: 'Node 0 MemTotal:    8192 kB\n',
  [`${NODE}/hugepages/hugepages-2048kB/nr_hugepages`]: '3\n',
};
const machine = (files) => new Host(scratchDirectory({ ...MACHINE, ...files }));

describe('NUMA nodes', () => {
  it('have their memory and huge pages in bytes', async () => {
    const [{ memory }] = await readNumaNodes(machine());
    assert.deepEqual(Object.fromEntries(memory), { memory: 8388608, 'hugepages-2Mi': 6291456 });
  });

  it('are not reported from a file that makes no sense', async () => {
    for (const file of Object.keys(MACHINE).slice(1))
      await assert.rejects(readNumaNodes(machine({ [file]: '' })), {
        message: `/${file} is missing or malformed`,
      });
  });

  it('come with the kinds of core of a hybrid processor', async () => {
    const host = machine({ 'sys/devices/cpu_core/cpus': '0\n', 'sys/devices/cpu_atom/cpus': '1\n' });
    assert.deepEqual(Object.fromEntries(await readCoreKinds(host)), { cpu_atom: '1', cpu_core: '0' });
  });
});

describeWithShared('NUMA nodes of real machines', () => {
  const read = (name) => readNumaNodes(new Host(unpackCapture(name)));

  it('keep IDs that have gaps, also in their distances', async () => {
    const nodes = await read('opteron-sparse-numa');
    assert.deepEqual(
      nodes.map(({ id }) => id),
      [0, 1, 2, 33, 34, 45, 72, 73],
    );
    assert.deepEqual(nodes[7].cpus, [42, 43, 44, 45, 46, 47]);
    assert.deepEqual(Object.fromEntries(nodes[7].distances), {
      0: 22,
      1: 16,
      2: 16,
      33: 22,
      34: 22,
      45: 16,
      72: 16,
      73: 10,
    });
  });

  it('count only CPUs that are online, and include nodes of GPU memory', async () => {
    const nodes = await read('power9-6gpu-numa');
    assert.deepEqual(
      nodes.map(({ cpus }) => cpus.length),
      [16, 16, 0, 0, 0, 0, 0, 0],
    );
    assert.deepEqual(Object.fromEntries(nodes[1].memory), {
      memory: 133952000 * 1024,
      'hugepages-1Gi': 0,
      'hugepages-2Mi': 0,
    });
  });

  it('have no distances if the table is for other nodes than those online', async () => {
    const [node, ...others] = await read('xeon-e5-2680v3-offline');
    assert.deepEqual(
      [node.id, node.cpus, node.distances.size, others],
      [1, [5, 7, 9, 11, 13, 15, 17, 19], 0, []],
    );
  });
});
