// The idxd driver, with the checks of Linux's drivers/dma/idxd.
import { type Kernel, refuse, vfioDriver } from './kernel.ts';
import { PciFunction, type Slot } from './pci.ts';

const BUS = '/sys/bus/dsa';
const QUEUE_DRIVERS = ['user', 'dmaengine', 'crypto'];
const KINDS = { dsa: { device: '0b25', major: 238 }, iax: { device: '0cfe', major: 237 } };
const TOTAL_SIZE = 128;
const READ_BUFFERS = 96;
const NO_SVA = '0x80110000';
const BLANK_QUEUE = {
  mode: 'shared',
  threshold: 0,
  priority: 0,
  block_on_fault: 0,
  ats_disable: 0,
  max_transfer_size: 2 ** 21,
  type: 'none',
  name: '',
};

type Settings = Record<string, string | number>;

/** A DSA or IAA device, plugged in as it is after a boot: disabled. */
export class IdxdDevice {
  readonly pci: PciFunction;
  readonly name: string;
  readonly directory: string;
  readonly #kernel: Kernel;
  readonly #prefix: keyof typeof KINDS;
  readonly #number: number;
  readonly #queues: string[];
  readonly #groups: string[];
  readonly #engines: string[];
  /** The driver of each part that is bound to one. */
  readonly #bound = new Map<string, string>();

