import { basename, dirname } from 'node:path';
import type { Host } from '../../../host.ts';

/** The kernel's own driver, or Intel's older one. */
export type Driver = 'dfl' | 'opae';

/** Where a driver puts things. Patterns have one part for each directory level. */
interface Layout {
  classDirectory: string;
  port: readonly RegExp[];
  /** It lies beside the ports of the physical function. */
  engine: RegExp;
  /** From the engine's directory. */
  interfaceId: readonly RegExp[];
}

export const LAYOUTS: Readonly<Record<Driver, Layout>> = {
  dfl: {
    classDirectory: '/sys/class/fpga_region',
    port: [/^region\d+$/, /^dfl-port\.\d+$/],
    engine: /^dfl-fme\.\d+$/,
    interfaceId: [/^dfl-fme-region\./, /^fpga_region$/, /^region\d+$/, /^compat_id$/],
  },
  opae: {
    classDirectory: '/sys/class/fpga',
    port: [/^intel-fpga-dev\.\d+$/, /^intel-fpga-port\.\d+$/],
    engine: /^intel-fpga-fme\.\d+$/,
    interfaceId: [/^pr$/, /^interface_id$/],
  },
};

/** A port or a management engine. Its node in /dev has the same name. */
export interface Part {
  name: string;
  directory: string;
  /** The link to its PCI function. */
  pciLink: string;
}

/** A management engine (FME) and the ports that it programs. */
export interface Region {
  driver: Driver;
  engine: Part;
  interfaceIdFile?: string;
  ports: Part[];
}

const ID = /^[0-9a-f]{32}$/;

export function portDirectories(host: Host, driver = driverOf(host)): string[] {
  return glob(host, LAYOUTS[driver].classDirectory, LAYOUTS[driver].port);
}

/** A stray is a port whose engine is out of sight, as it is in a virtual machine. */
export function findRegions(host: Host): { regions: Region[]; strays: Part[] } {
  const driver = driverOf(host);
  const regions = new Map<string, Region>();
  const strays: Part[] = [];
  for (const port of portDirectories(host, driver).map(partAt)) {
    const engine = findEngine(host, LAYOUTS[driver], port);
    if (!engine) {
      strays.push(port);
      continue;
    }
    const [interfaceIdFile] = glob(host, engine.directory, LAYOUTS[driver].interfaceId);
    const ports = [...(regions.get(engine.name)?.ports ?? []), port];
    regions.set(engine.name, { driver, engine, interfaceIdFile, ports });
  }
  return { regions: [...regions.values()], strays };
}

export const nodeOf = ({ name }: Part): string => `/dev/${name}`;

export function readInterfaceId(host: Host, { interfaceIdFile }: Region): Promise<string | undefined> {
  return readId(host, interfaceIdFile);
}

/** Undefined while the port is disabled, as it is during programming. */
export function readAfuId(host: Host, { directory }: Part): Promise<string | undefined> {
  return readId(host, `${directory}/afu_id`);
}

function driverOf(host: Host): Driver {
  return host.exists(LAYOUTS.opae.classDirectory) ? 'opae' : 'dfl';
}

function findEngine(host: Host, layout: Layout, port: Part): Part | undefined {
  // A port on a virtual function is managed from the physical one.
  const physical = `${port.pciLink}/physfn/${basename(layout.classDirectory)}`;
  return [
    ...glob(host, dirname(port.directory), [layout.engine]),
    ...glob(host, physical, [/./, layout.engine]),
  ].map(partAt)[0];
}

function partAt(directory: string): Part {
  return { name: basename(directory), directory, pciLink: `${dirname(directory)}/device` };
}

async function readId(host: Host, path: string | undefined): Promise<string | undefined> {
  const id = path && (await host.poll(path))?.toLowerCase();
  return id !== undefined && ID.test(id) ? id : undefined;
}

function glob(host: Host, directory: string, [pattern, ...deeper]: readonly RegExp[]): string[] {
  if (!pattern) return [directory];
  return host.list(directory, pattern).flatMap((name) => glob(host, `${directory}/${name}`, deeper));
}
