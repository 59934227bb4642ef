import type { Reservation } from '../../../admission/model.ts';
import type { QueueContext } from '../context.ts';
import { keepReports } from '../reports/index.ts';
import { keepFinalizers } from './finalizers.ts';
import { Pace } from './pace.ts';
import { type Core, Standings } from './standings.ts';
import { writeStatuses } from './statuses.ts';

/** Keeps all that follows from the Workloads: the queues' statuses and finalizers, the metrics and the Events. */
export function keepStatuses(context: QueueContext, core: Core, promised: () => Reservation[]): void {
  const standings = new Standings(context, core);
  const pace = new Pace();
  context.workloads.onChange(() => pace.workloadChanged());
  writeStatuses(standings, pace);
  keepFinalizers(standings, promised);
  keepReports(standings, pace);
}
