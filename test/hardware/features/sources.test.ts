import assert from 'node:assert/strict';
import { describeWithShared, unpackCapture } from '../../support/captures.ts';
import { Host } from '../../../src/hardware/host.ts';
import { factsOf, hostWith, labelsOf, NFD, pciFunction, unreadable } from './trees.ts';

const directory = (path, files) =>
  Object.fromEntries(Object.entries(files).map(([name, value]) => [`sys/${path}/${name}`, `${value}\n`]));
const SWAPS = 'Filename\tType\tSize\tUsed\tPriority\n';

describe('the memory source', () => {
  it('labels NUMA, swap and persistent memory', async () => {
    const host = hostWith({
      ...directory('devices/system/node', { 'node0/cpulist': 0, 'node8/cpulist': 1, online: '0,8' }),
      'proc/swaps': `${SWAPS}/swap.img\tfile\t1024\t0\t-2\n`,
      ...directory('bus/nd/devices/dax0.0', { devtype: 'nd_dax' }),
      ...directory('bus/nd/devices/namespace0.0', { devtype: 'nd_namespace_pmem', mode: 'dax' }),
    });
    assert.deepEqual(await labelsOf(host, 'memory-'), {
      numa: 'true',
      swap: 'true',
      'nv.present': 'true',
      'nv.dax': 'true',
    });
    assert.deepEqual((await factsOf(host)).features.instances['memory.nv'], [
      { name: 'dax0.0', devtype: 'nd_dax' },
      { name: 'namespace0.0', devtype: 'nd_namespace_pmem', mode: 'dax' },
    ]);
  });

  it('gives a plain machine no label, and rules the reason', async () => {
    const { labels, features } = await factsOf(
      hostWith({ 'sys/devices/system/node/node0/cpulist': '0', 'proc/swaps': SWAPS }),
    );
    assert.deepEqual(labels, {});
    assert.deepEqual(
      ['numa', 'swap', 'hugepages'].map((name) => features.attributes[`memory.${name}`]),
      [{ is_numa: 'false', node_count: '1' }, { enabled: 'false' }, { enabled: 'false' }],
    );
  });

  it('names huge pages as Kubernetes does', async () => {
    const pools = {
      'hugepages-64kB/nr_hugepages': 0,
      'hugepages-2048kB/nr_hugepages': 512,
      'hugepages-16777216kB/nr_hugepages': 0,
    };
    const { features } = await factsOf(hostWith(directory('kernel/mm/hugepages', pools)));
    assert.deepEqual(features.attributes['memory.hugepages'], {
      enabled: 'true',
      'hugepages-64Ki': '0',
      'hugepages-2Mi': '512',
      'hugepages-16Gi': '0',
    });
  });
});

describe('the network source', () => {
  const nic = (numVfs) =>
    directory('class/net/eth0', {
      operstate: 'up',
      speed: 25000,
      mtu: 9000,
      'device/sriov_totalvfs': 8,
      'device/sriov_numvfs': numVfs,
    });

  it('tells devices from virtual links, and leaves out a speed that the kernel refuses', async () => {
    const { features } = await factsOf(
      hostWith({
        ...nic(0),
        ...directory('class/net', { bonding_masters: '', 'lo/operstate': 'unknown', 'lo/mtu': 65536 }),
        ...unreadable('sys/class/net/lo/speed'),
      }),
    );
    assert.deepEqual(features.instances['network.device'], [
      { name: 'eth0', operstate: 'up', speed: '25000', mtu: '9000', sriov_numvfs: '0', sriov_totalvfs: '8' },
    ]);
    assert.deepEqual(features.instances['network.virtual'], [
      { name: 'lo', operstate: 'unknown', mtu: '65536' },
    ]);
  });

  it('labels SR-IOV as configured only once there are virtual functions', async () => {
    assert.deepEqual(await labelsOf(hostWith(nic(0)), 'network-sriov.'), { capable: 'true' });
    assert.deepEqual(await labelsOf(hostWith(nic(2)), 'network-sriov.'), {
      capable: 'true',
      configured: 'true',
    });
  });
});

describe('the storage source', () => {
  it('labels a node with any disk that does not spin', async () => {
    const disk = { dax: '0', rotational: '1', nr_zones: '0', zoned: 'none' };
    const spinning = directory('block/sda/queue', disk);
    assert.deepEqual((await factsOf(hostWith(spinning))).features.instances['storage.block'], [
      { name: 'sda', ...disk },
    ]);
    assert.deepEqual(await labelsOf(hostWith(spinning), 'storage-'), {});
    const both = hostWith({ ...spinning, ...directory('block/nvme0n1/queue', { rotational: 0 }) });
    assert.deepEqual(await labelsOf(both, 'storage-'), { nonrotationaldisk: 'true' });
  });
});

