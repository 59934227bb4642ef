import type { Host } from '../../../host.ts';
import type { PciFunction } from '../../pci.ts';
import { comesTrue, ensure, Refusal } from '../provisioning.ts';
import type { Task } from '../survey.ts';
import { requireUnopened, VFIO } from '../vfio.ts';
import { type Card, type Model, readVirtualFunctions } from './cards.ts';
import type { QatConfig } from './config.ts';

export const DPDK_DRIVERS = [VFIO, 'igb_uio'];
const RESET_TIMEOUT_MS = 15_000;

/** Only a person or a tool binds a function to any other driver, and has a use for it there. */
export function isFreeToTake({ driver }: PciFunction, { vfDriver }: Model): boolean {
  return !driver || driver === vfDriver || DPDK_DRIVERS.includes(driver);
}

/** What it takes to give a card its services and its virtual functions, if it lacks either. */
export async function setUpTask(host: Host, card: Card, config: QatConfig): Promise<Task | undefined> {
  const { address, model, pci } = card;
  const services = model.services && config.services;
  if (services) await requireServices(host, card, services);
  const count = await host.attribute(`${pci.directory}/sriov_numvfs`);
  if (count === undefined) throw new Refusal(`${address} has no SR-IOV; is it off in the firmware?`);
  if (count !== '0' && (!services || (await offers(host, card, services)))) return undefined;

  const functions = await readVirtualFunctions(host, card);
  requireNoneTaken(card, functions);
  return {
    purpose: `enable the virtual functions of ${address}${services ? ` for ${services.join(';')}` : ''}`,
    place: address,
    ids: functions.flatMap((each) => each.address ?? []),
    perform: () => setUp(host, card, services),
  };
}

export async function autoResetTask(
  host: Host,
  card: Card,
  { autoReset }: QatConfig,
): Promise<Task | undefined> {
  if (!autoReset || !card.model.services) return undefined;
  const path = `${card.pci.directory}/qat/auto_reset`;
  const current = await host.attribute(path);
  if (current === undefined)
    throw new Refusal(`the driver of ${card.address} is too old for AutoresetEnabled`);
  if (current === autoReset) return undefined;
  return {
    purpose: `turn the automatic reset of ${card.address} ${autoReset}`,
    // It disturbs no holder, so it is at a place that no device overlaps.
    place: `${card.address}/auto_reset`,
    ids: [],
    perform: () => ensure(host, path, autoReset),
  };
}

async function requireServices(host: Host, card: Card, services: readonly string[]): Promise<void> {
  const { known = [], most = 0 } = card.model.services ?? {};
  const unknown = services.find((service) => !known.includes(service));
  if (unknown) throw new Refusal(`${card.address} does not have the service ${unknown}`);
  if (services.length > most) throw new Refusal(`${card.address} offers at most ${most} services at once`);
  if ((await host.attribute(`${card.pci.directory}/qat/state`)) === undefined)
    throw new Refusal(`the driver of ${card.address} is too old for ServicesEnabled`);
}

function requireNoneTaken(card: Card, functions: readonly PciFunction[]): void {
  const taken = functions.find((each) => !isFreeToTake(each, card.model));
  if (taken)
    throw new Refusal(
      `changing the services of ${card.address} would take ${taken.address} from ${taken.driver}`,
    );
}

/** Newer drivers answer in an order of their own. */
async function offers(host: Host, { pci }: Card, services: readonly string[]): Promise<boolean> {
  const current = (await host.attribute(`${pci.directory}/qat/cfg_services`)) ?? '';
  return current.split(';').sort().join() === services.toSorted().join();
}

async function setUp(host: Host, card: Card, services: readonly string[] | undefined): Promise<void> {
  const { directory } = card.pci;
  const read = (name: string): Promise<string | undefined> => host.attribute(`${directory}/${name}`);
  // A card that is resetting itself looks like one whose set-up was cut short, but it comes back as it was.
  if ((await read('qat/auto_reset')) === 'on')
    await comesTrue(async () => (await read('qat/state')) === 'up', RESET_TIMEOUT_MS);

  if (services && !(await offers(host, card, services))) {
    const functions = await readVirtualFunctions(host, card);
    requireNoneTaken(card, functions);
    for (const each of functions) await requireUnopened(host, each);
    // This removes the virtual functions. The driver refuses it while the kernel's own crypto uses the card.
    await ensure(host, `${directory}/qat/state`, 'down');
    await ensure(host, `${directory}/qat/cfg_services`, services.join(';'), () =>
      offers(host, card, services),
    );
  }
  // This also brings the card up. Its driver enables all functions or none.
  await ensure(host, `${directory}/sriov_numvfs`, (await read('sriov_totalvfs')) ?? '');
}
