import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { scratchDirectory } from './scratch.ts';

const shared = process.env.BERTH_SHARED;

/** For suites that read other people's data, which is not in the repository. */
export const describeWithShared = shared ? describe : describe.skip;

export const sharedPath = (...parts) => join(shared, ...parts);

/** Unpacks a capture of a real machine and returns its host root. */
export function unpackCapture(name) {
  const root = scratchDirectory();
  execFileSync('tar', ['-xzf', sharedPath('hardware/sysfs', `${name}.tar.gz`), '-C', root]);
  return root;
}
