// Feature discovery as deployed, on two real kubelets with 8 simulated GPUs each, timed from a watch on the Node.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { setTimeout } from 'node:timers/promises';
import { pino } from 'pino';
import { AUDIENCE_LABEL, OWNED_LABELS } from '../../src/api/berth/names.ts';
import { audienceOf } from '../../src/api/digest.ts';
import { NODE_FEATURE_RULES, NODE_INVENTORIES, NODE_POLICIES } from '../../src/api/kinds.ts';
import { WatchCache } from '../../src/kube/cache.ts';
import { KubeClient } from '../../src/kube/client.ts';
import { loadKubeConfig } from '../../src/kube/config.ts';
import { NODES } from '../../src/kube/resources.ts';
import { NODE_NAMES, nodePath } from '../lab/layout.ts';
import { waitFor } from '../lab/processes.ts';
import { type Figure, percentile, report } from './report.ts';

const RUNS = 20;
// Lets one change die down before the next.
const PAUSE_MS = 300;
const FEATURES_D = '/etc/kubernetes/node-feature-discovery/features.d';
const KERNEL_LABEL = 'feature.node.kubernetes.io/kernel-version.major';

const config = loadKubeConfig();
if (!config) throw new Error('there is no kubeconfig');
const client = new KubeClient(config);
const nodes = new WatchCache(client, NODES, { log: pino({ level: 'warn' }) });
const stopping = new AbortController();
const watching = nodes.run(stopping.signal);
await nodes.whenSynced;

const labelOf = (node: string, key: string): string | undefined => nodes.get(node)?.metadata?.labels?.[key];

/** From just before `act` to the watch showing the label set, where it was not before. */
async function timeToLabel(node: string, key: string, act: () => unknown): Promise<number> {
  let setAt: number | undefined;
  nodes.onChange(({ before, after }) => {
    if (after?.metadata?.name === node && after.metadata.labels?.[key] && !before?.metadata?.labels?.[key]) {
      setAt ??= performance.now();
    }
  });
  const startedAt = performance.now();
  await act();
  await waitFor(`${node} to have ${key}`, () => setAt !== undefined, 20);
  return (setAt ?? NaN) - startedAt;
}

async function timeFile(node: string, run: number): Promise<number> {
  const [file, key] = [nodePath(node, `${FEATURES_D}/bench`), `example.com/file-${run}`];
  const ms = await timeToLabel(node, key, () => writeFileSync(file, `${key}=true\n`));
  rmSync(file);
  await waitFor(`${node} to lose ${key}`, () => !labelOf(node, key), 20);
  return ms;
}

function timeRepair(node: string): Promise<number> {
  const body = { metadata: { labels: { [KERNEL_LABEL]: null } } };
  return timeToLabel(node, KERNEL_LABEL, () => client.patch(NODES, { name: node }, { type: 'merge', body }));
}

async function timeRule(node: string, run: number): Promise<number> {
  const [name, key] = [`bench-${run}`, `example.com/rule-${run}`];
  const object = { metadata: { name }, spec: { rules: [{ name, labels: { [key]: 'true' } }] } };
  const ms = await timeToLabel(node, key, () => client.create(NODE_FEATURE_RULES, object));
  await client.delete(NODE_FEATURE_RULES, { name });
  await waitFor(`every node to lose ${key}`, () => NODE_NAMES.every((each) => !labelOf(each, key)), 20);
  return ms;
}

/** The node's inventory and policies, and Berth's lists on the Node, as the API server returns them. */
async function storedBytes(name: string): Promise<number> {
  const annotations = nodes.get(name)?.metadata?.annotations ?? {};
  const lists = Object.entries(annotations).filter(
    ([key]) => key === OWNED_LABELS || key.includes('nfd.node.'),
  );
  const { items } = await client.list(NODE_POLICIES, {
    labelSelector: `${AUDIENCE_LABEL}=${audienceOf(name)}`,
  });
  return Buffer.byteLength(JSON.stringify([await client.get(NODE_INVENTORIES, { name }), items, lists]));
}

async function timings(
  name: string,
  time: (node: string, run: number) => Promise<number>,
  limit?: number,
): Promise<Figure[]> {
  const samples: number[][] = [];
  for (const node of NODE_NAMES) {
    const values = [];
    for (let run = 0; run < RUNS; run++) values.push(await setTimeout(PAUSE_MS).then(() => time(node, run)));
    samples.push(values);
  }
  return [
    { name: `${name}, median`, unit: 'ms', values: samples.map((values) => percentile(values, 0.5)) },
    {
      name: `${name}, worst of ${RUNS}`,
      unit: 'ms',
      values: samples.map((values) => percentile(values, 1)),
      limit,
    },
  ];
}

for (const node of NODE_NAMES) mkdirSync(nodePath(node, FEATURES_D), { recursive: true });
await waitFor('the feature labels', () => NODE_NAMES.every((node) => labelOf(node, KERNEL_LABEL)));
const stored = await Promise.all(NODE_NAMES.map(storedBytes));
const figures = [
  ...(await timings('features.d file to label', timeFile, 200)),
  ...(await timings('Deleted label back', timeRepair, 1000)),
  ...(await timings('New rule to label', timeRule)),
  { name: 'Stored for the node', unit: 'KB', values: stored.map((bytes) => bytes / 1000), limit: 8 },
];
stopping.abort();
await watching;
client.close();

console.log(`${cpus().length} cores of ${cpus()[0]?.model}\n`);
process.exitCode = report(NODE_NAMES, figures) ? 0 : 1;
