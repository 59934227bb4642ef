import { createRequire } from 'node:module';
import { join } from 'node:path';
import { build } from 'esbuild';
import { compileStandIn } from './machine.ts';
import { scratchDirectory } from './scratch.ts';

let bundle;

async function bundleChild() {
  const outfile = join(scratchDirectory(), 'nvml-child.cjs');
  const koffi = createRequire(import.meta.url).resolve('koffi');
  await build({
    entryPoints: ['src/hardware/devices/nvidia/nvml-child.ts'],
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

/** Prepares a suite to ask the stand-in for NVML. Its children run from a bundle, since loading TypeScript takes most of their time. */
export function useNvml() {
  const { execArgv } = process;
  before(async function () {
    this.timeout(600_000);
    const [, child] = await Promise.all([compileStandIn(), (bundle ??= bundleChild())]);
    process.execArgv = [child];
  });
  after(() => {
    process.execArgv = execArgv;
  });
}
