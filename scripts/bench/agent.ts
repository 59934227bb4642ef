// The agent as deployed, on two real kubelets with 8 simulated GPUs each.
import { cpus } from 'node:os';
import { setTimeout } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { agentHttp, agentPid, sumOfSamples } from '../lab/agent.ts';
import { simulatedHardware } from '../lab/hardware/profiles.ts';
import { kubectl } from '../lab/kubectl.ts';
import { hardwareRoot, NODE_NAMES } from '../lab/layout.ts';
import { addEveryFamily, holdEveryGpu } from './agent-load.ts';
import { type Subject, timeAllocations, timeFault, timeReturn } from './agent-timings.ts';
import { childrenOf, cpuSeconds, residentMiB } from './process.ts';
import { type Figure, percentile, report } from './report.ts';

const ALLOCATIONS = 2000;
const RESTARTS = 5;
const FAULTS = 8;
const QUIET_MS = 12_000;
const SCRAPE_INTERVAL_MS = 30_000;

const { values: flags } = parseArgs({
  options: {
    minutes: { type: 'string', default: '10' },
    'every-family': { type: 'boolean' },
    held: { type: 'boolean' },
  },
});
const minutes = Number(flags.minutes);
if (!(minutes > 0)) throw new Error('--minutes takes a positive number');

const subjects = NODE_NAMES.map((node): Subject => {
  const offers = simulatedHardware(hardwareRoot(node)).map((hardware) => hardware.offers);
  return { node, resource: offers[0]?.resource ?? '', ids: offers.flatMap(({ ids }) => ids) };
});
const pids = NODE_NAMES.map(agentPid);
const agents = await Promise.all(NODE_NAMES.map(agentHttp));

/** Writes to an agent's objects, as the API server counts them. It cannot tell an agent's of a Node's status from a kubelet's, so the agents count those. */
async function apiWrites(): Promise<number> {
  const writes =
    /^apiserver_request_total\{.*resource="(nodes|nodeinventories|noderesourcetopologies)".*subresource="",verb="(PATCH|POST|PUT|DELETE)"/;
  const pages = await Promise.all(agents.map(async (get) => (await get('/metrics')).text));
  return (
    sumOfSamples(await kubectl('get', '--raw=/metrics'), writes) +
    sumOfSamples(pages.join('\n'), /^berth_node_writes_total/)
  );
}

/** Until the inventories have stood still for longer than the agents take to learn of a holder. */
async function settle(): Promise<void> {
  for (let before, now = await apiWrites(); before !== now; [before, now] = [now, await apiWrites()])
    await setTimeout(QUIET_MS);
}

async function measureIdling(): Promise<Figure[]> {
  await settle();
  console.error(`bench: idling for ${minutes} min`);
  const [writesBefore, cpuBefore, startedAt] = [await apiWrites(), pids.map(cpuSeconds), performance.now()];
  const elapsedMs = (): number => performance.now() - startedAt;
  for (const endMs = minutes * 60_000; elapsedMs() < endMs;) {
    await Promise.all(agents.map((get) => get('/metrics')));
    await setTimeout(Math.min(SCRAPE_INTERVAL_MS, endMs - elapsedMs()));
  }
  const cpu = pids.map((pid, index) => (100_000 * (cpuSeconds(pid) - (cpuBefore[index] ?? 0))) / elapsedMs());
  const children = pids.map((pid) => childrenOf(pid).reduce((sum, child) => sum + residentMiB(child), 0));
  const memory = pids.map(residentMiB);
  const writes = (await apiWrites()) - writesBefore;
  return [
    { name: `RSS after ${minutes} min`, unit: 'MiB', values: memory, limit: flags['every-family'] ? 90 : 80 },
    { name: 'RSS of resident children', unit: 'MiB', values: children },
    { name: 'Idle CPU, children included', unit: '%', values: cpu, limit: 0.5 },
    { name: 'API writes while idle, by either', unit: '', values: pids.map(() => writes), limit: 0 },
  ];
}

/** One node at a time, so that they do not slow each other. */
async function sample(
  runs: number,
  measure: (subject: Subject, run: number) => Promise<number | number[]>,
): Promise<number[][]> {
  const samples = [];
  for (const subject of subjects) {
    const values = [];
    for (let run = 0; run < runs; run++) values.push(await measure(subject, run));
    samples.push(values.flat());
  }
  return samples;
}

/** The lowest bucket of the agent's own histogram that holds this share of the calls. */
function handledWithinMs(metrics: string, share: number): number {
  const buckets = metrics.matchAll(
    /^berth_allocate_duration_seconds_bucket\{le="([\d.]+)".*"granted"\} (\d+)$/gm,
  );
  return (
    1000 * Number([...buckets].find(([, , count]) => Number(count) >= share * ALLOCATIONS)?.[1] ?? Infinity)
  );
}

const inMs = (name: string, samples: number[][], fraction: number, limit?: number): Figure => ({
  name,
  unit: 'ms',
  values: samples.map((values) => percentile(values, fraction)),
  limit,
});

if (flags['every-family']) await addEveryFamily();
if (flags.held) await holdEveryGpu(subjects);
const idling = await measureIdling();
console.error('bench: allocating, breaking devices and restarting kubelets');
const allocations = await sample(1, (subject) => timeAllocations(subject, ALLOCATIONS));
const handling = await Promise.all(
  agents.map(async (get) => handledWithinMs((await get('/metrics')).text, 0.99)),
);
const busyMemory = pids.map(residentMiB);
const faults = await sample(FAULTS, (subject, run) =>
  timeFault(subject, subject.ids[run] ?? '', (1000 * run) / FAULTS),
);
const returns = await sample(RESTARTS, timeReturn);

console.log(`${cpus().length} cores of ${cpus()[0]?.model}\n`);
const met = report(
  subjects.map(({ resource, ids }) => `${ids.length} ${resource}`),
  [
    ...idling,
    { name: 'Allocate handled, p99 at most', unit: 'ms', values: handling, limit: 2 },
    inMs('Allocate round trip, median', allocations, 0.5),
    inMs('Allocate round trip, p99', allocations, 0.99),
    { name: `RSS after ${ALLOCATIONS} of them`, unit: 'MiB', values: busyMemory },
    inMs(`Fault to kubelet, worst of ${FAULTS}`, faults, 1, 2000),
    inMs(`Kubelet's return to devices, worst of ${RESTARTS}`, returns, 1, 1000),
  ],
);
process.exitCode = met ? 0 : 1;
