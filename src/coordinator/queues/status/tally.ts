import { addTo } from '../../../admission/amounts.ts';
import { reservationOf } from '../../../admission/lifecycle/reservations.ts';
import { isOver, isReserved, isWoundUp } from '../../../admission/lifecycle/standing.ts';
import type { PodSetReservation } from '../../../admission/model.ts';
import type { Workload } from '../../../api/kueue/kinds.ts';
import { ANNOTATION } from '../../../api/kueue/names.ts';
import { conditionOf, is, isActive, localQueueOf } from '../../../api/kueue/workload-state.ts';
import type { Change } from '../../../kube/cache.ts';

/** Workloads that hold quota, and how much. */
export class Holders {
  count = 0;
  readonly #byFlavor = new Map<string, Map<string, bigint>>();

  amountOf(flavor: string, resource: string): bigint {
    return this.#byFlavor.get(flavor)?.get(resource) ?? 0n;
  }

  add(podSets: readonly PodSetReservation[], sign: number): void {
    this.count += sign;
    for (const { flavors, usage } of podSets) {
      for (const [resource, flavor] of flavors) {
        const total = this.#byFlavor.get(flavor) ?? new Map<string, bigint>();
        const amount = new Map([[resource, usage.get(resource) ?? 0n]]);
        this.#byFlavor.set(flavor, addTo(total, amount, BigInt(sign)));
      }
    }
  }
}

/** The Workloads of one queue. */
export class Account {
  all = 0;
  pending = 0;
  /** Those of the pending that have been told why they wait. */
  inadmissible = 0;
  finished = 0;
  readonly reserving = new Holders();
  readonly admitted = new Holders();
}

const EMPTY = new Account();

/** Sums over all Workloads, at a cost for each change that does not grow with their number. */
export class Tally {
  readonly #clusterQueues = new Map<string, Account>();
  readonly #localQueues = new Map<string, Account>();
  readonly #flavorUses = new Map<string, number>();

  /** Only a Workload with quota names a ClusterQueue. The others are counted in their LocalQueue. */
  ofClusterQueue(name: string): Readonly<Account> {
    return this.#clusterQueues.get(name) ?? EMPTY;
  }

  ofLocalQueue(key: string): Readonly<Account> {
    return this.#localQueues.get(key) ?? EMPTY;
  }

  isHeld(flavor: string): boolean {
    return this.#flavorUses.has(flavor);
  }

  follow({ before, after }: Change<Workload>): void {
    if (after) this.#add(after, 1);
    if (before) this.#add(before, -1);
  }

  #add(workload: Workload, sign: number): void {
    const local = enter(this.#localQueues, localQueueOf(workload), sign);
    if (is(workload, 'Finished')) local.finished += sign;
    if (isPending(workload)) {
      local.pending += sign;
      if (conditionOf(workload, 'QuotaReserved')) local.inadmissible += sign;
    }
    if (!isReserved(workload) || isWoundUp(workload)) return;

    const { clusterQueue = '', podSetAssignments = [] } = workload.status?.admission ?? {};
    const podSets = usageOf(workload);
    for (const account of [local, enter(this.#clusterQueues, clusterQueue, sign)]) {
      account.reserving.add(podSets, sign);
      if (is(workload, 'Admitted')) account.admitted.add(podSets, sign);
    }
    for (const flavor of podSetAssignments.flatMap(({ flavors = {} }) => Object.values(flavors))) {
      const uses = (this.#flavorUses.get(flavor) ?? 0) + sign;
      if (uses > 0) this.#flavorUses.set(flavor, uses);
      else this.#flavorUses.delete(flavor);
    }
  }
}

export function isPending(workload: Workload): boolean {
  return (
    !isReserved(workload) &&
    !isOver(workload) &&
    isActive(workload) &&
    !workload.metadata?.annotations?.[ANNOTATION.admissionGatedBy] &&
    conditionOf(workload, 'QuotaReserved')?.reason !== 'OnHold'
  );
}

function usageOf(workload: Workload): readonly PodSetReservation[] {
  try {
    return reservationOf(workload).podSets;
  } catch {
    // An admission that cannot be read must not upset the counts of the others.
    return [];
  }
}

function enter(accounts: Map<string, Account>, key: string, sign: number): Account {
  const account = accounts.get(key) ?? new Account();
  account.all += sign;
  if (account.all > 0) accounts.set(key, account);
  else accounts.delete(key);
  return account;
}
