// The Workloads as the API server shows them, and the part of their owners.
import { pino } from 'pino';
import { type Workload, WORKLOADS } from '../../../src/api/kueue/kinds.ts';
import { conditionOf, is } from '../../../src/api/kueue/workload-state.ts';
import { WatchCache } from '../../../src/kube/cache.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import { outlineOf, parseQualifiedName, qualifiedName, subjectOf } from '../../../src/kube/objects.ts';

type Seen = Workload & { standing?: 'running' | 'explained' };

export class Backlog {
  /** The oldest first. */
  readonly running = new Set<string>();
  /** How many wait, with a condition that says why. */
  explained = 0;
  admissions = 0;
  /** Writes to those that said why they wait, and go on waiting. */
  rewrites = 0;
  readonly #client: KubeClient;

  constructor(client: KubeClient, signal: AbortSignal) {
    this.#client = client;
    const cache = new WatchCache<Seen>(client, WORKLOADS, { log: pino({ level: 'warn' }), trim });
    cache.onChange((change) => {
      const [was, now] = [change.before?.standing, change.after?.standing];
      this.rewrites += Number(was === 'explained' && now === 'explained');
      this.explained += Number(now === 'explained') - Number(was === 'explained');
      if (now !== 'running') this.running.delete(qualifiedName(subjectOf(change)));
      else if (was !== 'running') {
        this.running.add(qualifiedName(subjectOf(change)));
        this.admissions++;
      }
    });
    void cache.run(signal);
  }

  /** Deletes the one that has run longest. */
  async endOne(): Promise<void> {
    const [key] = this.running;
    if (key === undefined) throw new Error('no Workload is running');
    this.running.delete(key);
    await this.#client.delete(WORKLOADS, parseQualifiedName(key));
  }
}

function trim(workload: Workload): Seen {
  const explained = conditionOf(workload, 'QuotaReserved')?.message ? 'explained' : undefined;
  return { ...outlineOf(workload), standing: is(workload, 'Admitted') ? 'running' : explained };
}
