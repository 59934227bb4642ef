import type { Host } from '../../../host.ts';
import { PCI_ADDRESS, type PciFunction, readPciFunction } from '../../pci.ts';
import { PCI_DRIVERS } from '../vfio.ts';

const DOMAIN = 'qat.intel.com';

export interface Model {
  /** The kernel's driver for its virtual functions. Without `vf`, that for its physical ones. */
  vfDriver: string;
  pfIds: readonly string[];
  vfIds: readonly string[];
  /** Set if it can be told which services to offer. */
  services?: { known: readonly string[]; most: number };
}

const GEN4 = { known: ['sym', 'asym', 'dc', 'dcc'], most: 2 };
const GEN6 = { known: [...GEN4.known, 'decomp'], most: 3 };
export const SERVICES = GEN6.known;

export const MODELS: readonly Model[] = [
  { vfDriver: 'dh895xccvf', pfIds: ['0434', '0435'], vfIds: ['0442', '0443'] },
  { vfDriver: 'c3xxxvf', pfIds: ['19e2'], vfIds: ['19e3'] },
  { vfDriver: 'c6xxvf', pfIds: ['37c8'], vfIds: ['37c9'] },
  { vfDriver: 'd15xxvf', pfIds: ['6f54'], vfIds: ['6f55'] },
  { vfDriver: 'c4xxxvf', pfIds: ['18a0'], vfIds: ['18a1'] },
  { vfDriver: '4xxxvf', pfIds: ['4940', '4942', '4944'], vfIds: ['4941', '4943', '4945'], services: GEN4 },
  { vfDriver: '420xxvf', pfIds: ['4946'], vfIds: ['4947'], services: GEN4 },
  { vfDriver: '6xxxvf', pfIds: ['4948'], vfIds: ['4949'], services: GEN6 },
];

/** A physical function that its driver runs. */
export interface Card {
  model: Model;
  pci: PciFunction;
  address: string;
}

export const pfDriverOf = ({ vfDriver }: Model): string => vfDriver.slice(0, -'vf'.length);

export async function findCards(host: Host, models: readonly Model[]): Promise<Card[]> {
  const cards = [];
  for (const model of models) {
    const driver = `${PCI_DRIVERS}/${pfDriverOf(model)}`;
    for (const address of host.list(driver, PCI_ADDRESS))
      cards.push({ model, address, pci: await readPciFunction(host, `${driver}/${address}`) });
  }
  return cards;
}

/** In the order in which Intel's plugin counts them towards `maxNumDevices`: `virtfn10` comes before `virtfn2`. */
export async function readVirtualFunctions(
  host: Host,
  { pci }: Card,
  most = Infinity,
): Promise<PciFunction[]> {
  const functions = [];
  for (const link of host.list(pci.directory, /^virtfn\d+$/).slice(0, most))
    functions.push(await readPciFunction(host, `${pci.directory}/${link}`));
  return functions;
}

export function debugDirectoryOf({ model, address }: Card): string {
  return `/sys/kernel/debug/qat_${pfDriverOf(model)}_${address}`;
}

export async function resourceOf(host: Host, card: Card | undefined): Promise<string> {
  const services = (card?.model.services && (await readServices(host, card)))?.replaceAll(';', '-') ?? '';
  if (services === 'sym-asym' || services === 'asym-sym') return `${DOMAIN}/cy`;
  return `${DOMAIN}/${/^[a-z]+(-[a-z]+)*$/.test(services) ? services : 'generic'}`;
}

async function readServices(host: Host, card: Card): Promise<string | undefined> {
  const isUp = (await host.poll(`${card.pci.directory}/qat/state`)) === 'up';
  const current = isUp && (await host.poll(`${card.pci.directory}/qat/cfg_services`));
  if (current) return current;
  const configuration = await host.optionalText(`${debugDirectoryOf(card)}/dev_cfg`);
  return /^ServicesEnabled *= *(\S+)/m.exec(configuration ?? '')?.[1];
}
