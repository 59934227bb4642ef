import { isDisplaced } from '../../../admission/lifecycle/device-failure.ts';
import { isOver, isReserved } from '../../../admission/lifecycle/standing.ts';
import type { Workload } from '../../../api/kueue/kinds.ts';
import { conditionOf, is, isActive, mayRun } from '../../../api/kueue/workload-state.ts';
import { countsToRecord } from '../../../jobs/admitted-counts.ts';
import { isDownload } from '../../../jobs/kaiwo/downloads/unqueued.ts';
import { prebuiltNameOf } from '../../../jobs/keys.ts';
import { isSuspended, type JobKind } from '../../../jobs/kind.ts';
import type { Progress } from '../../../jobs/progress.ts';
import { nextStep, type Step } from '../../../jobs/steps.ts';
import { startChangesOf, StartConflict } from '../../../jobs/templates.ts';
import { controllerOf } from '../../../jobs/workload.ts';
import { isRefusal, mayHaveLanded } from '../../../kube/errors.ts';
import { nameOf, qualifiedName } from '../../../kube/objects.ts';
import type { KubeObject } from '../../../kube/types.ts';
import type { QueueContext } from '../context.ts';
import { Hindrance } from '../hindrance.ts';
import { managedAncestorOf } from './ancestors.ts';
import { noteDeviceFailure, record, restore, type Subject, suspend, thaw, unsuspend } from './job-writes.ts';
import { isManagedNamespace } from './namespaces.ts';
import { inUseBy, nextOverdue, shedIn } from './shrinking.ts';
import { isOfKaiwoJob, keptBy } from './succession.ts';
import { adoptWorkload, amendWorkload, createWorkload, isTaken, rewriteWorkload } from './workload-writes.ts';

/** What is known of a job beyond what is stored. A new leader finds it out again. */
interface Notes {
  /** The owner through which it has a managed ancestor. */
  coveredThrough?: string;
  /** Until then, a start may still take effect. */
  startingUntil?: number;
  failure?: { workload: string | undefined; finished: Progress['finished'] };
  /** The API server refuses its original templates. Its quota does not wait for them. */
  unrestorable?: boolean;
}

export const OWNER_GONE: Progress = {
  active: false,
  podsReady: false,
  finished: { reason: 'OwnerNotFound', message: 'Its job was deleted' },
};

/** The API server gives up on a request after a minute. */
const UNANSWERED_MS = 65_000;

/** Keeps the jobs of one kind in step with their Workloads. */
export class JobKeeper {
  readonly #context: QueueContext;
  readonly #kind: JobKind;
  readonly #notes = new Map<string | undefined, Notes>();

  constructor(context: QueueContext, kind: JobKind) {
    this.#context = context;
    this.#kind = kind;
  }

  progressOf(job: KubeObject, workload: Workload): Progress {
    const kind = this.#kind;
    const own = kind.progress(job);
    if (own.finished) return this.#inquestInto(job, workload) ? { active: true, podsReady: false } : own;
    if (job.metadata?.deletionTimestamp) return { ...OWNER_GONE, active: own.active && keepsChildren(job) };
    const { startingUntil = 0, failure, unrestorable } = this.#notes.get(job.metadata?.uid) ?? {};
    const suspended = isSuspended(kind, job);
    const mayStart = mayRun(workload) || Date.now() < startingUntil;
    // Its original templates are kept nowhere but in the Workload.
    const unrestored = kind.isStarted(job) && !unrestorable;
    return {
      ...own,
      active: own.active || !suspended || mayStart || unrestored,
      podsReady: own.podsReady && !suspended,
      reclaimable: kind.record && !suspended ? shedIn(kind, job, workload) : own.reclaimable,
      finished: failure?.workload === workload.metadata?.uid ? failure?.finished : undefined,
    };
  }

  workloadsOf({ metadata }: KubeObject): Workload[] {
    const owned = this.#context.workloads.byIndex('owner', metadata?.uid ?? '');
    return owned.filter(
      (each) => controllerOf(each)?.uid === metadata?.uid && each.metadata?.namespace === metadata?.namespace,
    );
  }

  forget({ metadata }: KubeObject): void {
    this.#notes.delete(metadata?.uid);
  }

