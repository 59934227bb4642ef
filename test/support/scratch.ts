import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

const parent = mkdtempSync(join(tmpdir(), 'berth-'));
process.on('exit', () => rmSync(parent, { recursive: true, force: true }));

/** A new directory that holds the given files and is removed when the tests end. */
export function scratchDirectory(files = {}) {
  const root = mkdtempSync(`${parent}/`);
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content);
  }
  return root;
}
