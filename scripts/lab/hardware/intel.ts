import {
  addClassDevice,
  addDrm,
  PciFunction,
  removeClassDevice,
  removeDrm,
  type Simulated,
  type Slot,
} from './pci.ts';
import type { Tree } from './tree.ts';

/** Intel's GPU and NPU drivers show a dead device by no longer having it. */
function unbindsWhenBroken(device: Omit<Simulated, 'setBroken'>): Simulated {
  return { ...device, setBroken: (broken) => (broken ? device.unbind() : device.plug()) };
}

export function intelGpu(tree: Tree, slot: Slot, index: number, driver: 'i915' | 'xe' = 'i915'): Simulated {
  // A Data Center GPU Flex 170, or an Arc B580.
  const identity = driver === 'i915' ? { device: '56c0', class: '0380' } : { device: 'e20b', class: '0300' };
  const pci = new PciFunction(tree, slot, { vendor: '8086', ...identity });
  const byPath = `/dev/dri/by-path/pci-${slot.address}`;
  return unbindsWhenBroken({
    offers: { resource: `gpu.intel.com/${driver}`, ids: [`card${index}-0`] },
    pci,
    plug() {
      pci.add();
      pci.bind(driver);
      tree.write(pci.directory, {
        'power/runtime_status': 'active',
        [`hwmon/hwmon${index}/temp${driver === 'i915' ? 1 : 2}_input`]: 38_000,
      });
      tree.link(`${byPath}-card`, `/dev/dri/card${index}`);
      tree.link(`${byPath}-render`, `/dev/dri/renderD${128 + index}`);
      addDrm(tree, pci.directory, index);
    },
    unbind() {
      pci.unbind(driver);
      removeDrm(tree, pci.directory, index);
      tree.remove(`${byPath}-card`, `${byPath}-render`);
    },
  });
}

export function intelNpu(tree: Tree, slot: Slot, index: number): Simulated {
  const pci = new PciFunction(tree, slot, { vendor: '8086', device: '7d1d', class: '1200' });
  const name = `accel${index}`;
  return unbindsWhenBroken({
    offers: { resource: 'npu.intel.com/accel', ids: [`${name}-0`] },
    pci,
    plug() {
      pci.add();
      pci.bind('intel_vpu');
      tree.write(pci.directory, { npu_busy_time_us: 0, npu_memory_utilization: 0 });
      tree.deviceNode(`/dev/accel/${name}`);
      addClassDevice(tree, pci.directory, 'accel', name);
    },
    unbind() {
      pci.unbind('intel_vpu');
      removeClassDevice(tree, pci.directory, 'accel', name);
      tree.remove(`/dev/accel/${name}`);
    },
  });
}

/** Intel's NLB0 sample function on an Arria 10 card. */
export const NLB0 = {
  interfaceId: '69528db6eb31577a8c3668f9faa081f6',
  afuId: 'd8424dc4a4a3c413f89e433683f9040b',
  resource: 'fpga.intel.com/af-695.d84.aVKNtusxV3qMNmj5-qCB9thCTcSko8QT-J5DNoP5BAs',
};

export function intelFpga(tree: Tree, slot: Slot, index: number): Simulated & { load(afuId: string): void } {
  const pci = new PciFunction(tree, slot, { vendor: '8086', device: '09c4', class: '1200' });
  const [card, slotRegion] = [`region${2 * index}`, `region${2 * index + 1}`];
  const region = `${pci.directory}/fpga_region/${card}`;
  const [port, manager] = [`dfl-port.${index}`, `dfl-fme.${index}`];
  const managedRegion = `${region}/${manager}/dfl-fme-region.${index}`;
  const load = (afuId: string): void => tree.write(`${region}/${port}`, { afu_id: afuId });
  return {
    offers: { resource: NLB0.resource, ids: [port] },
    pci,
    load,
    plug() {
      pci.add();
      pci.bind('dfl-pci');
      for (const name of [port, manager]) tree.deviceNode(`/dev/${name}`);
      tree.write(addClassDevice(tree, managedRegion, 'fpga_region', slotRegion), {
        compat_id: NLB0.interfaceId,
      });
      load(NLB0.afuId);
      addClassDevice(tree, pci.directory, 'fpga_region', card);
    },
    unbind() {
      pci.unbind('dfl-pci');
      removeClassDevice(tree, managedRegion, 'fpga_region', slotRegion);
      removeClassDevice(tree, pci.directory, 'fpga_region', card);
      tree.remove(`/dev/${port}`, `/dev/${manager}`);
    },
    setBroken: (broken) => load(broken ? 'f'.repeat(32) : NLB0.afuId),
  };
}
