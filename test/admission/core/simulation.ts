// Plays a scenario against the core as the coordinator would, and keeps its own record of all that happened.
import { FLAVORS } from './arbitraries.ts';
import { Cluster, group, Nodes, podSet } from './builders.ts';
import { Oracle, usageOf } from './oracle.ts';

export class Simulation {
  /** By uid: { uid, queue, team, priority, queuedAt, sets, assignment?, leaving, wasPreempted }. */
  jobs = new Map();
  stopped = new Set();
  #submitted = 0;

  constructor(scenario) {
    this.scenario = scenario;
    this.gpus = scenario.nodes && [...scenario.nodes];
    // Each cohort's parent comes before it, so there are no loops.
    this.cohorts = scenario.cohorts.map((each, at) =>
      this.#node(each, `c${at}`, at > 0 && each.parent < 3 ? each.parent % at : undefined),
    );
    this.queues = scenario.queues.map((each, at) => this.#queue(each, `q${at}`));
    this.cluster = this.build();
  }

  get pending() {
    return [...this.jobs.values()].filter(({ assignment }) => !assignment);
  }

  get holders() {
    return [...this.jobs.values()].filter(({ assignment }) => assignment);
  }

  get leavers() {
    return this.holders.filter(({ leaving }) => leaving);
  }

  get blocked() {
    const isStarting = ({ uid, leaving }) => !leaving && !this.cluster.holdings.get(uid).podsReady;
    return this.scenario.blockAdmission && this.holders.some(isStarting);
  }

  queueOf({ queue }) {
    return this.queues.find(({ name }) => name === queue);
  }

  oracle(holders = this.holders) {
    const held = holders.map(({ queue, assignment }) => ({ queue, usage: usageOf(assignment) }));
    return new Oracle([...this.cohorts, ...this.queues], held);
  }

  /** A new core, told of all that there is now. Workloads come first, as they may after a restart. */
  build() {
    const { strategies, blockAdmission } = this.scenario;
    const config = {
      fairSharing: strategies && { strategies },
      waitForPodsReady: { blockAdmission },
      admissionFairSharing: { halfLifeMs: 10, samplingIntervalMs: 5, resourceWeights: new Map() },
    };
    const cluster = new Cluster(config, new Nodes(this.gpus && { ...this.gpus }));
    cluster.now = this.cluster?.now ?? 0;
    cluster.holdings = new Map(this.cluster?.holdings);
    for (const job of this.jobs.values()) cluster.update(job.uid, {}, demandOf(job));
    for (const name of FLAVORS) {
      cluster.flavor(name, {
        nodeLabels: { kind: name },
        topologyName: this.gpus && name === 'first' ? 'racks' : undefined,
      });
    }
    for (const cohort of this.cohorts) {
      cluster.core.setCohort(cohort.name, { spec: { parentName: cohort.parent, ...quotaSpec(cohort) } });
    }
    for (const queue of this.queues) this.#declare(cluster, queue);
    return cluster;
  }

  record(decision) {
    const job = this.jobs.get(decision.uid);
    // One that loses its hold counts as preempted, though no decision says so.
    if (decision.kind === 'wait' && decision.reason.kind !== 'Preempting') job.wasPreempted ||= job.hasHold;
    job.hasHold = decision.reason?.kind === 'Preempting';
    if (decision.kind === 'preempt') this.jobs.get(decision.preemptor).hasHold = true;
    this.cluster.apply(decision);
    if (decision.kind === 'preempt') job.leaving = job.wasPreempted = true;
    if (decision.kind === 'reserve') job.assignment = assignmentIn(job, decision.reservation);
  }

  podsGone(job) {
    job.assignment = job.leaving = undefined;
    this.cluster.requeue(job.uid);
  }

  play(event) {
    const { cluster } = this;
    const among = (items) => items[event.pick % items.length];
    const job = among([...this.jobs.values()]);
    const queue = among(this.queues);
    switch (event.kind) {
      case 'submit':
        return this.#submit(event, queue);
      case 'resize':
        Object.assign(
          queue,
          this.#queue({ ...queue, quotas: event.quotas, parent: event.parent }, queue.name),
        );
        return this.#declare(cluster, queue);
      case 'toggleLocalQueue':
        if (!this.stopped.delete(queue.name)) this.stopped.add(queue.name);
        return this.#declare(cluster, queue);
      case 'nodes':
        if (!this.gpus) return;
        this.gpus[0] = cluster.nodes.gpus[0] = event.gpus;
        return cluster.core.topologyChanged();
      case 'sample':
        return cluster.core.sampleUsage(cluster.now);
      case 'podsGone':
        return this.leavers.length > 0 && this.podsGone(among(this.leavers));
      default:
        return job && this.#change(job, event);
    }
  }

  #change(job, { kind, priority }) {
    if (kind === 'remove') return this.jobs.delete(job.uid) && this.cluster.remove(job.uid);
    if (kind === 'reprioritize') job.priority = priority;
    if (kind === 'leave' && job.assignment) job.leaving = true;
    if (kind === 'shrink' && job.sets[0].count > 1) {
      const count = --job.sets[0].count;
      if (job.assignment) job.assignment[0].count = Math.min(count, job.assignment[0].count);
    }
    this.cluster.update(job.uid, { leaving: Boolean(job.leaving) }, demandOf(job));
  }

