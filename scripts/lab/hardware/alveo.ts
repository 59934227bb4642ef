import { addDrm, PciFunction, removeDrm, type Simulated, type Slot } from './pci.ts';
import type { Tree } from './tree.ts';

export const U55C = {
  shell: 'xilinx_u55c_gen3x16_xdma_base_3',
  resource: 'amd.com/xilinx_u55c_gen3x16_xdma_base_3-0',
};

export type Alveo = Simulated & { management: PciFunction };

/** A U55C: its management function is at the slot's address, and its user function is the next. */
export function amdAlveo(tree: Tree, slot: Slot, drmIndex: number): Alveo {
  const address = slot.address.replace(/0$/, '1');
  const management = new PciFunction(tree, slot, { vendor: '10ee', device: '505c', class: '1200' });
  const pci = new PciFunction(tree, { ...slot, address }, { vendor: '10ee', device: '505d', class: '1200' });
  const instance = Number.parseInt(slot.address.slice(5, 7), 16) * 256;
  return {
    offers: { resource: U55C.resource, ids: [address] },
    pci,
    management,
    plug() {
      management.add();
      tree.write(management.directory, { mgmt_pf: '', instance });
      tree.deviceNode(`/dev/xclmgmt${instance}`);
      management.bind('xclmgmt');
      pci.add();
      tree.write(pci.directory, { user_pf: '', dev_offline: 0, ready: '0x1' });
      tree.write(`${pci.directory}/rom.u.0`, { VBNV: U55C.shell, timestamp: 0 });
      addDrm(tree, pci.directory, drmIndex);
      pci.bind('xocl');
    },
    unbind() {
      pci.unbind('xocl');
      removeDrm(tree, pci.directory, drmIndex);
      management.unbind('xclmgmt');
      tree.remove(`${pci.directory}/rom.u.0`, `/dev/xclmgmt${instance}`);
    },
    setBroken: (broken) => tree.write(pci.directory, { dev_offline: broken ? 1 : 0 }),
  };
}
