import type { IntelOrder } from '../../../../api/berth/device-orders.ts';
import type { Host } from '../../../host.ts';
import { findFunctions, lackingDriver } from '../../bus-search.ts';
import type { Chore, Device, Discovery, Grant, UnservedHardware } from '../../device.ts';
import { sourceOf } from '../../orders.ts';
import { describePci, INTEL, type PciFunction } from '../../pci.ts';
import { chooseFile, type ConfigFile, Refusals } from '../provisioning.ts';
import { replicated } from '../sharing.ts';
import { rebind, requireBindable, VFIO, vfioAccess } from '../vfio.ts';
import { defaultLayout, parseLayouts } from './config.ts';
import { Layout, requireIdle, requireNoKernelQueue } from './layout.ts';
import { enabledQueues, findUnits, idsOf, IDXD, type Queue, stemsOf, type Unit } from './units.ts';

export interface Accelerator {
  kind: 'Dsa' | 'Iaa';
  /** What the driver calls it. */
  prefix: string;
  deviceIds: readonly string[];
}

/** One look at a node's DSA or IAA devices, under the object that governs them. */
export class IdxdSurvey {
  readonly #host: Host;
  readonly #accelerator: Accelerator;
  readonly #order: IntelOrder;
  readonly #domain: string;
  readonly #driver: string;
  readonly #devices: Device[] = [];
  readonly #unserved: UnservedHardware[] = [];
  readonly #chores: Chore[] = [];
  readonly #refusals = new Refusals();

  constructor(host: Host, accelerator: Accelerator, order: IntelOrder) {
    this.#host = host;
    this.#accelerator = accelerator;
    this.#order = order;
    this.#domain = `${accelerator.kind.toLowerCase()}.intel.com`;
    this.#driver = order.options.driver ?? IDXD;
  }

  async take(nodeName: string | undefined): Promise<Discovery & { units: readonly Unit[] }> {
    const { prefix, deviceIds, kind } = this.#accelerator;
    const units = await findUnits(this.#host, prefix);
    const asked =
      this.#order.provisioning && (await this.#refusals.attempt(() => this.#readOrders(units, nodeName)));

    for (const pci of await findFunctions(this.#host, INTEL, deviceIds)) {
      const unit = units.find(({ address }) => address === pci.address);
      if (pci.driver !== this.#driver) await this.#addStray(pci, unit, kind === 'Dsa' && !!asked);
      else if (this.#driver === VFIO) await this.#addWhole(pci);
    }
    if (this.#driver === IDXD) for (const unit of units) await this.#addUnit(unit, asked?.get(unit));
    return {
      units,
      devices: this.#devices,
      unserved: this.#unserved,
      chores: this.#chores,
      refusals: this.#refusals.of(this.#order),
    };
  }

  /** A device that the file does not describe is left as it is. */
  #readOrders(units: readonly Unit[], nodeName: string | undefined): Map<Unit, Layout> {
    const file = chooseFile(this.#order, nodeName);
    const layouts = new Map<Unit, Layout>();
    if (this.#driver !== IDXD) return layouts;
    if (file) this.#checkNames(file, units);
    for (const unit of units) {
      const { prefix, number, name } = unit;
      const parts = file ? parseLayouts(file, prefix, number).get(name) : defaultLayout(prefix, number);
      if (parts) layouts.set(unit, new Layout(this.#host, unit, parts));
    }
    return layouts;
  }

  /** It also refuses a bad file where the driver has no device yet, so that none is bound for its sake. */
  #checkNames(file: ConfigFile, units: readonly Unit[]): void {
    const described = parseLayouts(file, this.#accelerator.prefix, units[0]?.number ?? 0);
    for (const name of units.length > 0 ? described.keys() : [])
      if (!units.some((unit) => unit.name === name))
        this.#refusals.add(`${file.name}: the node has no ${name}`);
  }

  async #addStray(pci: PciFunction, unit: Unit | undefined, mayBind: boolean): Promise<void> {
    const [host, driver, place] = [this.#host, this.#driver, pci.address ?? ''];
    const bind = async (): Promise<Chore> => {
      await requireBindable(host, pci, driver);
      if (unit) await requireNoKernelQueue(host, unit);
      const perform = async (): Promise<void> => {
        if (unit) await requireIdle(host, unit);
        await rebind(host, pci, driver);
      };
      const ids = unit ? idsOf(host, unit) : [place];
      return {
        source: sourceOf(this.#order),
        purpose: `bind ${place} to ${driver}`,
        place,
        domain: this.#domain,
        ids,
        perform,
      };
    };
    const isFreeToTake = [undefined, IDXD, VFIO].includes(pci.driver);
    const chore = mayBind && isFreeToTake && (await this.#refusals.attempt(bind));
    if (chore) this.#chores.push(chore);
    else this.#unserved.push(...lackingDriver([pci], driver));
  }

  async #addWhole(pci: PciFunction): Promise<void> {
    const [access, id] = [await vfioAccess(this.#host, pci, 'VFIO_BDF'), pci.address];
    if (access && id)
      this.#devices.push({
        ...describePci(pci),
        ...access,
        resource: `${this.#domain}/vfio`,
        id,
        place: id,
        pci,
      });
    else this.#unserved.push({ ...describePci(pci), reason: `${VFIO} has made no device for it` });
  }

  async #addUnit(unit: Unit, layout: Layout | undefined): Promise<void> {
    const chore = layout && (await this.#refusals.attempt(() => this.#choreFor(unit, layout)));
    if (chore) this.#chores.push(chore);
    const queues = await enabledQueues(this.#host, unit);
    for (const queue of queues) this.#devices.push(await this.#deviceOf(unit, queue));
    if (queues.length === 0 && !chore)
      this.#unserved.push({ ...describePci(unit.pci), reason: `${unit.name} has no enabled work queue` });
  }

  async #choreFor(unit: Unit, layout: Layout): Promise<Chore | undefined> {
    if (await layout.isInPlace()) return undefined;
    await layout.requireFeasible();
    return {
      source: sourceOf(this.#order),
      purpose: `set up the work queues of ${unit.name}`,
      place: unit.address,
      domain: this.#domain,
      ids: idsOf(this.#host, unit),
      perform: () => layout.apply(),
    };
  }

  async #deviceOf(unit: Unit, queue: Queue): Promise<Device> {
    const { name, type, mode } = queue;
    const grant = type === 'user' ? await queueGrant(this.#host, unit, queue) : { nodes: [] };
    return {
      ...describePci(unit.pci),
      resource: `${this.#domain}/wq-${type}-${mode}`,
      ...replicated(`wq-${type}-${mode}-${name}`, mode === 'shared' ? this.#order.options.sharedDevNum : 1),
      place: `${unit.address}/${name}`,
      aliases: stemsOf(name),
      grant,
      requiredPaths: grant.nodes.slice(0, 1),
      pci: unit.pci,
    };
  }
}

/** libaccel-config opens a queue by its numbers, through a link that udev makes on the host. */
async function queueGrant(host: Host, unit: Unit, queue: Queue): Promise<Grant> {
  const node = `/dev/${unit.prefix}/${queue.name}`;
  const major = await host.attribute(`${unit.directory}/cdev_major`);
  const minor = await host.attribute(`${queue.directory}/cdev_minor`);
  if (!major || !minor) return { nodes: [node] };
  const link = `/dev/char/${major}:${minor}`;
  return { nodes: [node, link], nodeTargets: { [link]: node } };
}
