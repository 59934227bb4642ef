// Runs the coordinator over a large simulated cluster, at each size in a lab of its own.
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { type Contender, measureEach } from '../contenders.ts';
import { type Figure, report } from '../report.ts';
import type { Result } from './measure.ts';
import type { Phase } from './phases.ts';
import { parseSize, type Size } from './size.ts';

const SIZES = ['500,5000,1000', '5000,50000,1000'];
const BERTH: Contender = { is: 'berth', serveV1beta1: true };
const LIMIT = { peakMiB: 1024, turnMs: 100, callMs: 20, takeOverSeconds: 10 };

type Measured = Result & { size: Size };

export async function benchScale(args: string[]): Promise<number> {
  const { values } = parseArgs({
    args,
    options: { size: { type: 'string', multiple: true, default: SIZES }, profile: { type: 'string' } },
  });
  const sizes = values.size.map(parseSize);
  // A profile of the minified program has no names.
  if (values.profile !== undefined) process.env.BERTH_READABLE_BUILD = '1';

  const runs: Measured[] = [];
  for (const size of sizes) {
    const profile = values.profile && resolve(values.profile, `${size.nodes}-nodes`);
    const script = join(import.meta.dirname, 'measure.ts');
    const results = await measureEach<Result>(new Map([[titleOf(size), BERTH]]), {
      script,
      load: { size, profile },
    });
    for (const result of results.values()) runs.push({ ...result, size });
  }

  const met = runs.map(({ size, phases }) => {
    console.log(`\n${titleOf(size)}\n`);
    return report(
      phases.map(({ name }) => name),
      byPhase(phases),
    );
  });
  console.log();
  met.push(report(sizes.map(titleOf), bySize(runs)));
  const [small, large] = [runs[0], runs.at(-1)];
  if (small && large && small !== large) {
    console.log();
    met.push(report(['The last size against the first'], growth(small, large)));
  }
  return met.every(Boolean) ? 0 : 1;
}

function titleOf({ nodes, workloads, queues }: Size): string {
  return `${nodes} nodes, ${workloads} waiting, ${queues} queues`;
}

function rowsOf<T>(
  columns: readonly T[],
): (name: string, unit: string, read: (column: T) => number, limit?: number) => Figure {
  return (name, unit, read, limit) => ({ name, unit, values: columns.map(read), limit });
}

function byPhase(phases: readonly Phase[]): Figure[] {
  const row = rowsOf(phases);
  return [
    row('Wall time', 's', (each) => each.wallSeconds),
    row("The coordinator's CPU", 's', (each) => each.ownCpuSeconds),
    row("The API server's CPU", 's', (each) => each.serverCpuSeconds),
    row('Peak RSS', 'MiB', (each) => each.peakMiB, LIMIT.peakMiB),
    row('Longest turn of the event loop, CPU', 'ms', (each) => each.longestTurn.cpuMs, LIMIT.turnMs),
    row('By the clock, less waits for a core', 'ms', (each) => each.longestTurn.ownMs),
    row('By the clock', 'ms', (each) => each.longestTurn.wallMs),
    row('Webhook calls', '', (each) => each.calls),
    row('Their p99, CPU', 'ms', (each) => each.callP99.cpuMs),
    row('By the clock, less waits for a core', 'ms', (each) => each.callP99.ownMs, LIMIT.callMs),
    row('By the clock', 'ms', (each) => each.callP99.wallMs),
  ];
}

function bySize(runs: readonly Measured[]): Figure[] {
  const row = rowsOf(runs);
  return [
    row('From winning the Lease to an admission', 's', (each) => each.takeOverSeconds, LIMIT.takeOverSeconds),
    row("The new leader's writes to Workloads that go on waiting", '', (each) => each.takeOverRewrites),
    row('A new rule: Node writes for each real agent', '', ({ rule }) => rule.nodeWritesPerAgent, 1),
    row('Inventory writes for each', '', ({ rule }) => rule.inventoryWritesPerAgent, 1),
    row(
      "The coordinator's writes to either, as all nodes follow",
      '',
      ({ rule }) => rule.coordinatorWrites,
      0,
    ),
    row('Its writes to NodePolicies', '', ({ rule }) => rule.policyWrites),
    row('Admissions during the churn', '', (each) => each.churnAdmissions),
  ];
}

function growth(small: Measured, large: Measured): Figure[] {
  const ratio = (read: (run: Measured) => number): number => read(large) / read(small);
  const load = Math.max(
    ratio(({ size }) => size.nodes),
    ratio(({ size }) => size.workloads),
  );
  const row = (name: string, read: (run: Measured) => number): Figure => ({
    name,
    unit: 'times',
    values: [ratio(read)],
    limit: load,
  });
  const sum = (phases: readonly Phase[], of: 'wallSeconds' | 'ownCpuSeconds'): number =>
    phases.reduce((total, phase) => total + phase[of], 0);
  return [
    row('Wall time', ({ phases }) => sum(phases, 'wallSeconds')),
    row("The coordinator's CPU", ({ phases }) => sum(phases, 'ownCpuSeconds')),
    ...small.phases.map(({ name }, index) =>
      row(`Its CPU, ${name}`, ({ phases }) => phases[index]?.ownCpuSeconds ?? NaN),
    ),
    row('Peak RSS', ({ phases }) => Math.max(...phases.map(({ peakMiB }) => peakMiB))),
    row('From winning the Lease to an admission', (each) => each.takeOverSeconds),
  ];
}
