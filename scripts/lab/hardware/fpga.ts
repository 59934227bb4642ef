import { addClassDevice, PciFunction, removeClassDevice, type Simulated, type Slot } from './pci.ts';
import type { Tree } from './tree.ts';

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
