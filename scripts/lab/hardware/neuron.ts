import { PciFunction, type Simulated, type Slot } from './pci.ts';
import type { Tree } from './tree.ts';

export const INFERENTIA2 = { device: '7264', name: 'Inferentia2' };
export const TRAINIUM1 = { device: '7164', name: 'Trainium1' };

export function awsNeuron(tree: Tree, slot: Slot, index: number, model = TRAINIUM1): Simulated {
  const pci = new PciFunction(tree, slot, { vendor: '1d0f', device: model.device, class: '0880' });
  const name = `neuron${index}`;
  // The driver gives the device no parent.
  const directory = `/sys/devices/virtual/neuron_device/${name}`;
  return {
    offers: { resource: 'aws.amazon.com/neuron', ids: [String(index)] },
    pci,
    plug() {
      pci.add();
      pci.bind('neuron-driver');
      tree.deviceNode(`/dev/${name}`);
      tree.write(directory, {
        core_count: 2,
        reset: 1,
        'info/architecture/device_name': model.name,
        'stats/hardware/mem_ecc_uncorrected': 0,
      });
      tree.link(`/sys/class/neuron_device/${name}`, directory);
    },
    unbind() {
      pci.unbind('neuron-driver');
      tree.remove(`/sys/class/neuron_device/${name}`, directory, `/dev/${name}`);
    },
    setBroken: (broken) => tree.write(directory, { reset: broken ? 2 : 1 }),
  };
}
