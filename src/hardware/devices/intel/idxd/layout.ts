// Holds a device against the layout that it is to have, and gives it that layout through sysfs.
import type { Host } from '../../../host.ts';
import { ensure, Refusal } from '../provisioning.ts';
import { ATTRIBUTES, type PartKind } from './attributes.ts';
import type { Part } from './config.ts';
import { BUS_DRIVERS, enabledQueues, IDXD, partNames, type Unit } from './units.ts';

/** Groups come before their engines, whose number would otherwise bound their read buffers from below. */
const ORDER: readonly PartKind[] = ['device', 'group', 'engine', 'wq'];
/** Up to this version of the hardware, the driver fixes the traffic classes unless it is told not to. */
const LAST_FIXED_VERSION = 0x200;
const TRAFFIC_CLASS_OVERRIDE = '/sys/module/idxd/parameters/tc_override';
/** The device's attribute that bounds a setting. */
const LIMITS = {
  read_buffer_limit: 'max_read_buffers',
  read_buffers_reserved: 'max_read_buffers',
  read_buffers_allowed: 'max_read_buffers',
  max_transfer_size: 'max_transfer_size',
  max_batch_size: 'max_batch_size',
};

export class Layout {
  readonly #host: Host;
  readonly #unit: Unit;
  readonly #parts: readonly Part[];
  readonly #queues: readonly Part[];

  constructor(host: Host, unit: Unit, parts: readonly Part[]) {
    this.#host = host;
    this.#unit = unit;
    this.#parts = ORDER.flatMap((kind) => parts.filter((part) => part.kind === kind));
    this.#queues = parts.filter(({ kind }) => kind === 'wq');
  }