  constructor(
    kernel: Kernel,
    slot: Slot,
    prefix: keyof typeof KINDS,
    number: number,
    { queues = 8, groups = 4 } = {},
  ) {
    const names = (kind: string, length: number): string[] =>
      Array.from({ length }, (_, index) => `${kind}${number}.${index}`);
    this.pci = new PciFunction(kernel.tree, slot, {
      vendor: '8086',
      device: KINDS[prefix].device,
      class: '0880',
    });
    this.name = `${prefix}${number}`;
    this.directory = `${this.pci.directory}/${this.name}`;
    this.#kernel = kernel;
    this.#prefix = prefix;
    this.#number = number;
    this.#queues = names('wq', queues);
    this.#groups = names('group', groups);
    this.#engines = names('engine', groups);

    IdxdDevice.#busOf(kernel).push(this);
    kernel.addFunction(this.pci, {
      idxd: { probe: () => this.#probe(), remove: () => this.#remove() },
      'vfio-pci': vfioDriver(kernel, this.pci, 900 + number),
    });
    kernel.bind(this.pci.address, 'idxd');
  }

  static readonly #buses = new WeakMap<Kernel, IdxdDevice[]>();

  static #busOf(kernel: Kernel): IdxdDevice[] {
    const known = IdxdDevice.#buses.get(kernel);
    if (known) return known;
    const devices: IdxdDevice[] = [];
    const ownerOf = (part: string): IdxdDevice =>
      devices.find((device) => part === device.name || device.#queues.includes(part)) ?? refuse('ENODEV');
    for (const driver of ['idxd', ...QUEUE_DRIVERS]) {
      kernel.command(`${BUS}/drivers/${driver}/bind`, (part) => ownerOf(part).#bind(part, driver));
      kernel.command(`${BUS}/drivers/${driver}/unbind`, (part) => ownerOf(part).#unbind(part, driver));
    }
    IdxdDevice.#buses.set(kernel, devices);
    return devices;
  }

  /** As an admin would with accel-config: the first queues, all in one group. */
  enableQueues(...queues: Settings[]): void {
    const write = (path: string, value: string | number): void => this.#kernel.store(path, String(value));
    const drivers = queues.map((own, index) => {
      const usual = {
        group_id: 0,
        size: 16,
        mode: 'dedicated',
        type: 'user',
        name: 'app',
        driver_name: 'user',
      };
      const settings = { ...usual, ...own };
      for (const [key, value] of Object.entries(settings))
        write(`${this.directory}/${this.#queues[index]}/${key}`, value);
      return settings.driver_name;
    });
    write(`${this.directory}/${this.#engines[0]}/group_id`, 0);
    write(`${BUS}/drivers/idxd/bind`, this.name);
    for (const [index, driver] of drivers.entries())
      write(`${BUS}/drivers/${driver}/bind`, this.#queues[index] ?? '');
  }

  /** For what only the device decides, such as `clients` or a `state` of `halted`. */
  show(settings: Settings): void {
    this.#set(this.name, settings);
  }

  /** An attribute of the device, or of the part that is named. */
  read(attribute: string, part = this.name): string {
    return this.#kernel.get(`${this.#folderOf(part)}/${attribute}`);
  }

  get enabledQueues(): string[] {
    return this.#queues.filter((queue) => this.#bound.has(queue));
  }

  #folderOf(part: string): string {
    return part === this.name ? this.directory : `${this.directory}/${part}`;
  }

  #set(part: string, settings: Settings): void {
    this.#kernel.set(this.#folderOf(part), settings);
  }

  #probe(): void {
    const isDsa = this.#prefix === 'dsa';
    this.#set(this.name, {
      version: '0x100',
      configurable: 1,
      pasid_enabled: 1,
      clients: 0,
      cmd_status: 0,
      cdev_major: KINDS[this.#prefix].major,
      max_work_queues_size: TOTAL_SIZE,
      max_transfer_size: 2 ** 31,
      ...(isDsa && { max_batch_size: 1024, max_read_buffers: READ_BUFFERS, read_buffer_limit: 0 }),
    });
    for (const queue of this.#queues) this.#set(queue, { driver_name: '' });
    this.#clear();

    if (isDsa) this.#whileDisabled(this.name, 'read_buffer_limit', (limit) => within(limit, 0, READ_BUFFERS));
    for (const group of isDsa ? this.#groups : []) this.#addBuffers(group);
    for (const engine of this.#engines)
      this.#kernel.writable(`${this.#folderOf(engine)}/group_id`, (id) =>
        within(id, -1, this.#groups.length - 1),
      );
    for (const queue of this.#queues) this.#addQueue(queue);
    this.#kernel.tree.link(`${BUS}/devices/${this.name}`, this.directory);
  }

  #remove(): void {
    if (this.#bound.has(this.name)) this.#unbind(this.name, 'idxd');
    this.#kernel.tree.remove(`${BUS}/devices/${this.name}`);
    this.#kernel.remove(this.directory);
  }

  #clear(): void {
    const isDsa = this.#prefix === 'dsa';
    const buffers = {
      read_buffers_reserved: 0,
      use_read_buffer_limit: 0,
      read_buffers_allowed: READ_BUFFERS,
    };
    for (const queue of this.#queues)
      this.#set(queue, {
        ...BLANK_QUEUE,
        ...(isDsa && { max_batch_size: 32 }),
        size: 0,
        group_id: -1,
        state: 'disabled',
      });
    for (const group of this.#groups)
      this.#set(group, { ...(isDsa && buffers), traffic_class_a: 1, traffic_class_b: 1 });
    for (const engine of this.#engines) this.#set(engine, { group_id: -1 });
    this.#set(this.name, { state: 'disabled' });
  }

  #whileDisabled(
    part: string,
    attribute: string,
    check: (value: string) => number | void,
    gate = this.name,
  ): void {
    this.#kernel.writable(`${this.#folderOf(part)}/${attribute}`, (value) =>
      this.read('state', gate) === 'enabled' || this.read('configurable') === '0'
        ? refuse('EPERM')
        : check(value),
    );
  }

  #othersSum(parts: string[], part: string, attribute: string): number {
    return parts.reduce((sum, other) => sum + (other === part ? 0 : Number(this.read(attribute, other))), 0);
  }

  #addBuffers(group: string): void {
    const left = (): number => READ_BUFFERS - this.#othersSum(this.#groups, group, 'read_buffers_reserved');
    const engines = (): number =>
      this.#engines.filter((each) => group.endsWith(`.${this.read('group_id', each)}`)).length;
    this.#whileDisabled(group, 'read_buffers_reserved', (count) => within(count, 0, left()));
    this.#whileDisabled(group, 'read_buffers_allowed', (count) => within(count, 4 * engines(), left()));
    this.#whileDisabled(group, 'use_read_buffer_limit', (flag) =>
      this.read('read_buffer_limit') === '0' ? refuse('EPERM') : within(flag, 0, 1),
    );
  }

  #addQueue(queue: string): void {
    const powerOfTwo = (value: string, limit: string): number =>
      2 ** Math.ceil(Math.log2(within(value, 1, Number(this.read(limit)))));
    const checks: Record<string, (value: string) => number | void> = {
      group_id: (id) => within(id, -1, this.#groups.length - 1),
      priority: (priority) => within(priority, 0, 15),
      block_on_fault: (flag) => within(flag, 0, 1),
      ats_disable: (flag) => within(flag, 0, 1),
      max_transfer_size: (size) => powerOfTwo(size, 'max_transfer_size'),
      max_batch_size: (size) => powerOfTwo(size, 'max_batch_size'),
      threshold: (threshold) =>
        this.read('mode', queue) === 'dedicated'
          ? refuse('EINVAL')
          : within(threshold, 1, Number(this.read('size', queue))),
      mode: (mode) => {
        if (mode === 'dedicated') this.#set(queue, { threshold: 0 });
        else if (mode !== 'shared') refuse('EINVAL');
      },
      type: (type) => {
        if (!['none', 'user', 'kernel'].includes(type)) refuse('EINVAL');
        if (type !== this.read('type', queue)) this.#set(queue, { name: '' });
      },
      name() {},
      driver_name() {},
    };
    for (const [attribute, check] of Object.entries(checks))
      this.#whileDisabled(queue, attribute, check, queue);
    this.#whileDisabled(queue, 'size', (size) =>
      within(size, 0, TOTAL_SIZE - this.#othersSum(this.#queues, queue, 'size')),
    );
  }

  #bind(part: string, driver: string): void {
    if ((part === this.name) !== (driver === 'idxd')) refuse('ENODEV');
    if (this.#bound.has(part)) refuse('EBUSY');
    if (part === this.name) this.#checkDevice();
    else this.#startQueue(part, driver);
    this.#bound.set(part, driver);
    this.#kernel.tree.link(`${this.#folderOf(part)}/driver`, `${BUS}/drivers/${driver}`);
    this.#set(part, { state: 'enabled' });
    this.#kernel.tree.link(`${BUS}/drivers/${driver}/${part}`, this.#folderOf(part));
  }

  #checkDevice(): void {
    const isGrouped = (part: string): boolean => this.read('group_id', part) !== '-1';
    const hasQueue = this.#queues.some((queue) => isGrouped(queue) && this.read('size', queue) !== '0');
    if (this.read('state') !== 'disabled' || !hasQueue || !this.#engines.some(isGrouped)) refuse('ENXIO');
  }

  #startQueue(queue: string, driver: string): void {
    const read = (attribute: string): string => this.read(attribute, queue);
    if (driver === 'user' && this.read('pasid_enabled') === '0') {
      this.show({ cmd_status: NO_SVA });
      refuse('EOPNOTSUPP');
    }
    if (read('driver_name') !== driver) refuse('ENODEV');
    const lacksThreshold = read('mode') === 'shared' && read('threshold') === '0';
    if (this.read('state') !== 'enabled' || read('group_id') === '-1' || !read('name') || lacksThreshold)
      refuse('ENXIO');
    this.#set(queue, { type: driver === 'user' ? 'user' : 'kernel' });
    if (driver !== 'user') return;
    this.#set(queue, { cdev_minor: this.#number * 8 + this.#queues.indexOf(queue) });
    this.#kernel.tree.deviceNode(`/dev/${this.#prefix}/${queue}`);
  }

  #unbind(part: string, driver: string): void {
    if (this.#bound.get(part) !== driver) refuse('ENODEV');
    if (part === this.name) {
      for (const queue of this.enabledQueues) this.#unbind(queue, this.#bound.get(queue) ?? '');
      this.#clear();
    } else {
      this.#set(part, { state: 'disabled', ...BLANK_QUEUE });
      this.#kernel.tree.remove(`/dev/${this.#prefix}/${part}`);
    }
    this.#bound.delete(part);
    this.#kernel.tree.remove(`${BUS}/drivers/${driver}/${part}`, `${this.#folderOf(part)}/driver`);
  }
}

function within(text: string, least: number, most: number): number {
  const value = Number(text);
  return Number.isInteger(value) && value >= least && value <= most ? value : refuse('EINVAL');
}
