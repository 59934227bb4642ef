import { addDrm, PciFunction, removeDrm, type Simulated, type Slot } from './pci.ts';
import type { Tree } from './tree.ts';

const KFD = '/sys/devices/virtual/kfd/kfd';
const NODES = `${KFD}/topology/nodes`;
const CPU_NODES = 2;
// The driver reserves DRM devices for this many partitions of each card, used or not.
const MAX_PARTITIONS = 8;
const RAS_BLOCKS = ['umc', 'gfx', 'sdma', 'mmhub', 'hdp', 'pcie_bif', 'xgmi_wafl'];
const MODES: Record<number, string> = { 1: 'SPX', 2: 'DPX', 4: 'QPX', 8: 'CPX' };

export interface AmdModel {
  device: string;
  name: string;
  memoryBytes: number;
  simdCount: number;
  gfxTargetVersion: number;
}

export const MI300X: AmdModel = {
  device: '74a1',
  name: 'AMD Instinct MI300X',
  memoryBytes: 192 * 2 ** 30,
  simdCount: 1216,
  gfxTargetVersion: 90402,
};

export interface AmdOptions {
  model?: AmdModel;
  partitions?: number;
  hive?: string;
  /** The driver takes its errors from ACA, and names the counters after it. */
  aca?: boolean;
}

export function amdGpu(tree: Tree, slot: Slot, index: number, options: AmdOptions = {}): Simulated {
  const { model = MI300X, partitions = 1, hive = '0', aca = false } = options;
  const pci = new PciFunction(tree, slot, { vendor: '1002', device: model.device, class: '1200' });
  const units = Array.from({ length: MAX_PARTITIONS }, (_, partition) => {
    const spare = `amdgpu_xcp_${index * (MAX_PARTITIONS - 1) + partition - 1}`;
    const minor = index * MAX_PARTITIONS + partition;
    const [id, directory] =
      partition === 0 ? [slot.address, pci.directory] : [spare, `/sys/devices/platform/${spare}`];
    return { id, directory, minor, partition, kfdNode: `${NODES}/${CPU_NODES + minor}` };
  });
  const inUse = units.slice(0, partitions);
  const [domain = 0, bus = 0, device = 0] = slot.address
    .split(/[:.]/)
    .map((part) => Number.parseInt(part, 16));
  const countErrors = (block: string, count: number): void =>
    tree.write(
      `${pci.directory}/ras`,
      aca
        ? { [`aca_${block}`]: `ue: ${count}\nce: 0\nde: 0` }
        : { [`${block}_err_count`]: `ue: ${count}\nce: 0` },
    );

  return {
    offers: { resource: 'amd.com/gpu', ids: inUse.map(({ id }) => id) },
    pci,
    plug() {
      pci.add();
      loadKfd(tree);
      tree.write(pci.directory, {
        product_name: model.name,
        mem_info_vram_total: model.memoryBytes,
        mem_info_vram_used: 2 ** 28,
        gpu_busy_percent: 0,
        'power/runtime_status': 'active',
        // Junction and memory. An MI300 has no edge sensor, which would be the first.
        [`hwmon/hwmon${index}/temp2_input`]: 41_000,
        [`hwmon/hwmon${index}/temp3_input`]: 35_000,
        available_compute_partition: Object.values(MODES).join(', '),
        current_compute_partition: MODES[partitions],
        available_memory_partition: 'NPS1, NPS4',
        current_memory_partition: 'NPS1',
      });
      for (const block of RAS_BLOCKS) countErrors(block, 0);
      for (const { minor, partition, kfdNode } of inUse) {
        tree.write(kfdNode, {
          'mem_banks/0/properties': properties({
            heap_type: 1,
            size_in_bytes: model.memoryBytes / partitions,
          }),
          'io_links/0/properties': properties({ type: 2, node_to: Math.max(0, slot.numaNode) }),
          properties: properties({
            cpu_cores_count: 0,
            simd_count: model.simdCount / partitions,
            simd_per_cu: 4,
            gfx_target_version: model.gfxTargetVersion,
            vendor_id: 0x1002,
            device_id: Number.parseInt(model.device, 16),
            location_id: (bus << 8) | (device << 3) | partition,
            domain,
            drm_render_minor: 128 + minor,
            hive_id: hive,
          }),
        });
      }
      pci.bind('amdgpu');
      for (const { directory, minor } of units) addDrm(tree, directory, minor);
    },
    unbind() {
      pci.unbind('amdgpu');
      tree.remove(`${pci.directory}/ras`, ...units.map(({ kfdNode }) => kfdNode));
      for (const { directory, minor } of units) removeDrm(tree, directory, minor);
    },
    setBroken(broken) {
      countErrors('umc', broken ? 1 : 0);
      if (broken)
        tree.kernelLog(
          `amdgpu ${slot.address}: amdgpu: 1 uncorrectable hardware errors detected in umc block`,
        );
    },
  };
}

function loadKfd(tree: Tree): void {
  tree.deviceNode('/dev/kfd');
  tree.write('/sys/module/amdgpu', { version: '6.10.5', srcversion: '0123456789ABCDEF0123456' });
  for (let node = 0; node < CPU_NODES; node++) {
    tree.write(`${NODES}/${node}`, { properties: properties({ cpu_cores_count: 48, simd_count: 0 }) });
  }
  if (!tree.exists('/sys/class/kfd/kfd')) tree.link('/sys/class/kfd/kfd', KFD);
}

function properties(values: Record<string, string | number>): string {
  return Object.entries(values)
    .map(([key, value]) => `${key} ${value}`)
    .join('\n');
}
