import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { addClassDevice, PciFunction, removeClassDevice, type Simulated, type Slot } from './pci.ts';
import type { Tree } from './tree.ts';

const STAND_IN = fileURLToPath(new URL('fpga-stand-in.c', import.meta.url));
const PLATFORM_DEVICES = '/sys/bus/platform/devices';

/** Intel's NLB0 sample function on an Arria 10 card. */
export const NLB0 = {
  interfaceId: '69528db6eb31577a8c3668f9faa081f6',
  afuId: 'd8424dc4a4a3c413f89e433683f9040b',
  resource: 'fpga.intel.com/af-695.d84.aVKNtusxV3qMNmj5-qCB9thCTcSko8QT-J5DNoP5BAs',
};
/** Another sample for the same card. */
export const NLB3 = {
  interfaceId: NLB0.interfaceId,
  afuId: 'f7df405cbd7acf7222f144b0b93acd18',
  resource: 'fpga.intel.com/af-695.f7d.aVKNtusxV3qMNmj5-qCB9vffQFy9es9yIvFEsLk6zRg',
};

export interface Fpga extends Simulated {
  /** The name of its management engine. */
  engine: string;
  load(afuId: string): void;
  /** What each port reads, which is nothing while it is being programmed. */
  loaded(): (string | undefined)[];
  /** Every function that the stand-in has programmed into its ports. */
  programmed(): string[];
  /** Keeps programming from ending, until the returned function is called. */
  stall(): () => void;
}

/** With several ports, it takes the port numbers of the cards that would follow it. */
export function intelFpga(
  tree: Tree,
  slot: Slot,
  index: number,
  { opae = false, portCount = 1, interfaceId = NLB0.interfaceId } = {},
): Fpga {
  const pci = new PciFunction(tree, slot, { vendor: '8086', device: '09c4', class: '1200' });
  const [prefix, className, card] = opae
    ? ['intel-fpga', 'fpga', `intel-fpga-dev.${index}`]
    : ['dfl', 'fpga_region', `region${2 * index}`];
  const directory = `${pci.directory}/${className}/${card}`;
  const engine = `${prefix}-fme.${index}`;
  const ports = Array.from({ length: portCount }, (_, id) => `${prefix}-port.${index + id}`);
  const slotRegion = [
    `${directory}/${engine}/dfl-fme-region.${index}`,
    'fpga_region',
    `region${2 * index + 1}`,
  ] as const;

  const ofPorts = (file: string): string[] => ports.map((port) => `${directory}/${port}/${file}`);
  const writeAll = (file: string, text: string): void =>
    tree.write('/', Object.fromEntries(ofPorts(file).map((path) => [path, text])));
  const read = (path: string): string | undefined =>
    existsSync(join(tree.root, path)) ? readFileSync(join(tree.root, path), 'utf8').trim() : undefined;
  const load = (afuId: string): void => writeAll('afu_id', afuId);
  return {
    offers: { resource: NLB0.resource, ids: ports },
    pci,
    engine,
    load,
    loaded: () => ofPorts('afu_id').map(read),
    programmed: () => ofPorts('programmed').flatMap((path) => read(path)?.split('\n') ?? []),
    stall() {
      writeAll('stalled', '');
      return () => tree.remove(...ofPorts('stalled'));
    },
    plug() {
      pci.add();
      pci.bind(`${prefix}-pci`);
      for (const name of [...ports, engine]) {
        tree.deviceNode(`/dev/${name}`);
        tree.link(`${PLATFORM_DEVICES}/${name}`, `${directory}/${name}`);
      }
      if (opae) tree.write(`${directory}/${engine}/pr`, { interface_id: interfaceId });
      else tree.write(addClassDevice(tree, ...slotRegion), { compat_id: interfaceId });
      for (const [id, port] of ports.entries()) tree.write(`${directory}/${port}`, { id });
      load(NLB0.afuId);
      addClassDevice(tree, pci.directory, className, card);
    },
    unbind() {
      pci.unbind(`${prefix}-pci`);
      for (const name of [...ports, engine]) tree.remove(`${PLATFORM_DEVICES}/${name}`, `/dev/${name}`);
      if (!opae) removeClassDevice(tree, ...slotRegion);
      removeClassDevice(tree, pci.directory, className, card);
    },
    setBroken: (broken) => load(broken ? 'f'.repeat(32) : NLB0.afuId),
  };
}

/** Makes the library to name in LD_PRELOAD. */
export async function compileFpgaStandIn(output: string): Promise<void> {
  await promisify(execFile)('cc', ['-shared', '-fPIC', '-Wall', '-Werror', STAND_IN, '-o', output]);
}

interface FunctionIds {
  interfaceId: string;
  afuId: string;
}

/** What the stand-in takes for the image of a function. */
export function imageOf(afuId: string, manner: 'fine' | 'fail' | 'crash' = 'fine'): string {
  return `${afuId} ${manner} ${'.'.repeat(100_000)} end`;
}

export function gbsFile({ interfaceId, afuId }: FunctionIds, image = imageOf(afuId)): Buffer {
  const uuid = (id: string): string => id.replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
  const metadata = JSON.stringify({
    version: 1,
    'afu-image': {
      'interface-uuid': uuid(interfaceId),
      'accelerator-clusters': [{ 'accelerator-type-uuid': uuid(afuId) }],
    },
  });
  const file = Buffer.from(`XeonFPGA\xb7GBSv001size${metadata}${image}`, 'latin1');
  file.writeUInt32LE(metadata.length, 16);
  return file;
}

/** Puts a file where Intel's tool installs bitstreams, on the machine with that root. */
export function installBitstream(root: string, ids: FunctionIds, file = gbsFile(ids), format = 'gbs'): void {
  const directory = join(root, 'srv/intel.com/fpga', ids.interfaceId);
  mkdirSync(directory, { recursive: true });
  writeFileSync(join(directory, `${ids.afuId}.${format}`), file);
}
