import { createHash } from 'node:crypto';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { interrupted, messageOf, run } from '../processes.ts';

export interface Download {
  /** A program, or a gzipped tar archive. */
  url: string;
  /** The maker's SHA-256 file for it: a bare hash, or lines as sha256sum prints them. */
  checksums: string;
  /** The program's name, where the URL has another. */
  saveAs?: string;
  /** How many leading folders to drop from an archive's paths. */
  strip?: number;
}

/** Puts a file of a maker's release into a folder, if it matches the checksum published beside it. */
export async function downloadRelease(download: Download, directory: string): Promise<void> {
  const { url, checksums, saveAs, strip = 0 } = download;
  const name = basename(url);
  const expected = publishedHash((await get(checksums)).toString(), name);
  if (expected === undefined) throw new Error(`${checksums} has no checksum for ${name}`);
  const content = await get(url);
  const actual = createHash('sha256').update(content).digest('hex');
  if (actual !== expected) throw new Error(`${url} has SHA-256 ${actual}, but its maker says ${expected}`);

  await mkdir(directory, { recursive: true });
  const file = join(directory, saveAs ?? name);
  await writeFile(file, content, { mode: 0o755 });
  if (/\.(tgz|tar\.gz)$/.test(name)) {
    await run(['tar', '-xzf', file, '-C', directory, '--no-same-owner', `--strip-components=${strip}`]);
    await rm(file);
  }
}

function publishedHash(checksums: string, name: string): string | undefined {
  for (const [, hash, file] of checksums.matchAll(/^([0-9a-f]{64})(?: +\*?(\S+))?\s*$/gm)) {
    if (file === undefined || basename(file) === name) return hash;
  }
  return undefined;
}

async function get(url: string): Promise<Buffer> {
  const response = await fetch(url, { signal: interrupted }).catch((error: Error) => {
    throw new Error(`${url}: ${messageOf(error.cause ?? error)}`);
  });
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
  return Buffer.from(await response.arrayBuffer());
}
