import { execFileSync } from 'node:child_process';
import {
  appendFileSync,
  existsSync,
  linkSync,
  mkdirSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { uptime } from 'node:os';
import { dirname, join, relative } from 'node:path';

/** A simulated machine's files. Paths are the ones they have on that machine. */
export class Tree {
  readonly root: string;

  constructor(root: string) {
    this.root = root;
    for (const directory of [
      '/sys/bus/pci/devices',
      '/sys/kernel/debug',
      '/proc/driver',
      '/dev',
      '/run/nvidia',
    ])
      this.directory(directory);
    for (const file of ['/proc/modules', '/dev/kmsg']) appendFileSync(join(root, file), '');
  }

  exists(path: string): boolean {
    return existsSync(join(this.root, path));
  }

  directory(path: string): void {
    mkdirSync(join(this.root, path), { recursive: true });
  }

  /** Each value appears whole, as it does in sysfs. An undefined one is left out. */
  write(directory: string, files: Record<string, string | number | undefined>): void {
    for (const [name, value] of Object.entries(files)) {
      if (value === undefined) continue;
      const path = join(this.root, directory, name);
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(`${path}~`, `${value}\n`);
      renameSync(`${path}~`, path);
    }
  }

  append(path: string, line: string): void {
    appendFileSync(join(this.root, path), `${line}\n`);
  }

  link(path: string, target: string): void {
    this.remove(path);
    this.directory(dirname(path));
    symlinkSync(relative(dirname(path), target), join(this.root, path));
  }

  /** A twin of /dev/null, or a plain file for a user who may not make one. */
  deviceNode(path: string): void {
    if (this.exists(path)) return;
    this.directory(dirname(path));
    if (process.getuid?.() !== 0) return writeFileSync(join(this.root, path), '');
    // Node.js has no mknod, and starting the program for each of a hundred nodes is slow.
    const original = join(this.root, '.null');
    if (!existsSync(original)) execFileSync('mknod', ['-m', '666', original, 'c', '1', '3']);
    linkSync(original, join(this.root, path));
  }

  remove(...paths: string[]): void {
    for (const path of paths) rmSync(join(this.root, path), { recursive: true, force: true });
  }

  loadModule(name: string): void {
    if (this.exists(`/sys/module/${name}/initstate`)) return;
    this.write(`/sys/module/${name}`, { initstate: 'live' });
    this.append('/proc/modules', `${name} 16384 0 - Live 0x0000000000000000`);
  }

  kernelLog(text: string, secondsSinceBoot = uptime()): void {
    this.append('/dev/kmsg', `4,0,${Math.round(secondsSinceBoot * 1e6)},-;${text}`);
  }
}
