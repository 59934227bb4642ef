// The queues' statuses and reports on a clock that the test moves, so that a minute's burst takes no time.
import pino from 'pino';
import { DEFAULT_QUEUE_CONFIG } from '../../src/api/kueue/config.ts';
import { Metrics } from '../../src/coordinator/metrics.ts';
import { watchQueues } from '../../src/coordinator/queues/context.ts';
import { keepReports } from '../../src/coordinator/queues/reports/index.ts';
import { keepFinalizers } from '../../src/coordinator/queues/status/finalizers.ts';
import { Pace } from '../../src/coordinator/queues/status/pace.ts';
import { Standings } from '../../src/coordinator/queues/status/standings.ts';
import { writeStatuses } from '../../src/coordinator/queues/status/statuses.ts';
import { Collection } from '../../src/kube/collection.ts';
import { keyOf, Store } from '../../src/kube/store.ts';

let version = 0;
const metrics = new Metrics();

export function standingsOf(config = {}, answers = {}) {
  const [caches, due, writes, events] = [new Map(), new Map(), [], []];
  const stopping = new AbortController();
  let now = 0;

  const cacheOf = (indexes) => {
    const [store, handlers] = [new Store(Object.entries(indexes)), []];
    const tell = (changes) => changes.forEach((change) => handlers.forEach((handler) => handler(change)));
    return Object.assign(store, {
      onChange: (handler) => handlers.push(handler),
      anticipate: (object) => tell(store.put(object)),
      drop: (object) => tell(store.remove(keyOf(object))),
    });
  };
  const stamp = (object, metadata = {}) => ({
    ...object,
    metadata: { uid: keyOf(object), ...object.metadata, ...metadata, resourceVersion: `${++version}` },
  });
  const stored = ({ plural }, { name, namespace }) => caches.get(plural).get(name, namespace);
  const client = {
    create: async (_, event) => events.push(event),
    async replace(resource, { metadata, status }) {
      writes.push(`${resource.kind} ${metadata.name}`);
      return stamp({ ...stored(resource, metadata), status: JSON.parse(JSON.stringify(status)) });
    },
    patch: async (resource, target, { body }) => stamp(stored(resource, target), body.metadata),
  };
  const runner = {
    client,
    metrics,
    log: pino({ enabled: false }),
    signal: stopping.signal,
    collect(resource, { indexes = {} } = {}) {
      caches.set(resource.plural, cacheOf(indexes));
      return new Collection(client, resource, caches.get(resource.plural));
    },
    control:
      (name, reconcile) =>
      (key, delayMs = 0) => {
        const [id, at] = [`${name} ${key}`, now + delayMs];
        if (at < (due.get(id)?.at ?? Infinity)) due.set(id, { at, run: () => reconcile(key) });
      },
  };

  const context = watchQueues({ runner }, { ...DEFAULT_QUEUE_CONFIG, ...config });
  const core = { faultOf() {}, weightedShareOf: () => 0n, sampleUsage() {}, consumedBy() {}, ...answers };
  const standings = new Standings(context, core);
  const pace = new Pace(() => now);
  context.workloads.onChange(() => pace.workloadChanged());
  writeStatuses(standings, pace);
  keepFinalizers(standings);
  keepReports(standings, pace);

  return {
    ...context,
    writes,
    events,
    stop: () => stopping.abort(),
    put: (plural, object) => caches.get(plural).anticipate(stamp(object)),
    drop: (plural, object) => caches.get(plural).drop(object),
    scrape: async () => (await metrics.render()).replaceAll(',replica_role="leader"', '').split('\n'),
    async pass(ms) {
      const until = now + ms;
      for (;;) {
        let next;
        for (const entry of due) if (entry[1].at <= until && !(next?.[1].at <= entry[1].at)) next = entry;
        if (!next) break;
        due.delete(next[0]);
        now = next[1].at;
        await next[1].run();
      }
      now = until;
    },
  };
}

/** A Workload whose listed conditions are true, unless their fields say otherwise. */
export function storedWorkload(
  name,
  conditions = {},
  { queue = 'q', cpu = '1', metadata, spec, ...status } = {},
) {
  const assignment = { name: 'main', count: 2, flavors: { cpu: 'f' }, resourceUsage: { cpu } };
  const reserved = conditions.QuotaReserved && conditions.QuotaReserved.status !== 'False';
  return {
    metadata: { name, namespace: 'ns', ...metadata },
    spec: { queueName: queue, podSets: [{ name: 'main', count: 2, template: {} }], ...spec },
    status: {
      conditions: Object.entries(conditions).map(([type, fields]) => ({ type, status: 'True', ...fields })),
      admission: reserved ? { clusterQueue: queue, podSetAssignments: [assignment] } : undefined,
      ...status,
    },
  };
}

export const ADMITTED = { QuotaReserved: {}, Admitted: {} };

export const cpuGroups = (quota) => [
  { coveredResources: ['cpu'], flavors: [{ name: 'f', resources: [{ name: 'cpu', ...quota }] }] },
];

/** A ClusterQueue with two cpus, and a LocalQueue of the same name. */
export function putQueues(world, name = 'q', spec = {}) {
  const resourceGroups = cpuGroups({ nominalQuota: 2 });
  world.put('clusterqueues', { metadata: { name, generation: 1 }, spec: { resourceGroups, ...spec } });
  world.put('localqueues', { metadata: { name, namespace: 'ns' }, spec: { clusterQueue: name } });
}
