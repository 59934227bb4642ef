import type { IntelOrder } from '../../../../api/berth/device-orders.ts';
import type { Host } from '../../../host.ts';
import { findFunctions, lackingDriver } from '../../bus-search.ts';
import type { Chore, Device, Discovery, UnservedHardware } from '../../device.ts';
import { sourceOf } from '../../orders.ts';
import { describePci, INTEL, type PciFunction } from '../../pci.ts';
import { chooseFile, Refusals } from '../provisioning.ts';
import { type Access, rebind, requireBindable, VFIO, vfioAccess } from '../vfio.ts';
import {
  type Card,
  findCards,
  type Model,
  MODELS,
  pfDriverOf,
  readVirtualFunctions,
  resourceOf,
  DOMAIN,
} from './cards.ts';
import { autoResetTask, isFreeToTake, setUpTask, type Task } from './chores.ts';
import { parseQatConfig, type QatConfig } from './config.ts';

// The operator's defaults, which are not those of the plugin by itself.
const DEFAULT_VF_DRIVERS = ['c6xxvf', '4xxxvf'];
const DEFAULT_MAX_DEVICES = 32;
const VARIABLE = 'QAT';

/** One look at a node's QuickAssist hardware, under the object that governs it. */
export class QatSurvey {
  readonly #host: Host;
  readonly #order: IntelOrder;
  readonly #models: readonly Model[];
  readonly #dpdkDriver: string;
  readonly #devices: Device[] = [];
  readonly #unserved: UnservedHardware[] = [];
  readonly #chores: Chore[] = [];
  readonly #refusals = new Refusals();
  /** How many more virtual functions `maxNumDevices` allows. */
  #room: number;

  constructor(host: Host, order: IntelOrder) {
    const { kernelVfDrivers, dpdkDriver, maxNumDevices } = order.options;
    const names = new Set(kernelVfDrivers?.length ? kernelVfDrivers : DEFAULT_VF_DRIVERS);
    this.#host = host;
    this.#order = order;
    this.#models = [...names].flatMap((name) => MODELS.filter(({ vfDriver }) => vfDriver === name));
    this.#dpdkDriver = dpdkDriver ?? VFIO;
    this.#room = maxNumDevices || DEFAULT_MAX_DEVICES;
  }

  async take(nodeName: string | undefined): Promise<Discovery & { cards: readonly Card[] }> {
    const config = await this.#refusals.attempt(() => {
      const file = chooseFile(this.#order, nodeName);
      return file ? parseQatConfig(file) : {};
    });
    const cards = await findCards(this.#host, this.#models);
    for (const card of cards) await this.#addCard(card, config);
    if (cards.length === 0) await this.#searchBus(config !== undefined);
    return {
      cards,
      devices: this.#devices,
      unserved: this.#unserved,
      chores: this.#chores,
      refusals: this.#refusals.of(this.#order),
    };
  }

  /** With no `config`, because it was refused, the card is served as it is. */
  async #addCard(card: Card, config: QatConfig | undefined): Promise<void> {
    const tasks = config && (await this.#refusals.attempt(() => this.#tasksFor(card, config)));
    for (const task of tasks ?? [])
      this.#chores.push({ ...task, domain: DOMAIN, source: sourceOf(this.#order) });
    const awaitsSetUp = tasks?.some(({ place }) => place === card.address);

    const functions = await readVirtualFunctions(this.#host, card, this.#room);
    const resource = await resourceOf(this.#host, card);
    for (const pci of functions) await this.#addFunction(pci, card.model, resource, !!tasks && !awaitsSetUp);
    // Functions that are about to appear keep their turn, or the next card's would be served only until then.
    const coming = awaitsSetUp && Number(await this.#host.attribute(`${card.pci.directory}/sriov_totalvfs`));
    if (functions.length === 0 && this.#room > 0 && !awaitsSetUp)
      this.#leaveOut(card.pci, 'it has no SR-IOV virtual functions');
    this.#room = Math.max(0, this.#room - (coming || functions.length));
  }

  async #tasksFor(card: Card, config: QatConfig): Promise<Task[]> {
    if (!this.#order.provisioning) return [];
    const tasks = [await setUpTask(this.#host, card, config), await autoResetTask(this.#host, card, config)];
    return tasks.filter((task) => task !== undefined);
  }

  /** A virtual machine has virtual functions, and no card to go with them. */
  async #searchBus(mayBind: boolean): Promise<void> {
    const ids = this.#models.flatMap(({ pfIds, vfIds }) => [...pfIds, ...vfIds]);
    const resource = await resourceOf(this.#host, undefined);
    for (const pci of await findFunctions(this.#host, INTEL, ids)) {
      for (const model of this.#models) {
        if (model.pfIds.includes(pci.device ?? ''))
          this.#unserved.push(...lackingDriver([pci], pfDriverOf(model)));
        if (model.vfIds.includes(pci.device ?? '') && this.#room-- > 0)
          await this.#addFunction(pci, model, resource, mayBind);
      }
    }
  }

  async #addFunction(pci: PciFunction, model: Model, resource: string, mayBind: boolean): Promise<void> {
    const [host, driver, id] = [this.#host, this.#dpdkDriver, pci.address];
    if (!id) return;
    const parent = host.linkName(`${pci.directory}/physfn`);
    const place = parent ? `${parent}/${id}` : id;

    if (pci.driver === driver) {
      const access = driver === VFIO ? await vfioAccess(host, pci, VARIABLE) : uioAccess(host, pci, id);
      if (!access) return this.#leaveOut(pci, `${driver} has made no device for it`);
      const policy = this.#order.options.preferredAllocationPolicy;
      const sharing = policy === 'balanced' || policy === 'packed' ? { spread: policy } : undefined;
      this.#devices.push({ ...describePci(pci), ...access, resource, id, place, sharing, pci });
      return;
    }
    const bind = async (): Promise<Chore> => {
      await requireBindable(host, pci, driver);
      const [source, purpose] = [sourceOf(this.#order), `bind ${id} to ${driver}`];
      return { source, purpose, place, domain: DOMAIN, ids: [id], perform: () => rebind(host, pci, driver) };
    };
    const chore = mayBind && isFreeToTake(pci, model) && (await this.#refusals.attempt(bind));
    if (chore) this.#chores.push(chore);
    else this.#unserved.push(...lackingDriver([pci], driver));
  }

  #leaveOut(pci: PciFunction, reason: string): void {
    this.#unserved.push({ ...describePci(pci), reason });
  }
}

function uioAccess(host: Host, { directory }: PciFunction, address: string): Access | undefined {
  const [name] = host.list(`${directory}/uio`, /^uio\d+$/);
  if (!name) return undefined;
  // DPDK maps the function's registers from its folder in sysfs, which containers otherwise have read-only.
  const folder = `/sys/class/uio/${name}/device`;
  const nodes = [`/dev/${name}`];
  const mounts = [{ hostPath: folder, containerPath: folder, readOnly: false }];
  return { grant: { nodes, mounts, numberedEnv: { [VARIABLE]: address } }, requiredPaths: nodes };
}
