// Times the admission core alone, with no cluster.
import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { build } from 'esbuild';
import { COORDINATOR_V8_FLAGS, TIGHT_HEAP } from '../../../src/process/v8-flags.ts';
import { CACHE } from '../../lab/layout.ts';
import { exitStatus, interrupted } from '../../lab/processes.ts';

/** As in the coordinator's Deployment. */
const HEAP_FLAG = '--max-semi-space-size=4';
const ROOMY = '--roomy-heap';

/** The cases are bundled as the coordinator is, since tsx names each closure as it is made, which is slow. */
export async function benchCore(options: string[] = []): Promise<number> {
  const outfile = join(CACHE, 'bench-core.cjs');
  await build({
    entryPoints: [join(import.meta.dirname, 'cases.ts')],
    outfile,
    bundle: true,
    platform: 'node',
  });
  const asDeployed = COORDINATOR_V8_FLAGS.filter((flag) => flag !== TIGHT_HEAP || !options.includes(ROOMY));
  const flags = [HEAP_FLAG, ...asDeployed, '--expose-gc'];
  const rest = options.filter((option) => option !== ROOMY);
  return exitStatus(
    spawn(process.execPath, [...flags, outfile, ...rest], { stdio: 'inherit', signal: interrupted }),
  );
}
