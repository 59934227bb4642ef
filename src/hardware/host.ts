import {
  closeSync,
  existsSync,
  open,
  read,
  readdirSync,
  readFile,
  readlinkSync,
  realpathSync,
  statSync,
} from 'node:fs';
import { basename, join, relative } from 'node:path';
import { promisify } from 'node:util';

const [openFile, readOnce, readWhole] = [promisify(open), promisify(read), promisify(readFile)];
const SHORT_ATTRIBUTE_BYTES = 128;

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

  /** Where this process finds an absolute host path. */
  locate(path: string): string {
    return this.root === '/' ? path : this.root + path;
  }

  exists(path: string): boolean {
    return existsSync(this.locate(path));
  }

  /** The names in a directory, sorted, optionally only those that match. */
  list(directory: string, pattern?: RegExp): string[] {
    const names = unlessAbsent(() => readdirIfThere(this.locate(directory))) ?? [];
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
      return await readWhole(this.locate(path));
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

  /** As `optionalText`, at half the cost, for the first few words of an attribute that is read every second. */
  async poll(path: string): Promise<string | undefined> {
    let descriptor;
    try {
      descriptor = await openFile(this.locate(path), 'r');
      const { buffer, bytesRead } = await readOnce(
        descriptor,
        Buffer.allocUnsafe(SHORT_ATTRIBUTE_BYTES),
        0,
        SHORT_ATTRIBUTE_BYTES,
        null,
      );
      return buffer.toString('utf8', 0, bytesRead).trim();
    } catch {
      return undefined;
    } finally {
      if (descriptor !== undefined) closeSync(descriptor);
    }
  }

  /** Throws unless /sys is there at all. An unmounted /sys would otherwise look like a machine with nothing in it. */
  requireSysfs(): void {
    if (this.list('/sys').length === 0) throw new Error(`${this.locate('/sys')} is missing or empty`);
  }
}

// Most families are absent from any one machine and looked for every second, and an exception is slow.
function readdirIfThere(directory: string): string[] {
  return statSync(directory, { throwIfNoEntry: false }) ? readdirSync(directory) : [];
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
