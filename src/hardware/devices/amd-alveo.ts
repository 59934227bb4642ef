import { basename } from 'node:path';
import { isValidLabel } from '../../rules/labels.ts';
import type { Host } from '../host.ts';
import type { Device, Discovery, Family, FamilyOptions, UnservedHardware } from './device.ts';
import { drmNodes } from './drm.ts';
import { checkEach } from './faults.ts';
import { describePci, PCI_ADDRESS, type PciFunction, readPciFunction } from './pci.ts';
import { countsAsFault } from './selection.ts';

const FAMILY = 'amd-alveo';
const XILINX = '10ee';
const DRIVER = 'xocl';
const MANAGEMENT_DRIVER = 'xclmgmt';
const USER_FUNCTIONS = `/sys/bus/pci/drivers/${DRIVER}`;
const MANAGEMENT_FUNCTIONS = `/sys/bus/pci/drivers/${MANAGEMENT_DRIVER}`;

/** Serves each card's user function as the shell that is loaded in it. */
export function amdAlveos(host: Host, options: FamilyOptions): Family {
  return {
    name: FAMILY,
    drivers: [DRIVER],
    managementDriver: MANAGEMENT_DRIVER,
    catalogue: USER_FUNCTIONS,
    labelPrefixes: [],
    // Other makers' cards are known by the driver alone: Amazon's vendor ID is also on every EC2 disk.
    claims: ({ vendor, driver }) => vendor === XILINX || driver === DRIVER,
    signature: () => host.list(MANAGEMENT_FUNCTIONS).join(),
    discover: () => discover(host),
    faults: (devices) => checkEach(devices, (device) => faultOf(host, device, options)),
  };
}

async function discover(host: Host): Promise<Discovery> {
  const devices: Device[] = [];
  const unserved: UnservedHardware[] = [];
  for (const address of host.list(USER_FUNCTIONS, PCI_ADDRESS)) {
    const pci = await readPciFunction(host, `${USER_FUNCTIONS}/${address}`);
    const card = await describe(host, address, pci);
    if ('reason' in card) unserved.push(card);
    else devices.push(card);
  }
  return { devices, unserved };
}

async function describe(host: Host, address: string, pci: PciFunction): Promise<Device | UnservedHardware> {
  // A plain `rom` is the bus's own file, for an expansion ROM.
  const [rom] = host.list(pci.directory, /^rom\./).map((name) => `${pci.directory}/${name}`);
  const shell = (rom && (await host.optionalText(`${rom}/VBNV`))) || undefined;
  const timestamp = rom && (await host.optionalText(`${rom}/timestamp`));
  const render = drmNodes(host, pci.directory).find((node) => node.includes('renderD'));
  const hardware = { ...describePci(pci), model: shell };
  const unserved = (reason: string): UnservedHardware => ({ ...hardware, reason });

  // Under a made-up name, a card that a pod holds would be offered again once its real name could be read.
  if (!rom || !shell || !timestamp)
    return unserved("its driver does not give its shell's name and timestamp");
  if (shell.includes('xilinx_u30'))
    return unserved("AMD's plugin gives a U30 the ID of either of its two chips, so Berth cannot match it");
  const resource = `amd.com/${shell}-${timestamp}`;
  // A resource's name follows the rules of a label's key.
  if (!isValidLabel(resource, '') || !/^\d+$/.test(timestamp))
    return unserved(`its shell gives ${JSON.stringify(resource)}, which is not a valid resource name`);
  if (!render) return unserved('its driver has made no render node');

  const others = [...(await managementNodes(host, address)), queueNode(address)];
  return {
    ...hardware,
    resource,
    id: address,
    details: { rom: basename(rom) },
    grant: { nodes: [render, ...others.filter((node) => host.exists(node))] },
    // The driver removes the ROM's folder while it resets the card or loads another shell.
    requiredPaths: [render, rom],
    pci,
  };
}

/** A virtual machine usually has the user function alone. */
async function managementNodes(host: Host, address: string): Promise<string[]> {
  const slot = address.slice(0, -1);
  const sibling = host.list(MANAGEMENT_FUNCTIONS).find((other) => other.startsWith(slot));
  const instance = sibling && (await host.optionalText(`${MANAGEMENT_FUNCTIONS}/${sibling}/instance`));
  return instance ? [`/dev/xclmgmt${instance}`] : [];
}

/** Only shells with QDMA have it. It is numbered by the PCI address. */
function queueNode(address: string): string {
  const [domain = 0, bus = 0, slot = 0, fn = 0] = address.split(/[:.]/).map((part) => parseInt(part, 16));
  return `/dev/xfpga/dma.qdma.u${domain * 65_536 + bus * 256 + slot * 8 + fn}.0`;
}

async function faultOf(host: Host, device: Device, options: FamilyOptions): Promise<string | undefined> {
  const { id, model, details } = device;
  const counts = (error: string): boolean => countsAsFault(options.orders(), FAMILY, device, error, true);
  const read = (name: string): Promise<string | undefined> => host.poll(`${USER_FUNCTIONS}/${id}/${name}`);
  if ((await read('dev_offline')) === '1' && counts('offline')) return 'its driver has taken it offline';
  if ((await read('ready')) === '0x0' && counts('not-ready'))
    return 'it is not ready: its management function does not answer';
  // This brings about a discovery, which moves the card to its new resource.
  const shell = await read(`${String(details?.rom)}/VBNV`);
  return shell && shell !== model ? `its shell has changed to ${shell}` : undefined;
}