  /** Makes the next write, whose answer brings the job back here. Returns when to look again if nothing changes. */
  async reconcile(subject: Subject): Promise<number | undefined> {
    const { kind, job } = subject;
    const owned = this.workloadsOf(job);
    if (owned[0] && isDisplaced(owned[0])) await noteDeviceFailure(subject, owned[0]);
    if (kind.progress(job).finished) return owned[0] && this.#followInquest(job, owned[0]);
    if (owned.length === 0 && !(await this.isQueued(job))) return undefined;

    // A Workload would never match it, and be made again without end. One that runs must still be stopped.
    const faults = isSuspended(kind, job) && !kind.isStarted(job) ? kind.unreadable?.(job) : undefined;
    const prebuilt = prebuiltNameOf(job);
    if (faults?.length) {
      // One from before would take quota, and perhaps victims, for a job that cannot start.
      for (const each of owned.filter(seeksQuota))
        await this.#take(prebuilt ? 'out-of-sync' : 'delete-workload', subject, each);
      throw new Hindrance('FailedToQueue', faults.join('; '));
    }

    const workload = prebuilt ? owned.find((each) => nameOf(each) === prebuilt) : owned[0];
    const step = nextStep(kind, job, workload, workload && inUseBy(this.#context, workload));
    // One that has only just come to name a prebuilt Workload was started for another.
    if (step) await this.#take(step, subject, workload ?? owned[0]);
    if (step && step !== 'out-of-sync') return undefined;

    const surplus = owned.find((each) => each !== workload && !each.metadata?.deletionTimestamp);
    if (surplus) await this.#context.workloads.delete(surplus);
    if (prebuilt && !workload) await this.#adopt(subject, prebuilt);

    const startingUntil = this.#notes.get(job.metadata?.uid)?.startingUntil ?? 0;
    if (startingUntil > Date.now()) return startingUntil;
    if (startingUntil > 0) this.#note(job, { startingUntil: undefined });
    if (workload && kind.record && mayRun(workload)) return nextOverdue(this.#context, workload);
    return workload && this.#expire(subject, workload);
  }

  async isQueued(job: KubeObject): Promise<boolean> {
    const { runner, config } = this.#context;
    const { namespace = '', uid } = job.metadata ?? {};
    if (!isManagedNamespace(this.#context, namespace) || this.#kind.roles(job).length === 0) return false;
    if (isDownload(job)) return false;
    const owner = controllerOf(job)?.uid;
    if (!owner) return true;
    if (this.#notes.get(uid)?.coveredThrough === owner) return false;
    const ancestor = await managedAncestorOf({
      object: job,
      namespace,
      config,
      client: runner.client,
      signal: runner.signal,
    });
    if (ancestor) this.#note(job, { coveredThrough: owner });
    return !ancestor;
  }

  async #take(step: Step, subject: Subject, workload: Workload | undefined): Promise<void> {
    const context = this.#context;
    if (step === 'stop') return this.#stop(subject, workload);
    if (step === 'thaw') return this.#restoring(subject, thaw(subject));
    if (step === 'restore') return this.#restoring(subject, restore(subject, workload));
    if (!workload) return this.#enqueue(subject);
    if (step === 'start') return this.#start(subject, workload);
    if (step === 'record')
      return record(
        subject,
        countsToRecord(subject.kind.roles(subject.job), workload, inUseBy(this.#context, workload)),
      );
    if (step === 'rewrite-workload') return rewriteWorkload(context, subject, workload);
    if (step === 'amend-workload') return amendWorkload(context, subject, workload);
    if (step === 'delete-workload') return context.workloads.delete(workload);
    this.#fail(subject.job, workload, {
      reason: 'OutOfSync',
      message: 'The prebuilt Workload does not match its job',
    });
  }

  async #enqueue(subject: Subject): Promise<void> {
    const { job } = subject;
    const owner = controllerOf(job);
    const kept =
      owner?.name === nameOf(job) && keptBy(this.#context.workloads, owner.uid, job.metadata?.namespace);
    if (!kept) return createWorkload(this.#context, subject);
    await adoptWorkload(this.#context, subject, {
      ...kept,
      metadata: { ...kept.metadata, ownerReferences: [] },
    });
  }

  /** For a job that has finished: when to ask again whether it is to have a successor. */
  #inquestInto(job: KubeObject, workload: Workload): number | undefined {
    const hasFailed = this.#kind.progress(job).finished?.reason === 'Failed';
    if (!hasFailed || !isOfKaiwoJob(job) || is(workload, 'Finished')) return undefined;
    return this.#context.holds.inquests.adjourn(qualifiedName(workload), job.metadata?.uid ?? '');
  }

  #followInquest(job: KubeObject, workload: Workload): number | undefined {
    const due = this.#inquestInto(job, workload);
    if (!due && isOfKaiwoJob(job)) this.#context.owners.changed(qualifiedName(workload));
    return due;
  }

  async #start(subject: Subject, workload: Workload): Promise<void> {
    const { kind, job } = subject;
    const started = structuredClone(job);
    try {
      kind.start(
        started,
        startChangesOf(workload, (name) => this.#context.flavors.get(name)),
      );
    } catch (error) {
      if (!(error instanceof StartConflict)) throw error;
      return this.#fail(job, workload, {
        reason: 'FailedToStart',
        message: `The job cannot start: ${error.message}`,
      });
    }
    const earlier = this.#notes.get(job.metadata?.uid)?.startingUntil;
    this.#note(job, { startingUntil: Infinity });
    try {
      await unsuspend(subject, started);
      this.#note(job, { startingUntil: undefined });
    } catch (error) {
      this.#note(job, { startingUntil: mayHaveLanded(error) ? Date.now() + UNANSWERED_MS : earlier });
      throw error;
    }
  }

  async #stop(subject: Subject, workload: Workload | undefined): Promise<void> {
    if (subject.kind.thaw || subject.job.metadata?.deletionTimestamp) return suspend(subject);
    await restore(subject, workload).catch(() => suspend(subject));
  }

