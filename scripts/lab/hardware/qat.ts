import { type Kernel, type PciDriver, refuse, vfioDriver } from './kernel.ts';
import { addClassDevice, PciFunction, removeClassDevice, type Slot } from './pci.ts';

const MODELS = {
  '4xxx': { pf: '4940', vf: '4941' },
  '420xx': { pf: '4946', vf: '4947' },
  c6xx: { pf: '37c8', vf: '37c9' },
};
const SERVICES = [
  'sym',
  'asym',
  'dc',
  'dcc',
  'sym;asym',
  'asym;sym',
  'asym;dc',
  'dc;asym',
  'sym;dc',
  'dc;sym',
];

export interface QatOptions {
  driver?: keyof typeof MODELS;
  totalVfs?: number;
}

export interface QatCard {
  pci: PciFunction;
  /** The addresses that its virtual functions have, once they are enabled. */
  vfs: string[];
  /** As an admin would, by hand. */
  enableVfs(driver?: string): void;
  setBroken(broken: boolean): void;
  /** Whether the kernel's own crypto is using it. */
  setBusy(busy: boolean): void;
}

/** Plugs in a QuickAssist card as it is after a boot: up, and with no virtual functions. */
export function plugQat(
  kernel: Kernel,
  slot: Slot,
  { driver = '4xxx', totalVfs = 16 }: QatOptions = {},
): QatCard {
  const { tree } = kernel;
  const pci = new PciFunction(tree, slot, { vendor: '8086', device: MODELS[driver].pf, class: '0b40' });
  const { directory } = pci;
  const debug = `/sys/kernel/debug/qat_${driver}_${slot.address}`;
  const hasServices = driver !== 'c6xx';
  const vfs = Array.from({ length: totalVfs }, (_, index) =>
    slot.address.replace(/00\.0$/, `0${(index + 1) >> 3}.${(index + 1) & 7}`),
  );
  let functions: PciFunction[] = [];
  let isBusy = false;
  const setBroken = (broken: boolean): void =>
    tree.write(debug, { 'heartbeat/status': `${broken ? -1 : 0}\n\0` });

  function stop(): void {
    for (const [index, vf] of functions.entries()) {
      tree.remove(`${directory}/virtfn${index}`);
      kernel.removeFunction(vf);
    }
    functions = [];
    tree.remove(debug);
    kernel.set(directory, { sriov_numvfs: 0 });
  }

  function start(): void {
    setBroken(false);
    if (hasServices) kernel.set(directory, { 'qat/state': 'up' });
  }

  function enableVfs(vfDriver?: string): void {
    start();
    functions = vfs.map((address, index) => {
      const vf = plugQatVf(kernel, { ...slot, address }, driver);
      tree.link(`${vf.directory}/physfn`, directory);
      // The newer models' functions have no driver in the kernel.
      if (vfDriver ?? !hasServices) kernel.bind(address, vfDriver ?? `${driver}vf`);
      tree.link(`${directory}/virtfn${index}`, vf.directory);
      return vf;
    });
    kernel.set(directory, { sriov_numvfs: totalVfs });
  }

  function addServices(): void {
    kernel.set(directory, { 'qat/cfg_services': 'sym;asym', 'qat/auto_reset': 'off' });
    kernel.writable(`${directory}/qat/auto_reset`);
    kernel.writable(`${directory}/qat/cfg_services`, (services) => {
      if (!SERVICES.includes(services) || kernel.get(`${directory}/qat/state`) === 'up') refuse('EINVAL');
      return services === 'asym;sym' ? 'sym;asym' : services;
    });
    kernel.writable(`${directory}/qat/state`, (state) => {
      if (isBusy) refuse('EBUSY');
      if (state === 'down') stop();
      else if (state === 'up') start();
      else refuse('EINVAL');
    });
  }

  kernel.set(directory, { sriov_totalvfs: totalVfs, sriov_numvfs: 0 });
  kernel.writable(`${directory}/sriov_numvfs`, (count) => {
    if (Number(count) === functions.length) return count;
    if (Number(count) > totalVfs) refuse('ERANGE');
    if (isBusy) refuse('EBUSY');
    if (functions.length > 0) refuse(count === '0' ? 'EINVAL' : 'EBUSY');
    enableVfs();
    return totalVfs;
  });
  const probe = (): void => {
    start();
    if (hasServices) addServices();
  };
  kernel.addFunction(pci, { [driver]: { probe, remove: stop } });
  kernel.bind(pci.address, driver);
  return { pci, vfs, enableVfs, setBroken, setBusy: (busy) => (isBusy = busy) };
}

/** By itself, it is what a virtual machine sees. */
export function plugQatVf(kernel: Kernel, slot: Slot, driver: keyof typeof MODELS = '4xxx'): PciFunction {
  const pci = new PciFunction(kernel.tree, slot, {
    vendor: '8086',
    device: MODELS[driver].vf,
    class: '0b40',
  });
  const [bus = 0, device = 0, fn = 0] = slot.address
    .split(/[:.]/)
    .slice(1)
    .map((part) => Number.parseInt(part, 16));
  // Its IOMMU group and its UIO device.
  const number = bus * 100 + device * 8 + fn;
  kernel.addFunction(pci, {
    [`${driver}vf`]: { probe() {}, remove() {} },
    'vfio-pci': vfioDriver(kernel, pci, number),
    igb_uio: uioDriver(kernel, pci, `uio${number}`),
  });
  return pci;
}

function uioDriver(kernel: Kernel, { directory }: PciFunction, name: string): PciDriver {
  const { tree } = kernel;
  return {
    probe() {
      kernel.set(directory, { enable: 1 });
      tree.deviceNode(`/dev/${name}`);
      addClassDevice(tree, directory, 'uio', name);
    },
    remove() {
      removeClassDevice(tree, directory, 'uio', name);
      tree.remove(`/dev/${name}`);
      kernel.set(directory, { enable: 0 });
    },
  };
}
