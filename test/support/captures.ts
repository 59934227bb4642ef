import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { removeFolder, scratchDirectory } from './scratch.ts';

const shared = process.env.BERTH_SHARED;

/** For suites that read other people's data, which is not in the repository. */
export const describeWithShared = shared ? describe : describe.skip;

export const sharedPath = (...parts) => join(shared, ...parts);

// Thousands of small files fill memory, and leave a disk many times faster before the kernel has written them out.
const unpacked = [];
afterEach(() => {
  for (const root of unpacked.splice(0)) removeFolder(root);
});

/** Unpacks a capture of a real machine for the length of the test, and returns its host root. */
export function unpackCapture(name) {
  const root = scratchDirectory();
  execFileSync('tar', ['-xzf', sharedPath('hardware/sysfs', `${name}.tar.gz`), '-C', root]);
  unpacked.push(root);
  return root;
}
