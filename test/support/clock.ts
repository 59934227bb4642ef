import { afterTest } from './kube-client.ts';

/**
 * Until `cleanUp`, the global `setTimeout` fires only as the test moves time on, however slow the machine is.
 * node:test's mock timers would also stop `eventually`.
 */
export function pauseClock() {
  const real = { setTimeout, clearTimeout };
  const waiting = new Set();
  let now = 0;
  globalThis.setTimeout = (fire, ms) => {
    const timer = { fire, at: now + ms, unref: () => timer };
    waiting.add(timer);
    return timer;
  };
  globalThis.clearTimeout = (timer) => waiting.delete(timer) || real.clearTimeout(timer);
  afterTest(() => Object.assign(globalThis, real));

  const advance = (ms) => {
    now += ms;
    const due = [...waiting].filter(({ at }) => at <= now).sort((a, b) => a.at - b.at);
    for (const timer of due) if (waiting.delete(timer)) timer.fire();
  };
  return {
    advance,
    /** Moves time on in steps, with I/O between them, until the promise settles. */
    advanceUntil(promise, stepMs) {
      const stepper = setInterval(() => advance(stepMs), 1);
      afterTest(() => clearInterval(stepper));
      return promise.finally(() => clearInterval(stepper));
    },
  };
}
