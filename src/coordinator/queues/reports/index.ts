import type { Pace } from '../status/pace.ts';
import type { Standings } from '../status/standings.ts';
import { Counters } from './counters.ts';
import { eventsOf } from './events.ts';
import { renderGauges } from './gauges.ts';
import { timeStarts } from './latencies.ts';
import { milestonesOf } from './milestones.ts';
import { Outbox } from './outbox.ts';

/** Turns the changes of Workloads into metrics and Events. */
export function keepReports(standings: Standings, pace: Pace): void {
  const { runner, workloads, clusterQueues, localQueues } = standings.context;
  const counters = new Counters(standings);
  const outbox = new Outbox(runner, pace);

  // What the first list holds happened under another leader, and a gauge of half a list would be wrong.
  const start = runner.control('queue-reports', () => {
    workloads.onChange(({ before, after }) => {
      if (!after) return outbox.forget(before?.metadata?.uid);
      for (const milestone of milestonesOf(before, after)) {
        counters.count(milestone, after);
        for (const notice of eventsOf(milestone, after)) outbox.add(notice);
      }
    });
    timeStarts(standings.context);
    for (const queues of [clusterQueues, localQueues]) {
      queues.onChange(({ after }: { after?: object }) => after || counters.forgetDeleted());
    }
    runner.metrics.include(() => counters.render(), runner.signal);
    runner.metrics.include(() => renderGauges(standings), runner.signal);
  });
  start('start');
}
