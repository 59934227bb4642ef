// npm run bench -- NAME [its options]
import { join } from 'node:path';
import { runLab } from '../lab/launcher.ts';
import { PROJECT } from '../lab/layout.ts';
import { catchSignals, failureStatus } from '../lab/processes.ts';
import { benchAdmission } from './admission/index.ts';

type Benchmark = (options: string[]) => Promise<number>;

function onGpuNodes(file: string): Benchmark {
  return (options) =>
    runLab({
      nodes: { 'node-1': 'nvidia', 'node-2': 'amd' },
      command: [process.execPath, '--import=tsx', join(import.meta.dirname, file), ...options],
      cwd: PROJECT,
    });
}

const BENCHMARKS = new Map([
  ['agent', onGpuNodes('agent.ts')],
  ['features', onGpuNodes('features.ts')],
  ['admission', benchAdmission],
]);

const [name = '', ...options] = process.argv.slice(2);
const benchmark = BENCHMARKS.get(name);
if (!benchmark) {
  console.error(`Usage: npm run bench -- ${[...BENCHMARKS.keys()].join('|')}`);
  process.exit(2);
}
catchSignals();
process.exitCode = await benchmark(options).catch(failureStatus);