  async #restoring({ job }: Subject, write: Promise<void>): Promise<void> {
    try {
      await write;
      this.#note(job, { unrestorable: undefined });
    } catch (error) {
      if (isRefusal(error)) this.#note(job, { unrestorable: true });
      throw error;
    }
  }

  async #adopt(subject: Subject, name: string): Promise<void> {
    const { job } = subject;
    const workload = this.#context.workloads.get(`${job.metadata?.namespace}/${name}`);
    if (!workload || workload.metadata?.deletionTimestamp || job.metadata?.deletionTimestamp) return;
    if (!isTaken(workload, job)) return adoptWorkload(this.#context, subject, workload);
    this.#context.runner.warn(job, 'WorkloadTaken', `The prebuilt Workload ${name} belongs to another job`);
  }

  /** A job that a user deactivated is kept. */
  async #expire({ jobs, job }: Subject, workload: Workload): Promise<number | undefined> {
    const keepMs = this.#context.config.retention.afterDeactivatedMs;
    const { reason = '', lastTransitionTime = '' } = conditionOf(workload, 'Evicted') ?? {};
    if (
      keepMs === undefined ||
      isActive(workload) ||
      !is(workload, 'Evicted') ||
      !reason.startsWith('DeactivatedDueTo')
    )
      return undefined;
    const due = Date.parse(lastTransitionTime) + keepMs;
    if (Date.now() < due) return due;
    if (!job.metadata?.deletionTimestamp) await jobs.delete(job);
    return undefined;
  }

  #fail(job: KubeObject, workload: Workload, finished: NonNullable<Progress['finished']>): void {
    this.#context.runner.warn(job, finished.reason, finished.message);
    this.#note(job, { failure: { workload: workload.metadata?.uid, finished } });
  }

  #note(job: KubeObject, more: Notes): void {
    const uid = job.metadata?.uid;
    const notes = { ...this.#notes.get(uid), ...more };
    if (Object.values(notes).every((value) => value === undefined)) this.#notes.delete(uid);
    else this.#notes.set(uid, notes);
    for (const workload of this.workloadsOf(job)) this.#context.owners.changed(qualifiedName(workload));
  }
}

/** One that is out of line is kept, since a new one would have forgotten its backoff or its deactivation. */
function seeksQuota(workload: Workload): boolean {
  if (isOver(workload) || !isActive(workload)) return false;
  // `Evicted` stays true once it is back in line.
  return !is(workload, 'Evicted') || (!isReserved(workload) && is(workload, 'Requeued'));
}

/** The garbage collector leaves its children alone until others' finalizers are gone, and they go on making pods. */
function keepsChildren({ metadata }: KubeObject): boolean {
  return !metadata?.finalizers?.some((name) => name === 'foregroundDeletion' || name === 'orphan');
}
