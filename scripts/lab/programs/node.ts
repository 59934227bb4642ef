import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { run } from '../processes.ts';

/** The real files behind a `node` command. A version manager's shims cannot run on a node or in an image. */
export async function behindShim(command: string): Promise<{ node: string; npm: string }> {
  const node = (await run([command, '--print', 'process.execPath'])).trim();
  // Some managers replace even the npm beside the real binary with a script.
  const bundled = join(dirname(node), '../lib/node_modules/npm/bin/npm-cli.js');
  return { node, npm: existsSync(bundled) ? bundled : join(dirname(node), 'npm') };
}
