import { afResourceName, regionResourceName } from '../../../../api/intel/fpga-names.ts';
import type { Host } from '../../../host.ts';
import type { Device, Discovery, Family, FamilyOptions, UnservedHardware } from '../../device.ts';
import { checkEach } from '../../faults.ts';
import { describePci, INTEL, readPciFunction } from '../../pci.ts';
import { isSelected } from '../../selection.ts';
import { type Mode, type Service, serviceOf } from './mode.ts';
import {
  findRegions,
  LAYOUTS,
  nodeOf,
  type Part,
  portDirectories,
  readAfuId,
  readInterfaceId,
  type Region,
} from './sysfs.ts';

const NAME = 'intel-fpga';
const DRIVERS = ['dfl-pci', 'intel-fpga-pci'];
// Arria 10, N3000 and D5005 cards, the integrated parts and the generic DFL ID, each with its virtual function.
const DEVICE_IDS = new Set('09c4 09c5 0b30 0b31 0b2b 0b2c bcbd bcbf bcc0 bcc1 bcce bccf'.split(' '));
const CRASHED_ID = 'f'.repeat(32);
const CRASHED = 'its firmware has crashed: the driver reads an ID of all ones';
const NOT_FOR_CLAIMS = 'an FPGA region is not programmed for a DRA claim; use the mode af or regiondevel';
const PROGRAMMABLE = { 'com.intel.fpga.mode': 'fpga.intel.com/region' };

/** What is served as one device: a port, or else the whole region. */
interface Unit {
  region: Region;
  port?: Part;
}

/** Serves each port as the accelerator function (AFU) that is loaded in it, or each region as its interface. */
export function intelFpgas(host: Host, options: FamilyOptions): Family {
  const units = new Map<string, Unit>();
  return {
    name: NAME,
    drivers: DRIVERS,
    catalogue: LAYOUTS.dfl.classDirectory,
    labelPrefixes: [],
    claims: ({ vendor, device = '' }) => vendor === INTEL && DEVICE_IDS.has(device),
    ordersThatMatter: serviceOf,
    signature: () => portDirectories(host).join(),
    discover: () => discover(host, serviceOf(options.orders()), units),
    faults: (devices) => checkEach(devices, (device) => faultOf(host, device, units.get(device.id))),
  };
}

async function discover(
  host: Host,
  { mode, claims, problems, forDra }: Service,
  units: Map<string, Unit>,
): Promise<Discovery> {
  const { regions, strays } = findRegions(host);
  const devices: Device[] = [];
  const unserved: UnservedHardware[] = [];
  for (const { name, pciLink } of strays) {
    const hardware = describePci(await readPciFunction(host, pciLink));
    unserved.push({ ...hardware, reason: `the interface ID of ${name} cannot be read` });
  }
  const divide = (region: Region): Unit[] =>
    mode === 'af' ? region.ports.map((port) => ({ region, port })) : [{ region }];
  for (const unit of regions.flatMap(divide)) {
    const found = await describe(host, unit, mode);
    if ('reason' in found) {
      unserved.push(found);
    } else {
      units.set(found.id, unit);
      devices.push({ ...found, ...claims });
    }
  }
  const refusals = forDra
    .filter(({ selector }) => devices.some((device) => isSelected(selector, NAME, device)))
    .map(({ source }) => [source, NOT_FOR_CLAIMS] as const);
  return { devices, unserved, problems, refusals: Object.fromEntries(refusals) };
}

async function describe(host: Host, unit: Unit, mode: Mode): Promise<Device | UnservedHardware> {
  const { region, port } = unit;
  const { engine, ports } = region;
  const card = await readPciFunction(host, engine.pciLink);
  const pci = port ? await readPciFunction(host, port.pciLink) : card;
  const { name: id } = port ?? engine;
  const details = await readIds(host, unit);
  const { interfaceId, afuId } = details;
  const hardware = { ...describePci(pci), details };
  if (port && !afuId) return { ...hardware, reason: `the AFU ID of ${id} cannot be read` };
  if (!interfaceId) return { ...hardware, reason: `the interface ID of ${id} cannot be read` };
  if (afuId === CRASHED_ID || interfaceId === CRASHED_ID) return { ...hardware, reason: CRASHED };

  const nodes = (port ? [port] : mode === 'regiondevel' ? [...ports, engine] : ports).map(nodeOf);
  const device = { ...hardware, id, pci, grant: { nodes }, requiredPaths: nodes };
  const place = card.address ?? engine.name;
  if (afuId) {
    const resource = afResourceName(interfaceId, afuId);
    return { ...device, resource, place: `${place}/${id}`, aliases: [engine.name] };
  }
  const resource = regionResourceName(interfaceId);
  const whole = { ...device, resource, place, aliases: ports.map(({ name }) => name) };
  if (mode === 'regiondevel') return whole;
  return {
    ...whole,
    grant: { nodes, annotations: PROGRAMMABLE },
    requiredPaths: [...nodes, nodeOf(engine)],
    needsPreStart: true,
  };
}

async function faultOf(host: Host, { details }: Device, unit?: Unit): Promise<string | undefined> {
  const { afuId, interfaceId } = unit ? await readIds(host, unit) : {};
  if (afuId === CRASHED_ID || interfaceId === CRASHED_ID) return CRASHED;
  if (afuId !== details?.afuId) return 'its port is disabled or holds another function';
  if (interfaceId !== details?.interfaceId) return 'its interface ID is unreadable or has changed';
  return undefined;
}

/** What a region holds is no part of its identity or health: it changes, and cannot be read meanwhile. */
async function readIds(
  host: Host,
  { region, port }: Unit,
): Promise<{ interfaceId?: string; afuId?: string }> {
  return { interfaceId: await readInterfaceId(host, region), afuId: port && (await readAfuId(host, port)) };
}
