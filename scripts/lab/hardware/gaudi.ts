import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { addClassDevice, PciFunction, removeClassDevice, type Simulated, type Slot } from './pci.ts';
import type { Tree } from './tree.ts';

// A node's /usr is the host's, so the library lies in the agent's other place for it.
export const HLML_DIRECTORY = '/etc/berth';
export const HLML_LIBRARY = `${HLML_DIRECTORY}/libhlml.so`;
export const HLML_SERIALS = `${HLML_DIRECTORY}/serials`;
const STAND_IN = fileURLToPath(new URL('hlml-stand-in.c', import.meta.url));

export async function installHlml(tree: Tree): Promise<void> {
  tree.directory(HLML_DIRECTORY);
  const output = join(tree.root, HLML_LIBRARY);
  await promisify(execFile)('cc', ['-shared', '-fPIC', '-Wall', '-Werror', STAND_IN, '-ldl', '-o', output]);
}

/** A Gaudi 2. As on a real baseboard, the modules are not in the driver's order. */
export function intelGaudi(tree: Tree, slot: Slot, index: number): Simulated {
  const pci = new PciFunction(tree, slot, { vendor: '1da3', device: '1020', class: '1200' });
  const serial = `AM2490000${index}`;
  const names = [`accel_controlD${index}`, `accel${index}`];
  return {
    offers: { resource: 'habana.ai/gaudi', ids: [serial] },
    pci,
    plug() {
      pci.add();
      pci.bind('habanalabs');
      tree.write(HLML_SERIALS, { [slot.address]: serial });
      tree.write(pci.directory, {
        device_type: 'GAUDI2',
        module_id: 7 - index,
        pci_addr: slot.address,
        status: 'Operational',
      });
      for (const name of names) {
        tree.deviceNode(`/dev/accel/${name}`);
        addClassDevice(tree, pci.directory, 'accel', name);
      }
    },
    unbind() {
      pci.unbind('habanalabs');
      for (const name of names) {
        removeClassDevice(tree, pci.directory, 'accel', name);
        tree.remove(`/dev/accel/${name}`);
      }
    },
    setBroken: (broken) => tree.write(pci.directory, { status: broken ? 'Needs reset' : 'Operational' }),
  };
}
