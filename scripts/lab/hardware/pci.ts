import type { Tree } from './tree.ts';

export interface Slot {
  address: string;
  numaNode: number;
  /** The root complex and the bridges above the slot. */
  upstream?: readonly string[];
}

export interface PciIdentity {
  vendor: string;
  device: string;
  class: string;
}

/** A piece of simulated hardware, with its driver. */
export interface Simulated {
  /** What it adds to the node's allocatable resources, as the vendor's own plugin would name it. */
  offers: { resource: string; ids: string[] };
  pci: PciFunction;
  /** Puts it on the bus and binds its driver. */
  plug(): void;
  unbind(): void;
  setBroken(broken: boolean): void;
}

export class PciFunction {
  readonly address: string;
  readonly directory: string;
  readonly #tree: Tree;
  readonly #numaNode: number;
  readonly #identity: PciIdentity;

  constructor(tree: Tree, { address, numaNode, upstream }: Slot, identity: PciIdentity) {
    const rootComplex = `pci${address.split(':', 2).join(':')}`;
    this.address = address;
    this.directory = ['/sys/devices', ...(upstream ?? [rootComplex]), address].join('/');
    this.#tree = tree;
    this.#numaNode = numaNode;
    this.#identity = identity;
  }

  add(): void {
    const { vendor, device, class: pciClass } = this.#identity;
    const [v, d, c] = [vendor, device, pciClass].map((id) => id.toUpperCase());
    this.#tree.write(this.directory, {
      vendor: `0x${vendor}`,
      device: `0x${device}`,
      class: `0x${pciClass}00`,
      subsystem_vendor: `0x${vendor}`,
      subsystem_device: '0x0000',
      modalias: `pci:v0000${v}d0000${d}sv0000${v}sd00000000bc${c?.slice(0, 2)}sc${c?.slice(2)}i00`,
      numa_node: this.#numaNode,
    });
    this.#tree.link(`/sys/bus/pci/devices/${this.address}`, this.directory);
  }

  remove(): void {
    this.#tree.remove(`/sys/bus/pci/devices/${this.address}`, this.directory);
  }

  bind(driver: string): void {
    const module = driver.replaceAll('-', '_');
    this.#tree.loadModule(module);
    this.#tree.link(`/sys/bus/pci/drivers/${driver}/${this.address}`, this.directory);
    this.#tree.link(`/sys/module/${module}/drivers/pci:${driver}`, `/sys/bus/pci/drivers/${driver}`);
    this.#tree.link(`${this.directory}/driver`, `/sys/bus/pci/drivers/${driver}`);
  }

  unbind(driver: string): void {
    this.#tree.remove(`${this.directory}/driver`, `/sys/bus/pci/drivers/${driver}/${this.address}`);
  }
}

/** Registers a device of a class, such as `drm`, under its parent. */
export function addClassDevice(tree: Tree, parent: string, className: string, name: string): string {
  const directory = `${parent}/${className}/${name}`;
  tree.link(`${directory}/device`, parent);
  tree.link(`/sys/class/${className}/${name}`, directory);
  return directory;
}

export function removeClassDevice(tree: Tree, parent: string, className: string, name: string): void {
  tree.remove(`/sys/class/${className}/${name}`, `${parent}/${className}/${name}`);
}

const drmNames = (index: number): string[] => [`renderD${128 + index}`, `card${index}`];

export function addDrm(tree: Tree, parent: string, index: number): void {
  for (const name of drmNames(index)) {
    tree.deviceNode(`/dev/dri/${name}`);
    addClassDevice(tree, parent, 'drm', name);
  }
}

export function removeDrm(tree: Tree, parent: string, index: number): void {
  for (const name of drmNames(index).reverse()) {
    removeClassDevice(tree, parent, 'drm', name);
    tree.remove(`/dev/dri/${name}`);
  }
}

/** A server's slots: half on each NUMA node, in pairs behind a PCIe switch. */
export function serverSlot(index: number, count: number): Slot {
  const bus = (offset: number): string =>
    `0000:${(0x10 * (1 + Math.floor(index / 2)) + offset).toString(16)}`;
  return {
    address: `${bus(3 + (index % 2))}:00.0`,
    numaNode: index < count / 2 ? 0 : 1,
    upstream: [`pci${bus(0)}`, `${bus(0)}:01.0`, `${bus(1)}:00.0`, `${bus(2)}:0${index % 2}.0`],
  };
}
