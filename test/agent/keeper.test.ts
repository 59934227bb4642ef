import assert from 'node:assert/strict';
import { setImmediate } from 'node:timers/promises';
import pino from 'pino';
import { Keeper } from '../../src/agent/keeper.ts';

/** Asks for a pass for each of these writes, and returns how many were made with no pause. */
async function writesWithoutPause(kinds) {
  const stopping = new AbortController();
  const keeper = new Keeper('Node', pino({ enabled: false }), stopping.signal);
  let made = 0;
  const running = keeper.run(async () => {
    keeper.charge(kinds[made++]);
    if (made < kinds.length) keeper.wake();
  });
  await setImmediate();
  stopping.abort();
  await running;
  return made;
}
const times = (count, kind) => Array(count).fill(kind);

describe("an agent's writes", () => {
  it('slow down after a burst, and sooner in a fight', async () => {
    assert.equal(await writesWithoutPause(times(500, 'change')), 151);
    assert.equal(await writesWithoutPause(times(500, 'repair')), 31);
  });

  it('are not slowed by an earlier fight', async () => {
    assert.equal(await writesWithoutPause([...times(30, 'repair'), ...times(100, 'change')]), 130);
  });
});
