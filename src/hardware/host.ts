import {
  accessSync,
  closeSync,
  constants,
  existsSync,
  lstatSync,
  opendirSync,
  openSync,
  read,
  readdirSync,
  readFile,
  readlinkSync,
  realpathSync,
  statSync,
} from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { basename, dirname, join, normalize, relative } from 'node:path';
import { promisify } from 'node:util';

const [readOnce, readWhole] = [promisify(read), promisify(readFile)];
const SHORT_ATTRIBUTE_BYTES = 128;
/** Links here are relative, so they stay inside the root. These are also the paths that are read every second. */
const KERNEL_TREES = /^\/(sys|proc|dev)(\/|$)/;
/** The kernel's own limit. */
const MAX_LINKS = 40;
/** The agent's pod has only a few subfolders of these. */
const MOUNTED_IN_PART = /^\/(var|run)(\/|$)/;
/** All of the host's files, for a privileged process that has the host's /proc. */
const INIT_ROOT = '/proc/1/root';

/** A link leads out of what is mounted, so nothing tells whether its target exists. */
class OutOfSight extends Error {}

/**
 * A machine's files, addressed by the paths they have on that machine.
 *
 * Absent is an answer (`undefined`, or an empty list); unreadable is an error, so that no caller mistakes
 * a failed read for missing hardware.
 *
 * Listings and links are synchronous: the kernel answers them from memory, at a tenth of the cost of a trip
 * through the thread pool. Contents are asynchronous, because reading an attribute runs driver code, which
 * can hang.
 */
export class Host {
  readonly root: string;
  /** The listings of the look that is under way, and of the last one. */
  #look: Map<string, readonly string[]> | undefined;
  #lastLook = new Map<string, readonly string[]>();

  constructor(root: string) {
    if (!statSync(root, { throwIfNoEntry: false })?.isDirectory())
      throw new Error(`the host root ${root} is not a directory`);
    this.root = realpathSync(root);
  }

  /** Where this process finds an absolute host path. Links are followed as the host would follow them. */
  locate(path: string): string {
    if (!path.startsWith('/')) throw new Error(`the host path ${path} is not absolute`);
    if (this.root === '/') return path;
    if (KERNEL_TREES.test(path)) return this.root + path;
    const { place, outOfSight } = resolveInside(this.root, path);
    if (!outOfSight) return place;
    if (!seesThroughInit(this.root)) throw new OutOfSight(outOfSight);
    return resolveInside(this.root + INIT_ROOT, path).place;
  }

  exists(path: string): boolean {
    try {
      return existsSync(this.locate(path));
    } catch (error) {
      if (codeOf(error) === 'ELOOP' || error instanceof OutOfSight) return false;
      throw error;
    }
  }

  /** The names in a directory, sorted, optionally only those that match. */
  list(directory: string, pattern?: RegExp): string[] {
    const names = this.#look?.get(directory) ?? this.#readDirectory(directory);
    this.#look?.set(directory, names);
    return names.filter((name) => pattern?.test(name) ?? true);
  }

