// Intel's dlb2 driver, which is not in Linux.
import { type Kernel, refuse } from './kernel.ts';
import { addClassDevice, PciFunction, removeClassDevice, type Slot } from './pci.ts';

const SHARES =
  `atomic_inflights dir_credits dir_ports hist_list_entries ldb_credits ldb_ports ldb_queues sched_domains
  sn0_slots sn1_slots`.split(/\s+/);

/** Plugs in a load balancer. Its node is `/dev/dlb<minor>`, and those of its virtual functions follow. */
export function plugDlb(kernel: Kernel, slot: Slot, minor: number, { vfs = 0 } = {}): PciFunction {
  const { tree } = kernel;
  const physical = new PciFunction(tree, slot, { vendor: '8086', device: '2710', class: '0b40' });
  const { directory } = physical;

  /** It starts with no share of the hardware, and its shares are locked while it has a driver. */
  function addVirtualFunction(index: number): void {
    const address = slot.address.replace(/0$/, String(index + 1));
    const virtual = new PciFunction(
      tree,
      { ...slot, address },
      { vendor: '8086', device: '2711', class: '0b40' },
    );
    const folder = `${directory}/vf${index}_resources`;
    for (const share of SHARES) {
      kernel.set(folder, { [`num_${share}`]: 0 });
      kernel.writable(`${folder}/num_${share}`, (count) =>
        tree.exists(`${virtual.directory}/driver`) ? refuse('EPERM') : count,
      );
    }
    tree.link(`${virtual.directory}/physfn`, directory);
    tree.link(`${directory}/virtfn${index}`, virtual.directory);
    plugFunction(kernel, virtual, minor + index + 1);
  }

  function divide(count: number): void {
    for (let index = 0; index < count; index++) addVirtualFunction(index);
  }

  kernel.set(directory, { sriov_totalvfs: 16, sriov_numvfs: vfs });
  kernel.writable(`${directory}/sriov_numvfs`, (count) =>
    kernel.get(`${directory}/sriov_numvfs`) === '0' ? divide(Number(count)) : refuse('EBUSY'),
  );
  plugFunction(kernel, physical, minor);
  divide(vfs);
  return physical;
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
