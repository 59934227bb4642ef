// npm run bench -- NAME [its options]
import { join } from 'node:path';
import { runLab } from '../lab/launcher.ts';
import { PROJECT } from '../lab/layout.ts';
import type { Profiles } from '../lab/plan.ts';
import { catchSignals, failureStatus } from '../lab/processes.ts';

/** Each is a file here, with the lab that it runs in. */
const BENCHMARKS: Record<string, Profiles> = {
  agent: { 'node-1': 'nvidia', 'node-2': 'amd' },
  features: { 'node-1': 'nvidia', 'node-2': 'amd' },
};

const [name = '', ...options] = process.argv.slice(2);
const nodes = BENCHMARKS[name];
if (!nodes) {
  console.error(`Usage: npm run bench -- ${Object.keys(BENCHMARKS).join('|')}`);
  process.exit(2);
}
catchSignals();
const script = join(import.meta.dirname, `${name}.ts`);
process.exitCode = await runLab({
  nodes,
  command: [process.execPath, '--import=tsx', script, ...options],
  cwd: PROJECT,
}).catch(failureStatus);
