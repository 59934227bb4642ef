// Keeps borrowers off the quota that a StrictFIFO head waits for, when that quota is its queue's own.
import type { Queue } from './forest.ts';
import type { Account, Usage } from './quota.ts';

/** Replaces the queue's earmarks, and gives the accounts where they changed. */
export function setEarmarks(queue: Queue, usage: Usage | undefined): Account[] {
  const changed = queue.accounts.filter(
    (account) => account.root.earmarks?.get(account) !== usage?.get(account),
  );
  for (const account of changed) {
    const amount = usage?.get(account);
    if (amount === undefined) account.root.earmarks?.delete(account);
    else (account.root.earmarks ??= new Map()).set(account, amount);
  }
  return changed;
}

export function ignoringEarmarks<T>({ root }: Queue, work: () => T): T {
  const saved = root.accounts.map((account) => [account, account.earmarks] as const);
  for (const account of root.accounts) account.earmarks = undefined;
  const result = work();
  for (const [account, earmarks] of saved) account.earmarks = earmarks;
  return result;
}
