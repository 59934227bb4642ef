import type { Host } from '../../../host.ts';
import { findFunctions, lackingDriver } from '../../bus-search.ts';
import type { Device, Grant } from '../../device.ts';
import { describePci, INTEL, type PciFunction } from '../../pci.ts';
import { chooseFile, type ConfigFile } from '../provisioning.ts';
import { replicated } from '../sharing.ts';
import type { Survey, Task } from '../survey.ts';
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

/** Fills a survey with a node's DSA or IAA devices. */
export class IdxdSurveyor {
  readonly #survey: Survey;
  readonly #accelerator: Accelerator;
  readonly #driver: string;

  constructor(survey: Survey, accelerator: Accelerator) {
    this.#survey = survey;
    this.#accelerator = accelerator;
    this.#driver = survey.order.options.driver ?? IDXD;
  }

  async take(nodeName: string | undefined): Promise<Unit[]> {
    const { host, order } = this.#survey;
    const { prefix, deviceIds, kind } = this.#accelerator;
    const units = await findUnits(host, prefix);
    const asked = order.provisioning && (await this.#survey.attempt(() => this.#readOrders(units, nodeName)));

    for (const pci of await findFunctions(host, INTEL, deviceIds)) {
      const unit = units.find(({ address }) => address === pci.address);
      if (pci.driver !== this.#driver) await this.#addStray(pci, unit, kind === 'Dsa' && !!asked);
      else if (this.#driver === VFIO) await this.#addWhole(pci);
    }
    if (this.#driver === IDXD) for (const unit of units) await this.#addUnit(unit, asked?.get(unit));
    return units;
  }

  /** A device that the file does not describe is left as it is. */
  #readOrders(units: readonly Unit[], nodeName: string | undefined): Map<Unit, Layout> {
    const file = chooseFile(this.#survey.order, nodeName);
    const layouts = new Map<Unit, Layout>();
    if (this.#driver !== IDXD) return layouts;
    if (file) this.#checkNames(file, units);
    for (const unit of units) {
      const { prefix, number, name } = unit;
      const parts = file ? parseLayouts(file, prefix, number).get(name) : defaultLayout(prefix, number);
      if (parts) layouts.set(unit, new Layout(this.#survey.host, unit, parts));
    }
    return layouts;
  }

  /** It also refuses a bad file where the driver has no device yet, so that none is bound for its sake. */
  #checkNames(file: ConfigFile, units: readonly Unit[]): void {
    const described = parseLayouts(file, this.#accelerator.prefix, units[0]?.number ?? 0);
    for (const name of units.length > 0 ? described.keys() : [])
      if (!units.some((unit) => unit.name === name))
        this.#survey.refuse(`${file.name}: the node has no ${name}`);
  }

  async #addStray(pci: PciFunction, unit: Unit | undefined, mayBind: boolean): Promise<void> {
    const [{ host, unserved }, driver, place] = [this.#survey, this.#driver, pci.address ?? ''];
    const binding = async (): Promise<Task[]> => {
      await requireBindable(host, pci, driver);
      if (unit) await requireNoKernelQueue(host, unit);
      const perform = async (): Promise<void> => {
        if (unit) await requireIdle(host, unit);
        await rebind(host, pci, driver);
      };
      const ids = unit ? idsOf(host, unit) : [place];
      return [{ purpose: `bind ${place} to ${driver}`, place, ids, perform }];
    };
    const isFreeToTake = [undefined, IDXD, VFIO].includes(pci.driver);
    const isPlanned = mayBind && isFreeToTake && (await this.#survey.plan(binding));
    if (!isPlanned) unserved.push(...lackingDriver([pci], driver));
  }

  async #addWhole(pci: PciFunction): Promise<void> {
    const { host, domain, devices } = this.#survey;
    const [access, id] = [await vfioAccess(host, pci, 'VFIO_BDF'), pci.address];
    if (!access || !id) return this.#survey.leaveOut(pci, `${VFIO} has made no device for it`);
    devices.push({ ...describePci(pci), ...access, resource: `${domain}/vfio`, id, place: id, pci });
  }

  async #addUnit(unit: Unit, layout: Layout | undefined): Promise<void> {
    const { host, devices } = this.#survey;
    const tasks = layout && (await this.#survey.plan(async () => [await layoutTask(host, unit, layout)]));
    const queues = await enabledQueues(host, unit);
    for (const queue of queues) devices.push(await this.#deviceOf(unit, queue));
    if (queues.length === 0 && !tasks?.length)
      this.#survey.leaveOut(unit.pci, `${unit.name} has no enabled work queue`);
  }

  async #deviceOf(unit: Unit, queue: Queue): Promise<Device> {
    const { host, domain, order } = this.#survey;
    const { name, type, mode } = queue;
    const grant = type === 'user' ? await queueGrant(host, unit, queue) : { nodes: [] };
    return {
      ...describePci(unit.pci),
      resource: `${domain}/wq-${type}-${mode}`,
      ...replicated(`wq-${type}-${mode}-${name}`, mode === 'shared' ? order.options.sharedDevNum : 1),
      place: `${unit.address}/${name}`,
      aliases: stemsOf(name),
      grant,
      requiredPaths: grant.nodes.slice(0, 1),
      pci: unit.pci,
    };
  }
}

async function layoutTask(host: Host, unit: Unit, layout: Layout): Promise<Task | undefined> {
  if (await layout.isInPlace()) return undefined;
  await layout.requireFeasible();
  return {
    purpose: `set up the work queues of ${unit.name}`,
    place: unit.address,
    ids: idsOf(host, unit),
    perform: () => layout.apply(),
  };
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
