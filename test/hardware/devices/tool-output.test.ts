// Each test gives the simulated driver what a vendor's tool reported on a real machine. The expected values
// are those of the README that comes with the reports.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { amdGpu } from '../../../scripts/lab/hardware/amd.ts';
import { intelFpga } from '../../../scripts/lab/hardware/fpga.ts';
import { loadNvidiaDriver, NVML_STATE, nvidiaGpu } from '../../../scripts/lab/hardware/nvidia.ts';
import { installOperatorToolkit } from '../../../scripts/lab/hardware/nvidia-toolkit.ts';
import { PciFunction } from '../../../scripts/lab/hardware/pci.ts';
import { preferDevices } from '../../../src/agent/kubelet/preference.ts';
import { describeWithShared, sharedPath } from '../../support/captures.ts';
import { emptyMachine, inspectRoot, installStandIn, watchMachine } from '../../support/machine.ts';
import { useNvml } from '../../support/nvml-child.ts';

const read = (path) => readFileSync(sharedPath('hardware', path), 'utf8');
const element = (xml, name) => new RegExp(`<${name}>([^]*?)</${name}>`).exec(xml)?.[1];
const mebibytes = (xml) => Number.parseInt(element(element(xml, 'fb_memory_usage'), 'total'));

async function replayNvidiaSmi(file) {
  const xml = read(`nvidia-smi/${file}.xml`);
  const tree = emptyMachine();
  const [cudaMajor, cudaMinor] = element(xml, 'cuda_version').split('.');
  loadNvidiaDriver(tree, element(xml, 'driver_version'), cudaMajor * 1000 + cudaMinor * 10);
  installOperatorToolkit(tree);
  await installStandIn(tree);

  const address = /<gpu id="0000(.*?)"/.exec(xml)[1].toLowerCase();
  const model = {
    device: element(xml, 'pci_device_id').slice(0, 4).toLowerCase(),
    name: element(xml, 'product_name'),
    memoryMiB: mebibytes(xml.replace(/<mig_devices>[^]*<\/mig_devices>/, '')),
  };
  nvidiaGpu(
    tree,
    { address, numaNode: -1 },
    { uuid: element(xml, 'uuid'), minor: Number(element(xml, 'minor_number')), model },
  ).plug();
  if (element(xml, 'current_mig') === 'Enabled') tree.write(`${NVML_STATE}/${address}`, { mig: 1 });
  for (const [instance] of xml.matchAll(/<mig_device>[^]*?<\/mig_device>/g)) {
    tree.write(`${NVML_STATE}/${address}/mig${element(instance, 'index')}`, {
      gpu_instance: element(instance, 'gpu_instance_id'),
      multiprocessors: element(instance, 'multiprocessor_count'),
      memory_mib: mebibytes(instance),
      // The report does not give these. 14 multiprocessors are one slice of an A100.
      profile: '1_SLICE_REV2',
      gi_slices: 1,
      ci_slices: 1,
    });
  }
  return inspectRoot(tree.root);
}

