import { setTimeout } from 'node:timers/promises';

/** Repeats a check until it stops throwing and returns its result, or throws its last error at the deadline. */
export async function eventually(check, { timeoutMs = 15_000, intervalMs = 20 } = {}) {
  const deadline = performance.now() + timeoutMs;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (performance.now() > deadline) throw error;
    }
    await setTimeout(intervalMs);
  }
}
