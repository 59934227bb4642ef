import assert from 'node:assert/strict';
import { mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { removeAbandoned } from '../../../../scripts/lab/node/cgroups.ts';
import { scratchDirectory } from '../../../support/scratch.ts';

describe("clearing up other labs' cgroups", () => {
  it('removes those of killed labs, and leaves those that are starting, live or no lab', () => {
    const [now, old] = [Date.now(), Date.now() - 3_600_000].map((time) => `berth-lab-${time}`);
    // A folder with a file refuses rmdir, as a cgroup with a process does.
    const parent = scratchDirectory({ [`${old}-live/system/process`]: '' });
    for (const path of [
      `${now}-killed/system`,
      `${now}-killed/kubepods/pod`,
      `${old}-killed-while-starting`,
      `${now}-starting`,
      'other/system',
    ]) {
      mkdirSync(join(parent, path), { recursive: true });
    }
    removeAbandoned(parent);
    assert.deepEqual(readdirSync(parent).sort(), [`${old}-live`, `${now}-starting`, 'other']);
  });
});
