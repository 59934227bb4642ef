import assert from 'node:assert/strict';
import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { readCpuTopology } from '../../../src/hardware/features/index.ts';
import { Host } from '../../../src/hardware/host.ts';
import { describeWithShared, sharedPath, unpackCapture } from '../../support/captures.ts';
import { factsOf, findingsOf, NFD, under } from './trees.ts';

const INTEL_DRIVERS = ['dfl_pci', 'dlb2', 'i915', 'idxd', 'intel_qat', 'intel_vpu', 'vfio_pci'];

/**
 * `cpus` is logical CPUs, cores and packages. `pci` lists every labelled class and vendor, and `intel` every
 * label under gpu.intel.com.
 */
const MACHINES = {
  'dgx-spark-gb10-cpu': {
    cpus: [20, 20, 1],
    numa: [0],
    dmiProduct: 'NVIDIA_DGX_Spark',
    cpu: { 'model.vendor_id': 'ARM', 'model.id': String(0xd871), 'cpuid.SVE2': 'true' },
  },
  'drm-amdgpu-vega10': { cpus: [0, 0, 0], numa: [] },
  'i7-1270p-i915': {
    cpus: [16, 12, 1],
    functions: 23,
    pci: ['0300_8086'],
    accelerators: { gpu: 'true' },
    intel: { 'device-id.0300-46a6.present': 'true', 'device-id.0300-46a6.count': '1' },
    cpu: { 'cpuid.X86_64_V3': 'true', 'cpuid.X86_64_V4': undefined, 'model.hypervisor': 'none' },
  },
  'i7-1370p-hybrid': { cpus: [20, 14, 1], cpu: { 'pstate.status': 'active', 'cpuid.AVXVNNI': 'true' } },
  'kfd-mi210-8gpu': { cpus: [0, 0, 0], numa: [] },
  'kfd-mi300x-cpx': { cpus: [0, 0, 0], numa: [] },
  'kfd-vega10': { cpus: [0, 0, 0], numa: [] },
  'kunpeng920-128c': {
    cpus: [128, 128, 2],
    numa: [0, 1, 2, 3],
    cpu: { 'model.vendor_id': 'VendorUnknown', 'model.id': String(0xd010), 'cpuid.ASIMD': 'true' },
  },
  'opteron-sparse-numa': {
    cpus: [48, 48, 4],
    numa: [0, 1, 2, 33, 34, 45, 72, 73],
    cpu: { 'model.vendor_id': 'AMD', 'cpuid.X86_64_V1': 'true', 'cpuid.X86_64_V2': undefined },
  },
  // Its PCI functions were captured without their IDs.
  'power9-6gpu-numa': {
    cpus: [32],
    numa: [0, 8, 250, 251, 252, 253, 254, 255],
    cpu: { 'model.vendor_id': 'VendorUnknown', hardware_multithreading: 'true' },
  },
  'ryzen-1600-radeon': { cpus: [12, 6, 1], pci: ['0300_1002'], cpu: { 'cpuid.AVXSLOW': 'true' } },
  s390x: {
    cpus: [8, 4, 1],
    functions: 0,
    cpu: {
      'model.vendor_id': 'IBM_S390',
      'model.id': '3931',
      'model.family': '178B58',
      'cpuid.NNPA': 'true',
    },
  },
  'vm-emulated-accel': { cpus: [2, 2, 2], pci: ['0300_1af4', '1200_1b36'] },
  'vm-neoverse-n1': { cpus: [1, 1, 1], functions: 4, cpu: { 'model.id': String(0xd0c1) } },
  'vm-nvidia-p100': {
    cpus: [8, 8, 1],
    functions: 29,
    pci: ['0300_1af4', '0302_10de'],
    cpu: { 'cpuid.HYPERVISOR': 'true' },
  },
  'vm-pci-domain-10000': { cpus: [2, 2, 2], functions: 9, pci: ['0300_1013'] },
  'xeon-e5-2680-phi': {
    cpus: [16, 16, 2],
    numa: [0, 1],
    functions: 137,
    pci: ['0300_1a03', '0b40_8086'],
    cpu: { 'cpuid.AVXSLOW': 'true', 'cpuid.X86_64_V2': 'true', 'cpuid.X86_64_V3': undefined },
  },
  'xeon-e5-2680v3-offline': { cpus: [17], numa: [1], cpu: { hardware_multithreading: 'false' } },
  'xeon-gold-6230-snc': { cpus: [80, 40, 2], numa: [0, 1, 2, 3], cpu: { 'cpuid.X86_64_V4': 'true' } },
  'xeon-l5640-bmc-vga': { cpus: [24, 12, 2], numa: [0, 1], functions: 82, pci: ['0300_102b'] },
};

describeWithShared('features of captured machines', () => {
  it('are checked for every capture', () => {
    const names = readdirSync(sharedPath('hardware/sysfs')).map((file) => file.replace('.tar.gz', ''));
    assert.deepEqual(Object.keys(MACHINES).sort(), names.sort());
  });

  for (const [name, expected] of Object.entries(MACHINES)) {
    it(`are right for ${name}`, async () => {
      const host = new Host(unpackCapture(name));
      // With every driver loaded, only the hardware keeps a look-alike such as the Xeon Phi from being labelled.
      mkdirSync(host.locate('/proc'), { recursive: true });
      writeFileSync(host.locate('/proc/modules'), INTEL_DRIVERS.join('\n'));

      const { logicalCpus, cores, packages, numaNodes } = await readCpuTopology(host);
      assert.deepEqual([logicalCpus, cores, packages].slice(0, expected.cpus.length), expected.cpus);
      if (expected.numa) assert.deepEqual(numaNodes, expected.numa);

      const { instances, attributes } = (await factsOf(host)).features;
      if (expected.numa?.length)
        assert.equal(attributes['memory.numa'].node_count, String(expected.numa.length));
      if ('functions' in expected) assert.equal(instances['pci.device'].length, expected.functions);
      if (expected.dmiProduct) assert.equal(attributes['system.dmiid'].product_name, expected.dmiProduct);

      const { labels, problems } = await findingsOf(host);
      assert.deepEqual(problems, []);
      assert.deepEqual(
        Object.keys(under(`${NFD}pci-`, labels)).sort(),
        (expected.pci ?? []).map((kind) => `${kind}.present`),
      );
      assert.deepEqual(under('gpu.intel.com/', labels), expected.intel ?? {});
      assert.deepEqual(under(`intel.${NFD}`, labels), expected.accelerators ?? {});
      for (const [key, value] of Object.entries(expected.cpu ?? {})) {
        assert.equal(labels[`${NFD}cpu-${key}`], value, key);
      }
    });
  }
});
