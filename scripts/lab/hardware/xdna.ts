import { addClassDevice, PciFunction, removeClassDevice, type Simulated, type Slot } from './pci.ts';
import type { Tree } from './tree.ts';

/** The NPU of a Ryzen AI 300, whose class is that of a signal processor. */
export function amdXdna(tree: Tree, slot: Slot, index: number): Simulated {
  const pci = new PciFunction(tree, slot, { vendor: '1022', device: '17f0', class: '1180' });
  const name = `accel${index}`;
  const setBroken = (broken: boolean): void =>
    tree.write(pci.directory, { 'power/runtime_status': broken ? 'error' : 'suspended' });
  return {
    offers: { resource: 'amd.com/npu', ids: [slot.address] },
    pci,
    plug() {
      pci.add();
      pci.bind('amdxdna');
      tree.write(pci.directory, { vbnv: 'RyzenAI-npu4' });
      setBroken(false);
      tree.deviceNode(`/dev/accel/${name}`);
      addClassDevice(tree, pci.directory, 'accel', name);
    },
    unbind() {
      pci.unbind('amdxdna');
      removeClassDevice(tree, pci.directory, 'accel', name);
      tree.remove(`/dev/accel/${name}`);
    },
    setBroken,
  };
}
