import { isStaleWrite } from '../../kube/errors.ts';

const WRITES_AT_ONCE = 16;

/** One write that fails keeps none of the others back. No batch begins once `goOn` is false. */
export async function inBatches(writes: readonly (() => Promise<void>)[], goOn = () => true): Promise<void> {
  const failures: unknown[] = [];
  for (let from = 0; from < writes.length && goOn(); from += WRITES_AT_ONCE) {
    const batch = writes.slice(from, from + WRITES_AT_ONCE);
    await Promise.all(batch.map((write) => write().catch((error: unknown) => failures.push(error))));
  }
  if (failures.length > 0) throw failures.find((error) => !isStaleWrite(error)) ?? failures[0];
}
