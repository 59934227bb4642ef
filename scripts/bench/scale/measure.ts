// The run of one size, inside its lab.
import { writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { DEFAULT_NAMESPACE, LEASE } from '../../../src/api/berth/names.ts';
import { KAIWO_CONFIGS, kaiwoConfig } from '../../../src/api/kaiwo/config.ts';
import { KAIWO_SINGLETON } from '../../../src/api/kaiwo/names.ts';
import { CLUSTER_QUEUES, WORKLOADS } from '../../../src/api/kueue/kinds.ts';
import { unitsIn } from '../../../src/jobs/kaiwo/pools.ts';
import { KubeClient } from '../../../src/kube/client.ts';
import { requireKubeConfig } from '../../../src/kube/config.ts';
import { unlessNotFound } from '../../../src/kube/errors.ts';
import { LEASES } from '../../../src/kube/resources.ts';
import { coordinatorToken, kubeconfigWith } from '../../lab/accounts.ts';
import { labClient } from '../../lab/client.ts';
import { stop, terminate } from '../../lab/components.ts';
import { kubectl } from '../../lab/kubectl.ts';
import { progress, waitFor } from '../../lab/processes.ts';
import type { Run } from '../contenders.ts';
import { Backlog } from './backlog.ts';
import { meanwhile, repeat } from './crowd.ts';
import { Fleet } from './fleet.ts';
import { createQueues, holder, tryOut, waiter } from './load.ts';
import { untilCounted, untilStill } from './patience.ts';
import { measurePhase, type Phase } from './phases.ts';
import { type Replica, startReplica } from './replica.ts';
import { changeRule, type RuleCost } from './rule-change.ts';
import { GPU, GPUS_PER_NODE, type Size } from './size.ts';

export interface Result {
  phases: Phase[];
  rule: RuleCost;
  churnAdmissions: number;
  takeOverSeconds: number;
  takeOverRewrites: number;
}

const [STEADY_MS, CHURN_MS] = [10_000, 20_000];
const [TRIALS_PER_SECOND, ENDS_PER_SECOND, FLAPS_PER_SECOND] = [10, 10, 0.5];
/** A kubelet with nothing new to say writes its Node's status this often. */
const HEARTBEAT_SECONDS = 300;

const { size, profile, resultFile } = JSON.parse(process.argv[2] ?? '') as Run<{
  size: Size;
  profile?: string;
}>;
const client = labClient();
// Workloads are made under the account that makes those of jobs.
const maker = new KubeClient(requireKubeConfig(kubeconfigWith(await coordinatorToken())));
const watching = new AbortController();
const [fleet, backlog] = [new Fleet(client, size.nodes), new Backlog(client, watching.signal)];
const result: Partial<Result> & Pick<Result, 'phases'> = { phases: [] };

async function phase(name: string, replica: Replica, work: () => Promise<unknown>): Promise<void> {
  const reviewed = (): Promise<unknown> =>
    meanwhile(TRIALS_PER_SECOND, (index) => tryOut(client, index), work);
  result.phases.push(await measurePhase(name, replica, reviewed));
}

const withHeartbeats = (work: () => Promise<unknown>) => (): Promise<unknown> =>
  meanwhile(size.nodes / HEARTBEAT_SECONDS, (index) => fleet.heartbeat(index), work);

async function fillQueues(): Promise<void> {
  await createQueues(client, size);
  await repeat(size.queues, (index) => maker.create(WORKLOADS, holder(index, size)));
  await untilCounted('admissions', size.queues, () => backlog.running.size);
}

async function fillBacklog(): Promise<void> {
  await repeat(size.workloads, (index) => maker.create(WORKLOADS, waiter(index, size)));
  progress(`${size.workloads} Workloads wait, and ${backlog.explained} of them say why so far`);
  await untilCounted('reasons', size.workloads, () => backlog.explained);
}

async function churn(): Promise<void> {
  let ends = 0;
  const replaceOne = async (index: number): Promise<void> => {
    await waitFor('a Workload to be running', () => backlog.running.size > 0);
    await backlog.endOne();
    ends++;
    await maker.create(WORKLOADS, waiter(size.workloads + index, size));
  };
  const { admissions } = backlog;
  await meanwhile(ENDS_PER_SECOND, replaceOne, () =>
    meanwhile(
      FLAPS_PER_SECOND,
      (step) => fleet.flapDevice(step),
      () => sleep(CHURN_MS),
    ),
  );
  await untilStill(() => backlog.admissions);
  result.churnAdmissions = backlog.admissions - admissions;
  // Each end makes room for at least one, unless a GPU that is still broken has taken it away.
  if (result.churnAdmissions < ends / 2)
    throw new Error(`${ends} Workloads ended, and only ${result.churnAdmissions} were admitted`);
}

/** Quota is freed only once the old leader has let go, so the next admission is the new one's. */
async function takeOver(from: Replica, to: Replica): Promise<void> {
  const stopped = from.stop();
  let wonAt = NaN;
  await waitFor('a new leader', async () => {
    const { spec } = await client.get(LEASES, { name: LEASE, namespace: DEFAULT_NAMESPACE });
    wonAt = Date.parse(spec?.acquireTime ?? '');
    return spec?.holderIdentity?.startsWith('coordinator-second_') ?? false;
  });
  const { admissions, rewrites } = backlog;
  await repeat(Math.min(backlog.running.size, ENDS_PER_SECOND), () => backlog.endOne());
  await waitFor('the new leader to admit', () => backlog.admissions > admissions, 10);
  result.takeOverSeconds = (Date.now() - wonAt) / 1000;
  progress(`the new leader admitted after ${result.takeOverSeconds} s`);
  await stopped;
  const runsOf = (controllers: string): Promise<number> =>
    to.metric(new RegExp(`^berth_reconcile_total.controller="(${controllers})"`));
  await waitFor('it to read every Workload', async () => (await runsOf('backlog')) > 0, 1000);
  await untilStill(() => runsOf('workloads|workload-reasons'));
  result.takeOverRewrites = backlog.rewrites - rewrites;
}

/** The coordinator then labels every Node, and sums them into Kaiwo's default queue. */
async function useKaiwo(): Promise<void> {
  const config = kaiwoConfig.parse({ spec: { dynamicallyUpdateDefaultClusterQueue: true } });
  await client.create(KAIWO_CONFIGS, { ...config, metadata: { name: KAIWO_SINGLETON } });
  const gpus = size.nodes * GPUS_PER_NODE;
  for (let seen = 0; seen < gpus;) {
    const before = seen;
    await waitFor(
      `Kaiwo's queue to have more than ${seen} GPUs`,
      async () => (seen = await kaiwosGpus()) > before,
      1000,
    );
  }
}

async function kaiwosGpus(): Promise<number> {
  const queue = await client.get(CLUSTER_QUEUES, { name: KAIWO_SINGLETON }).catch(unlessNotFound);
  return (queue?.spec?.resourceGroups ?? [])
    .flatMap(({ flavors }) => flavors.flatMap(({ resources }) => resources))
    .filter(({ name }) => name === GPU)
    .reduce((sum, { nominalQuota }) => sum + unitsIn(nominalQuota), 0);
}

await Promise.all([stop('controllers'), stop('scheduler')]);
const first = await startReplica('first', profile);
await kubectl('delete', 'endpointslice/coordinator', `--namespace=${DEFAULT_NAMESPACE}`);
await terminate('coordinator');

await phase('nodes join', first, () => fleet.create());
await phase('queues fill', first, fillQueues);
await phase('backlog grows', first, fillBacklog);
await phase(
  'steady',
  first,
  withHeartbeats(() => sleep(STEADY_MS)),
);
await phase('rule change', first, async () => (result.rule = await changeRule(client, fleet)));
await phase('churn', first, withHeartbeats(churn));
// However quick these two are, they must see enough webhook calls to have a 99th percentile.
const second = await startReplica('second', profile);
await phase(
  'take-over',
  second,
  withHeartbeats(() => Promise.all([takeOver(first, second), sleep(STEADY_MS)])),
);
await phase("Kaiwo's pools", second, () => Promise.all([useKaiwo(), sleep(STEADY_MS)]));

writeFileSync(resultFile, JSON.stringify(result));
watching.abort();
await second.stop();
for (const each of [client, maker]) each.close();
