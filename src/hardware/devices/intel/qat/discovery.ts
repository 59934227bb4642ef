import type { IntelOrder } from '../../../../api/berth/device-orders.ts';
import type { Host } from '../../../host.ts';
import { findFunctions, lackingDriver } from '../../bus-search.ts';
import { describePci, INTEL, type PciFunction } from '../../pci.ts';
import { chooseFile } from '../provisioning.ts';
import type { Survey, Task } from '../survey.ts';
import { type Access, rebind, requireBindable, VFIO, vfioAccess } from '../vfio.ts';
import {
  type Card,
  findCards,
  type Model,
  MODELS,
  pfDriverOf,
  readVirtualFunctions,
  resourceOf,
} from './cards.ts';
import { autoResetTask, isFreeToTake, setUpTask } from './chores.ts';
import { parseQatConfig, type QatConfig } from './config.ts';

// The operator's defaults, which are not those of the plugin by itself.
const DEFAULT_VF_DRIVERS = ['c6xxvf', '4xxxvf'];
const DEFAULT_MAX_DEVICES = 32;
const VARIABLE = 'QAT';

export function modelsOf({ options: { kernelVfDrivers } }: IntelOrder): Model[] {
  const names = new Set(kernelVfDrivers?.length ? kernelVfDrivers : DEFAULT_VF_DRIVERS);
  return [...names].flatMap((name) => MODELS.filter(({ vfDriver }) => vfDriver === name));
}

/** Fills a survey with a node's QuickAssist hardware. */
export class QatSurveyor {
  readonly #survey: Survey;
  /** How many more virtual functions `maxNumDevices` allows. */
  #room: number;

  constructor(survey: Survey) {
    this.#survey = survey;
    this.#room = survey.order.options.maxNumDevices || DEFAULT_MAX_DEVICES;
  }

  async take(nodeName: string | undefined): Promise<Card[]> {
    const { host, order } = this.#survey;
    const config = await this.#survey.attempt(() => {
      const file = chooseFile(order, nodeName);
      return file ? parseQatConfig(file) : {};
    });
    const cards = await findCards(host, modelsOf(order));
    for (const card of cards) await this.#addCard(card, config);
    if (cards.length === 0) await this.#searchBus(config !== undefined);
    return cards;
  }

  /** With no `config`, because it was refused, the card is served as it is. */
  async #addCard(card: Card, config: QatConfig | undefined): Promise<void> {
    const { host, order } = this.#survey;
    const tasks =
      config &&
      (await this.#survey.plan(async () =>
        order.provisioning
          ? [await setUpTask(host, card, config), await autoResetTask(host, card, config)]
          : [],
      ));
    const awaitsSetUp = tasks?.some(({ place }) => place === card.address);

    const functions = await readVirtualFunctions(host, card, this.#room);
    const resource = await resourceOf(host, card);
    for (const pci of functions) await this.#addFunction(pci, card.model, resource, !!tasks && !awaitsSetUp);
    // Functions that are about to appear keep their turn, or the next card's would be served only until then.
    const coming = awaitsSetUp && Number(await host.attribute(`${card.pci.directory}/sriov_totalvfs`));
    if (functions.length === 0 && this.#room > 0 && !awaitsSetUp)
      this.#survey.leaveOut(card.pci, 'it has no SR-IOV virtual functions');
    this.#room = Math.max(0, this.#room - (coming || functions.length));
  }

  /** A virtual machine has virtual functions, and no card to go with them. */
  async #searchBus(mayBind: boolean): Promise<void> {
    const { host, order, unserved } = this.#survey;
    const models = modelsOf(order);
    const ids = models.flatMap(({ pfIds, vfIds }) => [...pfIds, ...vfIds]);
    const resource = await resourceOf(host, undefined);
    for (const pci of await findFunctions(host, INTEL, ids)) {
      for (const model of models) {
        if (model.pfIds.includes(pci.device ?? '')) unserved.push(...lackingDriver([pci], pfDriverOf(model)));
        if (model.vfIds.includes(pci.device ?? '') && this.#room-- > 0)
          await this.#addFunction(pci, model, resource, mayBind);
      }
    }
  }

  async #addFunction(pci: PciFunction, model: Model, resource: string, mayBind: boolean): Promise<void> {
    const { host, order, devices, unserved } = this.#survey;
    const { dpdkDriver: driver = VFIO, preferredAllocationPolicy: policy } = order.options;
    const id = pci.address;
    if (!id) return;
    const parent = host.linkName(`${pci.directory}/physfn`);
    const place = parent ? `${parent}/${id}` : id;

    if (pci.driver === driver) {
      const access = driver === VFIO ? await vfioAccess(host, pci, VARIABLE) : uioAccess(host, pci, id);
      if (!access) return this.#survey.leaveOut(pci, `${driver} has made no device for it`);
      const sharing = policy === 'balanced' || policy === 'packed' ? { spread: policy } : undefined;
      devices.push({ ...describePci(pci), ...access, resource, id, place, sharing, pci });
      return;
    }
    const binding = async (): Promise<Task[]> => {
      await requireBindable(host, pci, driver);
      return [
        { purpose: `bind ${id} to ${driver}`, place, ids: [id], perform: () => rebind(host, pci, driver) },
      ];
    };
    const isPlanned = mayBind && isFreeToTake(pci, model) && (await this.#survey.plan(binding));
    if (!isPlanned) unserved.push(...lackingDriver([pci], driver));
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
