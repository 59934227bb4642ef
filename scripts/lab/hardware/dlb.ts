import type { Kernel } from './kernel.ts';
import { addClassDevice, PciFunction, removeClassDevice, type Slot } from './pci.ts';

/** Plugs in a load balancer. Its node is `/dev/dlb<minor>`, and those of its virtual functions follow. */
export function plugDlb(kernel: Kernel, slot: Slot, minor: number, { vfs = 0 } = {}): void {
  const { tree } = kernel;
  const physical = new PciFunction(tree, slot, { vendor: '8086', device: '2710', class: '0b40' });
  tree.write(physical.directory, { sriov_totalvfs: 16, sriov_numvfs: vfs });
  plugFunction(kernel, physical, minor);
  for (let index = 1; index <= vfs; index++) {
    const address = slot.address.replace(/0$/, String(index));
    const virtual = new PciFunction(
      tree,
      { ...slot, address },
      { vendor: '8086', device: '2711', class: '0b40' },
    );
    tree.link(`${virtual.directory}/physfn`, physical.directory);
    plugFunction(kernel, virtual, minor + index);
  }
}

function plugFunction(kernel: Kernel, pci: PciFunction, minor: number): void {
  const { tree } = kernel;
  const name = `dlb${minor}`;
  const dlb2 = {
    probe(): void {
      tree.deviceNode(`/dev/${name}`);
      addClassDevice(tree, pci.directory, 'dlb2', name);
    },
    remove(): void {
      removeClassDevice(tree, pci.directory, 'dlb2', name);
      tree.remove(`/dev/${name}`);
    },
  };
  kernel.addFunction(pci, { dlb2 });
  kernel.bind(pci.address, 'dlb2');
}
