import assert from 'node:assert/strict';
import { chmodSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { behindShim } from '../../../../scripts/lab/programs/node.ts';
import { scratchDirectory } from '../../../support/scratch.ts';

describe("a version manager's Node.js", () => {
  it('is traced from its shim to the real binary and the real npm', async () => {
    const shim = join(scratchDirectory({ node: `#!/bin/sh\nexec '${process.execPath}' "$@"\n` }), 'node');
    chmodSync(shim, 0o755);
    const { node, npm } = await behindShim(shim);
    assert.equal(node, process.execPath);
    assert.match(realpathSync(npm), /npm\/bin\/npm-cli\.js$/);
  });
});