  /** Lists each directory only once for all of this synchronous work. Several families poll the same ones. */
  inOneLook<T>(work: () => T): T {
    if (this.#look) return work();
    const look = (this.#look = new Map<string, readonly string[]>());
    try {
      return work();
    } finally {
      [this.#look, this.#lastLook] = [undefined, look];
    }
  }

  // Most families are absent from any one machine and looked for every second, and an exception is slow.
  #readDirectory(directory: string): string[] {
    const names = unlessAbsent(() => {
      const place = this.locate(directory);
      const isThere = this.#lastLook.get(directory)?.length || statSync(place, { throwIfNoEntry: false });
      return isThere ? readdirSync(place) : [];
    });
    return names?.sort() ?? [];
  }

  /** The last part of a link's target, which is how sysfs names a driver. The link may dangle. */
  linkName(path: string): string | undefined {
    return unlessAbsent(() => basename(readlinkSync(`${this.locate(dirname(path))}/${basename(path)}`)));
  }

  /** The host path that remains once all links are followed. */
  realPath(path: string): string | undefined {
    return unlessAbsent(() => {
      const place = this.locate(path);
      const initRoot = this.root + INIT_ROOT;
      // Only the kernel can follow that link, and `locate` has followed the others.
      if (place.startsWith(`${initRoot}/`)) return statSync(place) && place.slice(initRoot.length);
      return join('/', relative(this.root, realpathSync.native(place)));
    });
  }

  async bytes(path: string): Promise<Buffer | undefined> {
    try {
      return await readWhole(this.locate(path));
    } catch (error) {
      return absentOrThrow(path, error);
    }
  }

  /** A file's text, without the white space around it. */
  async text(path: string): Promise<string | undefined> {
    return (await this.bytes(path))?.toString().trim();
  }

  /** As `text`, for a nice-to-have attribute: drivers refuse those with all sorts of error codes. */
  async optionalText(path: string): Promise<string | undefined> {
    return this.text(path).catch(() => undefined);
  }

  /** As `text`, but much cheaper, for the first few words of a sysfs attribute. */
  async attribute(path: string): Promise<string | undefined> {
    let descriptor;
    try {
      // Only the read runs driver code.
      descriptor = openSync(this.locate(path), 'r');
      const { buffer, bytesRead } = await readOnce(
        descriptor,
        Buffer.allocUnsafe(SHORT_ATTRIBUTE_BYTES),
        0,
        SHORT_ATTRIBUTE_BYTES,
        null,
      );
      return buffer.toString('utf8', 0, bytesRead).trim();
    } catch (error) {
      return absentOrThrow(path, error);
    } finally {
      if (descriptor !== undefined) closeSync(descriptor);
    }
  }

  /** As `attribute`, for one that a driver may refuse. */
  poll(path: string): Promise<string | undefined> {
    return this.attribute(path).catch(() => undefined);
  }

  /** False on a read-only mount too. */
  isWritable(path: string): boolean {
    try {
      accessSync(this.locate(path), constants.W_OK);
      return true;
    } catch {
      return false;
    }
  }

  /** Gives a value to a sysfs attribute, as `echo` does. It never makes or truncates a file. */
  async write(path: string, value: string): Promise<void> {
    if (!normalize(path).startsWith('/sys/')) throw new Error(`${path} is not in sysfs`);
    try {
      await writeFile(this.locate(path), `${value}\n`, { flag: constants.O_WRONLY | constants.O_APPEND });
    } catch (error) {
      throw new Error(`cannot write ${value} to ${path}: ${codeOf(error)}`, { cause: error });
    }
  }

  /** Throws unless /sys is there at all. An unmounted /sys would otherwise look like a machine with nothing in it. */
  requireSysfs(): void {
    if (this.list('/sys').length === 0) throw new Error(`${this.locate('/sys')} is missing or empty`);
  }

  /** The same for /proc, without listing every process. */
  requireProcfs(): void {
    const directory = unlessAbsent(() => opendirSync(this.locate('/proc'), { bufferSize: 1 }));
    try {
      if (!directory?.readSync()) throw new Error(`${this.locate('/proc')} is missing or empty`);
    } finally {
      directory?.closeSync();
    }
  }
}

/**
 * Follows links as after chroot: an absolute target starts at the root, and `..` stops there. `outOfSight` names
 * a link whose target may be missing only because its folder is not mounted.
 */
function resolveInside(root: string, path: string): { place: string; outOfSight?: string } {
  const ahead: { name: string; link?: string }[] = path.split('/').map((name) => ({ name }));
  let reached = root;
  let links = 0;
  for (let step = ahead.shift(); step; step = ahead.shift()) {
    if (step.name === '' || step.name === '.') continue;
    if (step.name === '..') {
      if (reached !== root) reached = dirname(reached);
      continue;
    }
    const next = `${reached}/${step.name}`;
    const unresolved = (): string => [next, ...ahead.map(({ name }) => name)].join('/');
    let target;
    try {
      const entry = lstatSync(next, { throwIfNoEntry: false });
      if (!entry) {
        const isMounted = reached !== root && !MOUNTED_IN_PART.test(reached.slice(root.length));
        return { place: unresolved(), outOfSight: isMounted ? undefined : step.link };
      }
      target = entry.isSymbolicLink() ? readlinkSync(next) : undefined;
    } catch {
      // Whoever uses the path meets the same error, and knows what it means.
      return { place: unresolved() };
    }
    if (target === undefined) {
      reached = next;
      continue;
    }
    if (++links > MAX_LINKS) throw Object.assign(new Error(`cannot read ${path}: ELOOP`), { code: 'ELOOP' });
    if (target.startsWith('/')) reached = root;
    const link = `${next.slice(root.length)} links to ${target}, which is not mounted`;
    ahead.unshift(...target.split('/').map((name) => ({ name, link })));
  }
  return { place: reached };
}

/** In a copy of a host's files, that link would lead to this machine's. The host's own has the same /proc. */
function seesThroughInit(root: string): boolean {
  try {
    const [ours, its] = [statSync(`${root}/proc`), statSync(`${root}${INIT_ROOT}/proc`)];
    return ours.dev === its.dev && ours.ino === its.ino;
  } catch {
    return false;
  }
}

function codeOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException).code;
}

function absentOrThrow(path: string, error: unknown): undefined {
  if (isAbsence(error)) return undefined;
  throw new Error(`cannot read ${path}: ${codeOf(error) ?? (error as Error).message}`, { cause: error });
}

function isAbsence(error: unknown): boolean {
  const code = codeOf(error);
  // ENODEV is what an open attribute answers once its device has been removed.
  return code === 'ENOENT' || code === 'ENOTDIR' || code === 'ENODEV';
}

function unlessAbsent<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (isAbsence(error)) return undefined;
    throw error;
  }
}