  #submit({ priority, team, sets, partial }, { name: queue }) {
    const uid = `job${this.#submitted++}`;
    const own = sets.map((set, at) => ({ ...set, minCount: partial && at === 0 ? 1 : undefined }));
    this.jobs.set(uid, { uid, queue, team, priority, queuedAt: this.#submitted >> 1, sets: own });
    this.cluster.update(uid, {}, demandOf(this.jobs.get(uid)));
  }

  #node(node, name, parentAt) {
    const parent = parentAt === undefined ? undefined : `c${parentAt}`;
    const entries = Object.entries(node.quotas).map(([key, quota]) => [
      key,
      parent ? quota : { nominal: quota.nominal },
    ]);
    return { ...node, name, parent, quotas: Object.fromEntries(entries) };
  }

  #queue(queue, name) {
    return this.#node(
      queue,
      name,
      queue.parent === 7 ? undefined : queue.parent % this.scenario.cohorts.length,
    );
  }

  #declare({ core }, queue) {
    const { name, parent, strict, byUsage, within, reclaim, borrowsOver, flavorFungibility } = queue;
    const borrows = borrowsOver !== undefined && reclaim !== 'Never';
    const spec = {
      ...quotaSpec(queue),
      cohortName: parent,
      namespaceSelector: {},
      queueingStrategy: strict ? 'StrictFIFO' : 'BestEffortFIFO',
      admissionScope: byUsage ? { admissionMode: 'UsageBasedAdmissionFairSharing' } : undefined,
      flavorFungibility,
      preemption: {
        withinClusterQueue: within,
        reclaimWithinCohort: reclaim,
        borrowWithinCohort: borrows ? { policy: 'LowerPriority', maxPriorityThreshold: borrowsOver } : {},
      },
    };
    core.setClusterQueue(name, { spec });
    const stopPolicy = this.stopped.has(name) ? 'Hold' : 'None';
    for (const team of [0, 1])
      core.setLocalQueue(`team${team}/${name}`, { spec: { clusterQueue: name, stopPolicy } });
  }
}

export function assignmentIn({ sets }, { podSets }) {
  return podSets.map(({ count, flavors, placement }, at) => ({
    ...sets[at],
    count,
    flavor: flavors.get('gpu'),
    node: placement?.domains[0].values[0],
  }));
}

function demandOf({ uid, queue, team, priority, queuedAt, sets }) {
  const podSets = sets.map(({ cpu, gpu, count, minCount, only }, at) =>
    podSet({ cpu, gpu }, { name: `set${at}`, count, minCount, nodeSelector: only && { kind: only } }),
  );
  return { uid, namespace: `team${team}`, localQueue: `team${team}/${queue}`, priority, queuedAt, podSets };
}

function quotaSpec({ quotas, weight }) {
  const of = (key) => [quotas[key].nominal, quotas[key].borrowing, quotas[key].lending];
  const flavors = FLAVORS.map((name) => [name, { cpu: of(`${name}/cpu`), gpu: of(`${name}/gpu`) }]);
  return { resourceGroups: [group(Object.fromEntries(flavors))], fairSharing: { weight } };
}
