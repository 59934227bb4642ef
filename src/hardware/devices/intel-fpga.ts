import { basename, dirname } from 'node:path';
import type { Host } from '../host.ts';
import type { Device, Discovery, Family, Faults, UnservedHardware } from './device.ts';
import { describePci, INTEL, readPciFunction } from './pci.ts';

/** Where a driver puts things. Patterns have one part for each directory level. */
interface Layout {
  classDirectory: string;
  port: readonly RegExp[];
  /** From the directory that holds the port to the ID of the interface its slot offers. */
  interfaceId: readonly RegExp[];
}

const DFL: Layout = {
  classDirectory: '/sys/class/fpga_region',
  port: [/^region\d+$/, /^dfl-port\.\d+$/],
  interfaceId: [/^dfl-fme\.\d+$/, /^dfl-fme-region\./, /^fpga_region$/, /^region\d+$/, /^compat_id$/],
};
const OPAE: Layout = {
  classDirectory: '/sys/class/fpga',
  port: [/^intel-fpga-dev\.\d+$/, /^intel-fpga-port\.\d+$/],
  interfaceId: [/^intel-fpga-fme\.\d+$/, /^pr$/, /^interface_id$/],
};

/** The files from which a port's IDs were read. */
interface IdFiles {
  afuId?: string;
  interfaceId?: string;
}

const DRIVERS = ['dfl-pci', 'intel-fpga-pci'];
// Arria 10, N3000 and D5005 cards, the integrated parts and the generic DFL ID, each with its virtual function.
const DEVICE_IDS = new Set('09c4 09c5 0b30 0b31 0b2b 0b2c bcbd bcbf bcc0 bcc1 bcce bccf'.split(' '));
const ID = /^[0-9a-f]{32}$/;
const CRASHED_ID = 'f'.repeat(32);
const CRASHED = 'its firmware has crashed: the driver reads an ID of all ones';

/** Serves each port as the accelerator function (AFU) that is loaded in it: Intel's `af` mode. */
export function intelFpgas(host: Host): Family {
  const layout = (): Layout => (host.exists(OPAE.classDirectory) ? OPAE : DFL);
  const findPorts = (): string[] => glob(host, layout().classDirectory, layout().port);
  const idFiles = new Map<string, IdFiles>();
  return {
    name: 'intel-fpga',
    drivers: DRIVERS,
    catalogue: DFL.classDirectory,
    labelPrefixes: [],
    claims: ({ vendor, device = '' }) => vendor === INTEL && DEVICE_IDS.has(device),
    signature: () => findPorts().join(),
    discover: () => discover(host, layout(), findPorts(), idFiles),
    faults: (devices) => findFaults(host, idFiles, devices),
  };
}

export function afResourceName(interfaceId: string, afuId: string): string {
  const both = Buffer.from(interfaceId + afuId, 'hex').toString('base64url');
  return `fpga.intel.com/af-${interfaceId.slice(0, 3)}.${afuId.slice(0, 3)}.${both}`;
}

async function discover(
  host: Host,
  layout: Layout,
  ports: readonly string[],
  idFiles: Map<string, IdFiles>,
): Promise<Discovery> {
  const devices: Device[] = [];
  const unserved: UnservedHardware[] = [];
  for (const port of ports) {
    const id = basename(port);
    const pci = await readPciFunction(host, `${dirname(port)}/device`);
    const files = { afuId: `${port}/afu_id`, interfaceId: findInterfaceId(host, layout, dirname(port)) };
    idFiles.set(id, files);
    const { afuId, interfaceId } = await readIds(host, files);
    const hardware = { ...describePci(pci), details: { interfaceId, afuId } };
    if (afuId === undefined || interfaceId === undefined) {
      const missing = afuId === undefined ? 'AFU' : 'interface';
      unserved.push({ ...hardware, reason: `the ${missing} ID of ${id} cannot be read` });
    } else if (afuId === CRASHED_ID || interfaceId === CRASHED_ID) {
      unserved.push({ ...hardware, reason: CRASHED });
    } else {
      const nodes = [`/dev/${id}`];
      const resource = afResourceName(interfaceId, afuId);
      devices.push({ ...hardware, resource, id, grant: { nodes }, requiredPaths: nodes, pci });
    }
  }
  return { devices, unserved };
}

async function findFaults(
  host: Host,
  idFiles: ReadonlyMap<string, IdFiles>,
  devices: readonly Device[],
): Promise<Faults> {
  const faults = new Map<string, string>();
  for (const { id, details } of devices) {
    const { afuId, interfaceId } = await readIds(host, idFiles.get(id));
    if (afuId === CRASHED_ID || interfaceId === CRASHED_ID) faults.set(id, CRASHED);
    else if (afuId !== details?.afuId) faults.set(id, 'its port is disabled or holds another function');
    else if (interfaceId !== details?.interfaceId)
      faults.set(id, 'its interface ID is unreadable or has changed');
  }
  return faults;
}

function findInterfaceId(host: Host, layout: Layout, parent: string): string | undefined {
  // A port on a virtual function is managed from the physical one.
  const physical = `${parent}/device/physfn/${basename(layout.classDirectory)}`;
  const [path] = [
    ...glob(host, parent, layout.interfaceId),
    ...glob(host, physical, [/./, ...layout.interfaceId]),
  ];
  return path;
}

async function readIds(host: Host, files: IdFiles = {}): Promise<{ afuId?: string; interfaceId?: string }> {
  return { afuId: await readId(host, files.afuId), interfaceId: await readId(host, files.interfaceId) };
}

async function readId(host: Host, path: string | undefined): Promise<string | undefined> {
  const id = path && (await host.poll(path))?.toLowerCase();
  return id !== undefined && ID.test(id) ? id : undefined;
}

function glob(host: Host, directory: string, [pattern, ...deeper]: readonly RegExp[]): string[] {
  if (!pattern) return [directory];
  return host.list(directory, pattern).flatMap((name) => glob(host, `${directory}/${name}`, deeper));
}
