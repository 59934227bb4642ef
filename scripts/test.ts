// npm test [-- unit|cluster|node] [test/PATH]... [mocha's options]
import { spawn } from 'node:child_process';
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { runLab } from './lab/launcher.ts';
import { PROJECT } from './lab/layout.ts';
import { DEFAULT_NODES, type Profiles } from './lab/plan.ts';
import { catchSignals, exitStatus, failureStatus, interrupted, run, type Command } from './lab/processes.ts';
import { whyNoLab } from './lab/requirements.ts';
import type { Tally } from './test-tally.ts';

interface Suite {
  kind: string;
  folder: string;
  /** The lab it runs in, if it needs one. */
  nodes?: Profiles;
}

/** In the order they run. A file belongs to the last suite whose folder holds it. */
const SUITES: Suite[] = [
  { kind: 'unit', folder: 'test/' },
  { kind: 'cluster', folder: 'test/cluster/', nodes: {} },
  { kind: 'node', folder: 'test/node/', nodes: DEFAULT_NODES },
  { kind: 'node', folder: 'test/node-vendors/', nodes: { 'node-1': 'nvidia', 'node-2': 'amd' } },
];

const strict = process.env.CI === 'true';
const args = process.argv.slice(2);
const kind = SUITES.some((suite) => suite.kind === args[0]) ? args.shift() : undefined;
const paths = args.filter((arg) => arg.startsWith('test/'));
const mochaOptions = args.filter((arg) => !paths.includes(arg));

function filesOf(suite: Suite): string[] {
  if (kind !== undefined && kind !== suite.kind) return [];
  return readdirSync('test', { recursive: true, encoding: 'utf8' })
    .map((path) => join('test', path))
    .filter((file) => file.endsWith('.test.ts'))
    .filter((file) => SUITES.findLast(({ folder }) => file.startsWith(folder)) === suite)
    .filter((file) => paths.length === 0 || paths.some((path) => file.startsWith(path)))
    .sort();
}

function runHere([program, ...rest]: Command): Promise<number> {
  const child = spawn(program, rest, { stdio: 'inherit' });
  interrupted.addEventListener('abort', () => child.kill());
  return exitStatus(child);
}

async function runSuite({ nodes }: Suite, files: string[]): Promise<Tally> {
  const directory = mkdtempSync(join(tmpdir(), 'berth-tally-'));
  const tallyFile = (process.env.BERTH_TALLY_FILE = join(directory, 'tally.json'));
  // A filter may leave one suite empty. Only a whole run without tests is an error.
  const ownOptions = ['--require=./scripts/test-tally.ts', '--no-fail-zero'];
  const command: Command = [
    process.execPath,
    'node_modules/.bin/mocha',
    ...ownOptions,
    ...mochaOptions,
    ...files,
  ];
  const running = nodes ? runLab({ nodes, command, cwd: PROJECT, logsOnFailure: true }) : runHere(command);
  const status = await running.catch(failureStatus);

  const finished = existsSync(tallyFile);
  const tally = finished ? (JSON.parse(readFileSync(tallyFile, 'utf8')) as Tally) : none();
  rmSync(directory, { recursive: true });
  // A hook, a file that does not load or the lab itself can fail without any test failing.
  if (status !== 0 || !finished) tally.failed ||= 1;
  return tally;
}

const none = (): Tally => ({ passed: 0, failed: 0, pending: 0 });

async function main(): Promise<number> {
  await run(['npm', 'run', '-s', 'build']);
  const total = none();
  for (const suite of SUITES) {
    const files = filesOf(suite);
    if (files.length === 0) continue;
    const obstacle = suite.nodes && whyNoLab();
    if (obstacle) {
      console.error(`\nNot running ${suite.folder} or the suites after it, because ${obstacle}`);
      if (strict) total.failed += 1;
      break;
    }
    console.log(`\n${suite.kind} tests (${suite.folder})`);
    const tally = await runSuite(suite, files);
    interrupted.throwIfAborted();
    for (const state of ['passed', 'failed', 'pending'] as const) total[state] += tally[state];
  }

  const { passed, failed, pending } = total;
  const skipsFail = strict && pending > 0;
  if (skipsFail) console.error('With CI=true, no test may be skipped.');
  if (passed + failed === 0) console.error('No test ran.');
  console.log(`${passed} passed, ${failed} failed, ${pending} skipped`);
  return passed > 0 && failed === 0 && !skipsFail ? 0 : 1;
}

catchSignals();
process.exitCode = await main().catch(failureStatus);