  async isInPlace(): Promise<boolean> {
    const namesOf = (queues: readonly { name: string }[]): string =>
      queues
        .map(({ name }) => name)
        .sort()
        .join();
    if (namesOf(await enabledQueues(this.#host, this.#unit)) !== namesOf(this.#queues)) return false;
    for (const [path, value] of await this.#values())
      if ((await this.#host.attribute(path)) !== value) return false;
    for (const engine of partNames(this.#host, this.#unit, 'engine')) {
      const isNamed = this.#parts.some(({ name }) => name === engine);
      if (!isNamed && (await this.#read(`${engine}/group_id`)) !== '-1') return false;
    }
    return true;
  }

  /** Refuses what can be known to fail, so that a device that works is not disabled for it. */
  async requireFeasible(): Promise<void> {
    const { name: device, directory } = this.#unit;
    if ((await this.#read('state')) === 'halted') throw new Refusal(`${device} has halted`);
    if ((await this.#read('configurable')) === '0')
      throw new Refusal(`${device} cannot be configured from here`);
    for (const { kind, name, settings } of this.#parts) {
      const group = Number(settings.group_id) >= 0 ? [`group${this.#unit.number}.${settings.group_id}`] : [];
      const lacking = [...(kind === 'device' ? [] : [name]), ...group].find(
        (part) => !this.#host.exists(`${directory}/${part}`),
      );
      if (lacking) throw new Refusal(`${device} has no ${lacking}`);
      for (const [key, limit] of Object.entries(LIMITS))
        if (settings[key]) await this.#requireWithin(`${key} of ${name}`, Number(settings[key]), limit);
    }
    const sum = (key: string): number =>
      this.#parts.reduce((all, { settings }) => all + Number(settings[key] ?? 0), 0);
    await this.#requireWithin("the sum of the queues' sizes", sum('size'), 'max_work_queues_size');
    await this.#requireWithin(
      'the sum of read_buffers_reserved',
      sum('read_buffers_reserved'),
      'max_read_buffers',
    );

    for (const { settings } of this.#queues) {
      if (!this.#host.exists(`${BUS_DRIVERS}/${settings.driver_name}`))
        throw new Refusal(`the work queue driver ${settings.driver_name} is not loaded`);
      if (settings.type === 'user' && (await this.#read('pasid_enabled')) === '0')
        throw new Refusal('work queues of type user need the IOMMU in scalable mode (intel_iommu=on,sm_on)');
    }
    await this.#values();
    await requireNoKernelQueue(this.#host, this.#unit, this.#queues);
  }

  /** Starts afresh, whatever an earlier attempt has left. */
  async apply(): Promise<void> {
    const [host, unit] = [this.#host, this.#unit];
    await requireIdle(host, unit, this.#queues);
    // This disables the queues too.
    const isUnbound = (): boolean => host.linkName(`${unit.directory}/driver`) === undefined;
    await ensure(host, `${BUS_DRIVERS}/${IDXD}/unbind`, unit.name, isUnbound);
    await this.#release();
    for (const [path, value] of await this.#values()) await ensure(host, path, value);
    await this.#enable(unit.name, unit.directory, IDXD);
    for (const { name, settings } of this.#queues)
      await this.#enable(name, `${unit.directory}/${name}`, settings.driver_name ?? '');
  }

  /** Disabling a device clears it, but one that was disabled already may hold a part of another layout. */
  async #release(): Promise<void> {
    for (const [kind, attribute, none] of [
      ['wq', 'size', '0'],
      ['wq', 'group_id', '-1'],
      ['engine', 'group_id', '-1'],
      ['group', 'read_buffers_reserved', '0'],
    ] as const) {
      for (const name of partNames(this.#host, this.#unit, kind)) {
        const path = `${this.#unit.directory}/${name}/${attribute}`;
        if (this.#host.exists(path)) await ensure(this.#host, path, none);
      }
    }
  }

  async #enable(name: string, directory: string, driver: string): Promise<void> {
    const isEnabled = async (): Promise<boolean> =>
      (await this.#host.attribute(`${directory}/state`)) === 'enabled';
    try {
      await ensure(this.#host, `${BUS_DRIVERS}/${driver}/bind`, name, isEnabled);
    } catch (error) {
      // The error's own code is the same for nearly every cause.
      const status = await this.#host.poll(`${this.#unit.directory}/cmd_status`);
      throw Number(status)
        ? new Error(`${(error as Error).message} (cmd_status ${status})`, { cause: error })
        : error;
    }
  }

  /** What each attribute is to hold, in the order of writing. */
  async #values(): Promise<Map<string, string>> {
    const { directory, name: device } = this.#unit;
    const hasTrafficClasses =
      Number(await this.#read('version')) > LAST_FIXED_VERSION ||
      (await this.#host.attribute(TRAFFIC_CLASS_OVERRIDE)) === 'Y';
    const values = new Map<string, string>();
    for (const { kind, name, settings } of this.#parts) {
      const folder = kind === 'device' ? directory : `${directory}/${name}`;
      for (const [key, { formerly = key, optional }] of Object.entries(ATTRIBUTES[kind])) {
        const value = settings[key];
        if (value === undefined || (key.startsWith('traffic_class') && !hasTrafficClasses)) continue;
        const path = [key, formerly]
          .map((each) => `${folder}/${each}`)
          .find((each) => this.#host.exists(each));
        if (path) values.set(path, value);
        else if (!optional) throw new Refusal(`${device} or its driver does not have the setting ${key}`);
      }
    }
    return values;
  }

  async #requireWithin(what: string, value: number, limit: string): Promise<void> {
    const most = Number(await this.#read(limit));
    if (most > 0 && value > most)
      throw new Refusal(`${what} is ${value}, and ${this.#unit.name} allows ${most}`);
  }

  #read(attribute: string): Promise<string | undefined> {
    return this.#host.attribute(`${this.#unit.directory}/${attribute}`);
  }
}

/** The kernel's use of a queue, as for zswap, does not show in `clients`. Only one that is `asked` for is ours. */
export async function requireNoKernelQueue(
  host: Host,
  unit: Unit,
  asked: readonly Part[] = [],
): Promise<void> {
  for (const { name, directory, type } of await enabledQueues(host, unit)) {
    if (type === 'user' || asked.some((queue) => queue.name === name && queue.settings.type === type))
      continue;
    const driver = host.linkName(`${directory}/driver`) ?? type;
    throw new Refusal(`${unit.name} is left as it is, because the kernel's ${driver} driver uses ${name}`);
  }
}

/** For when no pod holds the device, so that any client is the host's. */
export async function requireIdle(host: Host, unit: Unit, asked: readonly Part[] = []): Promise<void> {
  await requireNoKernelQueue(host, unit, asked);
  if (Number(await host.attribute(`${unit.directory}/clients`)) > 0)
    throw new Error(`a process on the host has a work queue of ${unit.name} open`);
}
