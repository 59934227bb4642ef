import { type ChildProcess, spawn } from 'node:child_process';
import { extname } from 'node:path';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { fileURLToPath } from 'node:url';
import type { Host } from '../../host.ts';

// The child lies beside this code, both as source and in the bundle.
const CHILD = fileURLToPath(new URL(`./nvml-child${extname(import.meta.url)}`, import.meta.url));

// The driver container of NVIDIA's operator keeps its files under /run/nvidia/driver.
const DRIVER_ROOTS = ['/run/nvidia/driver', ''];
const LIBRARY_DIRECTORIES = [
  ...['x86_64', 'aarch64', 'powerpc64le'].flatMap((machine) => [
    `/usr/lib/${machine}-linux-gnu`,
    `/usr/lib/${machine}-linux-gnu/nvidia/current`,
  ]),
  '/usr/lib64',
  '/usr/lib',
  '/usr/local/nvidia/lib64',
  '/usr/local/glibc/usr/lib',
  '/usr/local/lib',
];

/** The library has to match the kernel module, and after an upgrade the usual link may lead to a newer one. */
export function findNvmlLibrary(host: Host, driverVersion: string | undefined): string | undefined {
  const directories = DRIVER_ROOTS.flatMap((root) =>
    LIBRARY_DIRECTORIES.map((directory) => root + directory),
  );
  const path = [driverVersion ?? '1', '1']
    .flatMap((version) => directories.map((directory) => `${directory}/libnvidia-ml.so.${version}`))
    .find((candidate) => host.exists(candidate));
  return path && host.locate(path);
}

/** One run of `nvml-child`. */
export class NvmlProcess<Message> {
  /** Why the process failed, or undefined if it did not. One that is stuck in the driver never settles this. */
  readonly ended: Promise<string | undefined>;
  readonly #child: ChildProcess;

  constructor(args: readonly string[], onMessage: (message: Message) => void) {
    const child = spawn(process.execPath, [...process.execArgv, CHILD, ...args], {
      stdio: ['ignore', 'ignore', 'pipe', 'pipe'],
    });
    this.#child = child;
    this.ended = new Promise((resolve) => {
      let complaint = '';
      child.on('error', (error) => resolve(error.message));
      child.on('close', (code, signal) =>
        resolve(
          code === 0 ? undefined : signal ? `it was ended by ${signal}` : complaint || `exit status ${code}`,
        ),
      );
      child.on('spawn', () => {
        createInterface(child.stderr as Readable).on('line', (line) => (complaint = line));
        createInterface(child.stdio[3] as Readable).on('line', (line) => {
          try {
            onMessage(JSON.parse(line) as Message);
          } catch {
            resolve('its answer was cut short');
          }
        });
      });
    });
  }

  kill(): void {
    this.#child.kill('SIGKILL');
  }
}
