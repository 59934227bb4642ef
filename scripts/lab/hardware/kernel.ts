// The writable side of a simulated sysfs. Berth appends its value to an attribute's file, and the driver that is
// simulated here acts on it a moment later. Until then the file reads as neither the old value nor the new.
import { appendFileSync, type FSWatcher, readFileSync, realpathSync, watch } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { PciFunction } from './pci.ts';
import type { Tree } from './tree.ts';

/** Acts on a value, or calls `refuse`. */
type Store = (value: string) => void;

export interface PciDriver {
  /** May `refuse`. */
  probe(): void;
  remove(): void;
}

export function refuse(code: string): never {
  throw Object.assign(new Error(code), { code });
}

const PCI_DRIVERS = '/sys/bus/pci/drivers';

export class Kernel {
  readonly tree: Tree;
  /** Each write so far as `path=value`, refused ones included. */
  readonly writes: string[] = [];
  readonly #watches: boolean;
  readonly #stores = new Map<string, Store>();
  readonly #values = new Map<string, string>();
  /** How many lines of each write-only file have been acted on. */
  readonly #linesRead = new Map<string, number>();
  readonly #watchers = new Map<string, FSWatcher>();
  readonly #functions = new Map<
    string,
    { pci: PciFunction; drivers: Record<string, PciDriver>; bound?: string }
  >();

  /** Unless it `watches` its files, writes reach it only through `store`. */
  constructor(tree: Tree, { watches = true } = {}) {
    this.tree = tree;
    this.#watches = watches;
  }

  /** A write as the real kernel takes it: at once, and with an error if it is refused. */
  store(path: string, value: string): void {
    const real = realpathSync(join(this.tree.root, path)).slice(realpathSync(this.tree.root).length);
    this.writes.push(`${real}=${value}`);
    (this.#stores.get(real) ?? refuse('EACCES'))(value);
  }

  get(path: string): string {
    return this.#values.get(path) ?? '';
  }

  set(directory: string, values: Record<string, string | number>): void {
    for (const [name, value] of Object.entries(values)) {
      const path = `${directory}/${name}`;
      if (this.#values.get(path) === String(value)) continue;
      this.#values.set(path, String(value));
      this.tree.write(directory, { [name]: value });
    }
  }

  /** The attribute, which has been `set`, takes a value unless `check` refuses it. `check` may return another. */
  writable(path: string, check: (value: string) => string | number | void = () => {}): void {
    this.#listen(path, (value) => this.set(dirname(path), { [basename(path)]: check(value) ?? value }));
  }

  /** A write-only file, such as a driver's `bind`. */
  command(path: string, store: Store): void {
    this.tree.directory(dirname(path));
    appendFileSync(join(this.tree.root, path), '');
    this.#linesRead.set(path, this.#lines(path).length);
    this.#listen(path, store);
  }

  remove(directory: string): void {
    const isWithin = (path: string): boolean => `${path}/`.startsWith(`${directory}/`);
    for (const [path, watcher] of this.#watchers) if (isWithin(path)) watcher.close();
    for (const map of [this.#watchers, this.#stores, this.#values])
      for (const path of map.keys()) if (isWithin(path)) map.delete(path);
    this.tree.remove(directory);
  }

  loadPciDriver(driver: string): void {
    if (this.#stores.has(`${PCI_DRIVERS}/${driver}/bind`)) return;
    this.command(`${PCI_DRIVERS}/${driver}/bind`, (address) => {
      const entry = this.#functions.get(address) ?? refuse('ENODEV');
      const override = this.get(`${entry.pci.directory}/driver_override`);
      const [native] = Object.keys(entry.drivers);
      if (driver !== (override === '(null)' ? native : override)) refuse('ENODEV');
      if (entry.bound) refuse('EBUSY');
      this.bind(address, driver);
    });
    this.command(`${PCI_DRIVERS}/${driver}/unbind`, (address) => {
      if (this.#functions.get(address)?.bound !== driver) refuse('ENODEV');
      this.unbind(address);
    });
  }

  /** Only the first of its `drivers` takes it without a `driver_override`. */
  addFunction(pci: PciFunction, drivers: Record<string, PciDriver>): void {
    this.set(pci.directory, { driver_override: '(null)', enable: 0 });
    this.writable(`${pci.directory}/driver_override`);
    this.#functions.set(pci.address, { pci, drivers });
    pci.add();
  }

  removeFunction(pci: PciFunction): void {
    this.unbind(pci.address);
    this.#functions.delete(pci.address);
    pci.remove();
    this.remove(pci.directory);
  }

  bind(address: string, driver: string): void {
    const entry = this.#functions.get(address) ?? refuse('ENODEV');
    this.loadPciDriver(driver);
    entry.drivers[driver]?.probe();
    entry.pci.bind(driver);
    entry.bound = driver;
  }

  unbind(address: string): void {
    const entry = this.#functions.get(address);
    if (!entry?.bound) return;
    entry.drivers[entry.bound]?.remove();
    entry.pci.unbind(entry.bound);
    entry.bound = undefined;
  }

  /** Takes all of its hardware out. */
  close(): void {
    for (const { pci } of this.#functions.values()) this.removeFunction(pci);
    for (const watcher of this.#watchers.values()) watcher.close();
  }

  #listen(path: string, store: Store): void {
    this.#stores.set(path, store);
    const directory = dirname(path);
    if (!this.#watches || this.#watchers.has(directory)) return;
    const onChange = (_: string, name: string | null): void => this.#react(`${directory}/${name}`);
    this.#watchers.set(directory, watch(join(this.tree.root, directory), { persistent: false }, onChange));
  }

  #react(path: string): void {
    if (!this.#stores.has(path)) return;
    const lines = this.#lines(path);
    const written = lines.slice(this.#linesRead.get(path) ?? 1);
    if (this.#linesRead.has(path)) this.#linesRead.set(path, lines.length);
    for (const value of written) {
      const before = this.#values.get(path);
      try {
        this.store(path, value);
      } catch (error) {
        // The writer has gone on, and learns of a refusal by its lack of effect.
        if ((error as NodeJS.ErrnoException).code !== (error as Error).message) throw error;
      }
      if (before !== undefined && before === this.#values.get(path))
        this.tree.write(dirname(path), { [basename(path)]: before });
    }
  }

  #lines(path: string): string[] {
    return readFileSync(join(this.tree.root, path), 'utf8').split('\n').slice(0, -1);
  }
}

/** Gives the function an IOMMU group of its own. */
export function vfioDriver(kernel: Kernel, pci: PciFunction, group: number): PciDriver {
  const { tree } = kernel;
  tree.link(`${pci.directory}/iommu_group`, `/sys/kernel/iommu_groups/${group}`);
  return {
    probe() {
      kernel.set(pci.directory, { enable: 0 });
      for (const name of ['vfio', group]) tree.deviceNode(`/dev/vfio/${name}`);
    },
    remove: () => tree.remove(`/dev/vfio/${group}`),
  };
}