/** Builds the PCI tree of an hwloc report, whose indentation gives the nesting. */
function replayHwloc(xml) {
  const tree = emptyMachine();
  loadNvidiaDriver(tree);
  let numaNode;
  let above = [];
  let minor = 0;
  let slot;
  for (const line of xml.split('\n')) {
    const attribute = (name) => new RegExp(` ${name}="(.*?)"`).exec(line)?.[1];
    const type = attribute('type');
    if (type === 'NUMANode' && attribute('os_index')) numaNode = Number(attribute('os_index'));
    if (attribute('name') === 'NVIDIAUUID') {
      const model = { device: '1db8', name: 'Tesla V100-SXM3-32GB-H', computeCapability: '7.0' };
      nvidiaGpu(tree, slot, { uuid: attribute('value'), minor: minor++, model }).plug();
    }
    if (type !== 'Bridge' && type !== 'PCIDev') continue;
    const indent = line.search(/\S/);
    above = above.filter((parent) => parent.indent < indent);
    const address = attribute('pci_busid') ?? attribute('bridge_pci').replace(/(.*):\[(..).*/, 'pci$1:$2');
    slot = { address, numaNode, upstream: above.map((parent) => parent.address) };
    above.push({ indent, address });
    const [, pciClass, vendor, device] = /(\w+) \[(\w+):(\w+)/.exec(attribute('pci_type')) ?? [];
    if (type === 'PCIDev') new PciFunction(tree, slot, { class: pciClass, vendor, device }).add();
  }
  return tree;
}

describeWithShared("vendors' reports of real machines", () => {
  useNvml();

  for (const [file, product, memory, driver, cuda] of [
    ['a10g', 'NVIDIA-A10G', '23028', '515.105.01', '11.7'],
    ['tesla-t4', 'Tesla-T4', '15360', '515.105.01', '11.7'],
    ['gtx-1660-ti', 'Graphics-Device', '5912', '418.43', '10.1'],
    ['quadro-p2000-v12', 'Quadro-P2000', '5120', '525.125.06', '12.0'],
    ['rtx-3060-v12', 'NVIDIA-GeForce-RTX-3060', '12288', '570.124.04', '12.8'],
    ['rtx-3080-v13', 'NVIDIA-GeForce-RTX-3080', '10240', '595.58.03', '13.2'],
    ['rtx-4000-sff-ada-v13', 'NVIDIA-RTX-4000-SFF-Ada-Generation', '20475', '595.84', '13.2'],
  ]) {
    it(`${file} is one healthy GPU with its labels`, async () => {
      const { devices, labels, problems } = await replayNvidiaSmi(file);
      assert.deepEqual([devices.map(({ healthy }) => healthy), problems], [[true], []]);
      const names = [
        'gpu.product',
        'gpu.memory',
        'cuda.driver-version.full',
        'cuda.runtime-version.full',
        'cuda.driver.rev',
        'mig.capable',
      ];
      assert.deepEqual(
        names.map((name) => labels[`nvidia.com/${name}`]),
        [product, memory, driver, cuda, driver.split('.')[2] ?? '', 'false'],
      );
    });
  }

  it('a100-sxm4-v12 is one GPU with four MIG instances', async () => {
    const { devices, labels } = await replayNvidiaSmi('a100-sxm4-v12');
    const instances = [3, 4, 5, 6].map((gpuInstance) => ({
      profile: '1g.20gb',
      gpuInstance,
      memoryMiB: 19968,
      multiprocessors: 14,
    }));
    assert.deepEqual(
      devices.map(({ details }) => details),
      [{ minor: 1, mig: { enabled: true, instances } }],
    );
    assert.deepEqual(
      [labels['nvidia.com/gpu.memory'], labels['nvidia.com/cuda.driver-version.full']],
      ['81920', '535.54.03'],
    );
  });

  it('nvidiaDGX2 is 16 GPUs and no NVSwitch, and four of them come from one PCIe switch', async () => {
    const { summary } = (await watchMachine(replayHwloc(read('hwloc-xml/nvidiaDGX2.xml')))).monitor;
    const { devices, unserved } = summary;
    assert.deepEqual(
      devices.map(({ numaNode }) => numaNode),
      [...Array(8).fill(0), ...Array(8).fill(1)],
    );
    assert.deepEqual(unserved, []);

    const chosen = preferDevices(devices, {
      available: devices.slice(1).map(({ id }) => id),
      mustInclude: [],
      size: 4,
    });
    const buses = devices.filter(({ id }) => chosen.includes(id)).map(({ address }) => address.slice(5, 7));
    assert.deepEqual(buses, ['57', '59', '5c', '5e']);
  });

  for (const [file, count, device, bytes, vram] of [
    ['mi100_rocm571', 6, '738c', 34342961152, '32G'],
    ['mi100_rocm602', 4, '738c', 34342961152, '32G'],
    ['rx6700xt_rocm430', 1, '73df', 12868124672, '12G'],
    ['rx6700xt_rocm612', 1, '73df', 12868124672, '12G'],
  ]) {
    it(`${file} is ${count} of ${device}`, async () => {
      const tree = emptyMachine();
      const cards = Object.values(JSON.parse(read(`rocm-smi/${file}.json`))).filter(
        (card) => card['PCI Bus'],
      );
      for (const [index, card] of cards.entries()) {
        const model = {
          device: (card['GPU ID'] ?? card['Device ID']).slice(2),
          name: card['Card series'] ?? card['Card Series'],
          memoryBytes: Number(card['VRAM Total Memory (B)']),
          simdCount: 4,
        };
        amdGpu(tree, { address: card['PCI Bus'].toLowerCase(), numaNode: 0 }, index, { model }).plug();
      }

      const { devices, labels, problems } = await inspectRoot(tree.root);
      assert.deepEqual(
        devices.map(({ memoryBytes, fabric }) => [memoryBytes, fabric]),
        Array.from({ length: count }, () => [bytes, undefined]),
      );
      assert.deepEqual(
        [labels['amd.com/gpu.device-id'], labels['amd.com/gpu.vram'], problems],
        [device, vram, []],
      );
    });
  }

  it("a port loaded with the bitstream's function has its resource name", async () => {
    const bitstream = readFileSync(sharedPath('hardware/fpga/d8424dc4a4a3c413f89e433683f9040b.gbs'));
    const image = JSON.parse(bitstream.toString('utf8', 20, 20 + bitstream.readUInt32LE(16)))['afu-image'];
    const tree = emptyMachine();
    const fpga = intelFpga(tree, { address: '0000:af:00.0', numaNode: 0 }, 0);
    fpga.plug();
    fpga.load(image['accelerator-clusters'][0]['accelerator-type-uuid'].replaceAll('-', ''));
    tree.write('/sys/class/fpga_region/region1', { compat_id: image['interface-uuid'].replaceAll('-', '') });

    const { devices } = await inspectRoot(tree.root);
    assert.equal(
      devices[0].resource,
      'fpga.intel.com/af-695.d84.aVKNtusxV3qMNmj5-qCB9thCTcSko8QT-J5DNoP5BAs',
    );
  });
});
