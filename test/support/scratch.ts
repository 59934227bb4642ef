import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, statfsSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

const MEMORY = '/dev/shm';

/** Simulated machines are thousands of small files, some of them programs and device nodes. */
function memoryWillDo() {
  if (process.platform !== 'linux') return false;
  const mount = readFileSync('/proc/mounts', 'utf8')
    .split('\n')
    .findLast((line) => line.includes(` ${MEMORY} tmpfs `));
  if (mount === undefined || /noexec|nodev/.test(mount)) return false;
  const { bavail, bsize } = statfsSync(MEMORY);
  return bavail * bsize > 2 ** 31;
}

/** Several times faster than rmSync. */
export const removeFolder = (path) => void execFileSync('rm', ['-rf', path]);

const parent = mkdtempSync(join(memoryWillDo() ? MEMORY : tmpdir(), 'berth-'));
process.on('exit', () => removeFolder(parent));

/** A new directory that holds the given files and is removed when the tests end. */
export function scratchDirectory(files = {}) {
  const root = mkdtempSync(`${parent}/`);
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content);
  }
  return root;
}