describe('the usb source', () => {
  const bus = directory('bus/usb/devices', {
    'usb1/bDeviceClass': '09',
    'usb1/idVendor': '1d6b',
    'usb1/idProduct': '0002',
    '1-1/bDeviceClass': '00',
    '1-1/idVendor': '1a6e',
    '1-1/idProduct': '089a',
    '1-1/serial': 'A1',
    '1-1/1-1:1.0/bInterfaceClass': 'fe',
    '1-1/1-1:1.1/bInterfaceClass': '03',
    '1-1:1.0/bInterfaceClass': 'fe',
  });

  it("takes the class from a device's interfaces if it has none of its own", async () => {
    const stick = { vendor: '1a6e', device: '089a', serial: 'A1' };
    assert.deepEqual((await factsOf(hostWith(bus))).features.instances['usb.device'], [
      { class: 'fe', ...stick },
      { class: '03', ...stick },
      { class: '09', vendor: '1d6b', device: '0002' },
    ]);
    assert.deepEqual(await labelsOf(hostWith(bus), 'usb-'), { 'fe_1a6e_089a.present': 'true' });
  });

  it('labels the classes and fields that it is told to', async () => {
    const config = 'sources: {usb: {deviceClassWhitelist: [03], deviceLabelFields: [serial, class]}}';
    assert.deepEqual(await labelsOf(hostWith(bus), 'usb-', config), { '03_A1.present': 'true' });
  });
});

describe('a file that cannot be read', () => {
  it('makes only its own feature unknown', async () => {
    const { unknownFeatures, unknownLabels } = await factsOf(hostWith(unreadable('proc/swaps')));
    assert.deepEqual([unknownFeatures, unknownLabels], [['memory.swap'], [`${NFD}memory-swap`]]);
  });

  const gpu = { class: '0x030200', vendor: '0x10de', device: '0x2330' };
  const camera = { bDeviceClass: '0e', idVendor: '046d', idProduct: '0825' };
  for (const [feature, path, files, label, prefix] of [
    [
      'memory.nv',
      'bus/nd/devices/a/devtype',
      directory('bus/nd/devices/b', { devtype: 'nd_dax' }),
      'memory-nv.dax',
      'memory-nv.',
    ],
    [
      'network.device',
      'class/net/a/device/sriov_totalvfs',
      directory('class/net/b/device', { sriov_totalvfs: 8 }),
      'network-sriov.capable',
      'network-sriov.',
    ],
    [
      'storage.block',
      'block/a/queue/rotational',
      directory('block/b/queue', { rotational: 0 }),
      'storage-nonrotationaldisk',
      'storage-',
    ],
    [
      'usb.device',
      'bus/usb/devices/1-1/idProduct',
      directory('bus/usb/devices/1-2', camera),
      'usb-0e_046d_0825.present',
      'usb-',
    ],
    [
      'usb.device',
      'bus/usb/devices/1-1/serial',
      directory('bus/usb/devices/1-1', camera),
      'usb-0e_046d_0825.present',
      'usb-',
    ],
    [
      'pci.device',
      'bus/pci/devices/0000:01:00.0/sriov_totalvfs',
      pciFunction('0000:01:00.0', gpu),
      'pci-0302_10de.present',
      'pci-',
    ],
  ]) {
    it(`leaves the rest of ${feature} in force if it is /sys/${path}`, async () => {
      const facts = await factsOf(hostWith({ ...files, ...unreadable(`sys/${path}`) }));
      assert.deepEqual([facts.unknownFeatures, facts.partialFeatures], [[], [feature]]);
      assert.equal(facts.labels[NFD + label], 'true');
      assert.ok(facts.unknownLabels.includes(NFD + prefix));
    });
  }
});

describe('the fake source', () => {
  it('gives labels and features only where it is named', async () => {
    const host = hostWith({});
    const labelsOnly = await factsOf(host, { workerConfig: 'core: {labelSources: [fake]}' });
    assert.deepEqual(
      Object.keys(labelsOnly.labels),
      [1, 2, 3].map((n) => `${NFD}fake-fakefeature${n}`),
    );
    assert.equal(labelsOnly.features.flags['fake.flag'], undefined);

    const { labels, features } = await factsOf(host, { workerConfig: 'core: {featureSources: [fake]}' });
    assert.deepEqual(labels, {});
    assert.deepEqual(features.flags, { 'fake.flag': new Set(['flag_1', 'flag_2', 'flag_3']) });
    assert.equal(features.instances['fake.instance'].length, 3);
  });
});

describeWithShared('the sources, on a captured server', () => {
  it('find its network, its RDMA card and its huge page sizes', async () => {
    const { labels, features } = await factsOf(new Host(unpackCapture('xeon-e5-2680-phi')));
    assert.deepEqual(
      features.instances['network.device'].map(({ name }) => name),
      ['eth0', 'eth1', 'ib0'],
    );
    assert.deepEqual([labels['rdma.capable'], labels[`${NFD}memory-numa`]], ['true', 'true']);
    assert.ok('hugepages-2Mi' in features.attributes['memory.hugepages']);
  });
});
