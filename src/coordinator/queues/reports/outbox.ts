import { Counter, Registry } from 'prom-client';
import { timeText } from '../../../api/conditions.ts';
import { digestOf } from '../../../api/digest.ts';
import { messageOf } from '../../../kube/errors.ts';
import { EVENTS } from '../../../kube/resources.ts';
import type { Event } from '../../../kube/types.ts';
import type { Enqueue, Runner } from '../../runner.ts';
import type { Pace } from '../status/pace.ts';

/** The first to be shed comes first. A loss is a preemption or an eviction. */
const URGENCIES = ['routine', 'warning', 'loss'] as const;
export type Urgency = (typeof URGENCIES)[number];

/** An Event that may never be sent. */
export interface Notice {
  /** The UID and version of the Workload whose change it tells of. */
  workload: string | undefined;
  resourceVersion: string | undefined;
  at: number;
  about: Event['involvedObject'];
  urgency: Urgency;
  reason: string;
  message: string;
}

const CAPACITY = 100;
const GAP_MS = 50;
const MAX_MESSAGE_LENGTH = 1024;
const NEXT = 'next';

/** Sends Events one at a time. While Workloads change, only those that are not routine go out, one a second. */
export class Outbox {
  readonly #runner: Runner;
  readonly #pace: Pace;
  readonly #wake: Enqueue;
  readonly #shed: Counter;
  /** In the order of `URGENCIES`, each with its oldest first. */
  #lines: Notice[][] = URGENCIES.map(() => []);

  constructor(runner: Runner, pace: Pace) {
    this.#runner = runner;
    this.#pace = pace;
    this.#wake = runner.control('workload-events', () => this.#sendOne());
    const registry = new Registry();
    this.#shed = new Counter({
      name: 'berth_workload_events_shed_total',
      help: 'Events about Workloads that were dropped under load, or that the API server did not take.',
      labelNames: ['reason'],
      registers: [registry],
    });
    runner.metrics.include(() => registry.metrics(), runner.signal);
  }

  add(notice: Notice): void {
    this.#lines[URGENCIES.indexOf(notice.urgency)]?.push(notice);
    if (this.#lines.reduce((sum, { length }) => sum + length, 0) > CAPACITY) {
      const oldest = this.#lines.find(({ length }) => length > 0)?.shift();
      this.#shed.inc({ reason: oldest?.reason });
    }
    this.#wake(NEXT, Math.max(GAP_MS, this.#untilDue()));
  }

  /** For a deleted Workload. A preempted pod takes its Workload with it, so a loss is still told. */
  forget(workload: string | undefined): void {
    this.#lines = this.#lines.map((line) =>
      line.filter((notice) => notice.workload !== workload || notice.urgency === 'loss'),
    );
  }

  #untilDue(): number {
    const pressing = this.#lines.slice(1).some(({ length }) => length > 0);
    return Math.min(this.#pace.untilQuiet(), pressing ? this.#pace.untilDue(EVENTS.kind, true) : Infinity);
  }

  async #sendOne(): Promise<void> {
    const waitMs = this.#untilDue();
    if (waitMs > 0) return this.#wake(NEXT, waitMs);
    const notice = this.#lines.findLast(({ length }) => length > 0)?.shift();
    if (!notice) return;
    this.#pace.wrote(EVENTS.kind);
    await this.#runner.client.create(EVENTS, eventOf(notice)).catch((error: unknown) => {
      this.#shed.inc({ reason: notice.reason });
      this.#runner.log.debug({ reason: messageOf(error) }, 'cannot record an Event');
    });
    this.#wake(NEXT, GAP_MS);
  }
}

function eventOf({ workload, resourceVersion, at, about, urgency, reason, message }: Notice): Event {
  return {
    metadata: { name: `berth-${digestOf([workload, resourceVersion, reason])}`, namespace: about.namespace },
    involvedObject: about,
    type: urgency === 'warning' ? 'Warning' : 'Normal',
    reason,
    message: message.slice(0, MAX_MESSAGE_LENGTH),
    source: { component: 'berth' },
    count: 1,
    firstTimestamp: timeText(at),
    lastTimestamp: timeText(at),
  };
}
