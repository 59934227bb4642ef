import assert from 'node:assert/strict';
import { mock } from 'node:test';
import { WorkQueue } from '../../src/kube/queue.ts';

describe('the work queue', () => {
  let stopping;
  let queue;
  beforeEach(() => {
    mock.timers.enable({ apis: ['setTimeout'] });
    stopping = new AbortController();
    queue = new WorkQueue(stopping.signal);
  });
  afterEach(() => mock.timers.reset());

  it('holds each key once, in order of arrival', async () => {
    for (const key of ['a', 'b', 'a']) queue.add(key);
    assert.deepEqual([await queue.take(), await queue.take(), queue.depth], ['a', 'b', 0]);
  });

  it('gives a key to one worker at a time, and again if it was added meanwhile', async () => {
    queue.add('a');
    await queue.take();
    queue.add('a');
    assert.equal(queue.depth, 0);
    const second = queue.take();
    queue.succeeded('a');
    assert.equal(await second, 'a');
  });

  it('doubles the wait with each failure, up to a minute, and forgets on success', async () => {
    const failAndTime = async () => {
      await queue.take();
      queue.failed('a');
      let waitedMs = 0;
      for (; queue.depth === 0; waitedMs += 50) mock.timers.tick(50);
      return waitedMs;
    };
    queue.add('a');
    const waits = [];
    while (waits.length < 13) waits.push(await failAndTime());
    assert.deepEqual(
      [waits.slice(0, 3), waits.slice(-2)],
      [
        [50, 100, 200],
        [60_000, 60_000],
      ],
    );

    queue.succeeded(await queue.take());
    queue.add('a');
    assert.equal(await failAndTime(), 50);
  });

  it('keeps the earlier of two delays', async () => {
    for (const delayMs of [5000, 1000, 9000]) queue.add('a', delayMs);
    mock.timers.tick(1000);
    assert.equal(queue.depth, 1);
    queue.succeeded(await queue.take());
    mock.timers.tick(10_000);
    assert.equal(queue.depth, 0);
  });

  it('lets idle workers go when it stops', async () => {
    const idle = queue.take();
    stopping.abort();
    assert.equal(await idle, undefined);
  });
});
