import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { extname } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { AFU_ID, INTERFACE_ID } from '../../../../api/intel/fpga-names.ts';
import type { Host } from '../../../host.ts';
import { type Driver, nodeOf, type Part, readAfuId, type Region } from './sysfs.ts';

// The child lies beside this code, both as source and in the bundle.
const CHILD = fileURLToPath(new URL(`./fpga-child${extname(import.meta.url)}`, import.meta.url));
const BITSTREAMS = '/srv/intel.com/fpga';

export interface AcceleratorFunctionId {
  interfaceId: string;
  afuId: string;
}

/** A file by its path on the host, and the place where the child finds it. */
export interface HostFile {
  path: string;
  place: string;
}

export interface Job extends AcceleratorFunctionId {
  /** The child makes this its root before it opens anything. */
  root?: string;
  /** The first that exists is the bitstream. */
  files: HostFile[];
  driver: Driver;
  engine: HostFile;
  portNumber: number;
}

export function isWellFormed({ interfaceId, afuId }: AcceleratorFunctionId): boolean {
  return INTERFACE_ID.test(interfaceId) && AFU_ID.test(afuId);
}

/**
 * Loads a function into a port, and reads it back. The signal kills the child, but one that is stuck in the driver
 * lives on, and this does not settle until it has gone.
 */
export async function programPort(
  host: Host,
  { region, port, wanted }: { region: Region; port: Part; wanted: AcceleratorFunctionId },
  signal: AbortSignal,
): Promise<void> {
  const { interfaceId, afuId } = wanted;
  if (!isWellFormed(wanted)) throw new Error('the IDs of the function are not hexadecimal');
  const number = (await host.poll(`${port.directory}/id`)) ?? '';
  if (!/^\d+$/.test(number)) throw new Error('its number cannot be read');

  // The agent's pod has no /srv, since a mount of it would keep the pod from starting where the host's root is
  // read-only and lacks it. Inside the root of the host's first process, links lead where they do on the host.
  const root = host.exists(BITSTREAMS) ? undefined : host.locate('/proc/1/root');
  const find = (path: string): HostFile => ({ path, place: root ? path : host.locate(path) });
  const files = ['gbs', 'aocx'].map((format) => find(`${BITSTREAMS}/${interfaceId}/${afuId}.${format}`));
  const { driver, engine } = region;
  const job = { interfaceId, afuId, root, files, driver, engine: find(nodeOf(engine)), portNumber: +number };

  const expected = await runChild(job, signal);
  const actual = await readAfuId(host, port);
  if (actual !== expected) throw new Error(`afterwards it reads ${actual ?? 'no AFU ID'}, not ${expected}`);
}

async function runChild(job: Job, signal: AbortSignal): Promise<string> {
  signal.throwIfAborted();
  const child = spawn(process.execPath, [...process.execArgv, CHILD, JSON.stringify(job)]);
  const kill = (): boolean => child.kill('SIGKILL');
  signal.addEventListener('abort', kill);
  try {
    const [, answer, complaints] = await Promise.all([
      once(child, 'close'),
      text(child.stdout),
      text(child.stderr),
    ]);
    if (child.signalCode) throw new Error(`the programming process was ended by ${child.signalCode}`);
    if (child.exitCode !== 0) throw new Error(complaints.trim().split('\n').at(-1));
    return answer;
  } finally {
    signal.removeEventListener('abort', kill);
  }
}
