import { existsSync, readdirSync, readlinkSync, realpathSync, statSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { basename, join, relative } from 'node:path';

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

  constructor(root: string) {
    if (!statSync(root, { throwIfNoEntry: false })?.isDirectory())
      throw new Error(`the host root ${root} is not a directory`);
    this.root = realpathSync(root);
  }

  /** Where this process finds a host path. */
  locate(path: string): string {
    return join(this.root, path);
  }

  exists(path: string): boolean {
    return existsSync(this.locate(path));
  }

  /** The names in a directory, sorted, optionally only those that match. */
  list(directory: string, pattern?: RegExp): string[] {
    const names = unlessAbsent(() => readdirSync(this.locate(directory))) ?? [];
    return (pattern ? names.filter((name) => pattern.test(name)) : names).sort();
  }

  /** The last part of a link's target, which is how sysfs names a driver. The link may dangle. */
  linkName(path: string): string | undefined {
    return unlessAbsent(() => basename(readlinkSync(this.locate(path))));
  }

  /** The host path that remains once all links are followed. */
  realPath(path: string): string | undefined {
    return unlessAbsent(() => join('/', relative(this.root, realpathSync.native(this.locate(path)))));
  }

  async bytes(path: string): Promise<Buffer | undefined> {
    try {
      return await readFile(this.locate(path));
    } catch (error) {
      if (isAbsence(error)) return undefined;
      throw new Error(`cannot read ${path}: ${(error as NodeJS.ErrnoException).code}`, { cause: error });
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

  /** Throws unless /sys is there at all. An unmounted /sys would otherwise look like a machine with nothing in it. */
  requireSysfs(): void {
    if (this.list('/sys').length === 0) throw new Error(`${this.locate('/sys')} is missing or empty`);
  }
}

function isAbsence(error: unknown): boolean {
  const code = (error as NodeJS.ErrnoException).code;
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
