import { createRequire } from 'node:module';
import { join } from 'node:path';
import { build } from 'esbuild';
import { scratchDirectory } from './scratch.ts';

const bundles = new Map();

async function bundle(source) {
  const outfile = join(scratchDirectory(), 'child.cjs');
  const koffi = createRequire(import.meta.url).resolve('koffi');
  await build({
    entryPoints: [source],
    outfile,
    bundle: true,
    platform: 'node',
    alias: { koffi },
    external: [koffi],
    // The agent names the source file next.
    banner: { js: 'process.argv.splice(2, 1);' },
  });
  return outfile;
}

/** Makes a suite run the agent's child from a bundle, as a release does. Loading TypeScript would take most of its time. */
export function useBundledChild(source) {
  const { execArgv } = process;
  before(async () => {
    if (!bundles.has(source)) bundles.set(source, await bundle(source));
    process.execArgv = [bundles.get(source)];
  });
  after(() => {
    process.execArgv = execArgv;
  });
}
