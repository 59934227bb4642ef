import assert from 'node:assert/strict';
import { pino } from 'pino';
import { ChoreRunner } from '../../../src/agent/offers/chores.ts';
import { skipAhead } from '../../support/machine.ts';

describe('chores', () => {
  let performed, ready, runner, finished;
  const chore = (place, perform = async () => {}) => ({
    family: 'qat',
    source: 'Q/x',
    purpose: 'set it up',
    place,
    perform: () => (performed.push(place), perform()),
  });
  function round() {
    const done = new Promise((resolve) => (finished = resolve));
    runner.start(ready);
    return runner.isBusyWith('qat') ? done : undefined;
  }
  beforeEach(() => {
    performed = [];
    runner = new ChoreRunner({
      log: pino({ level: 'silent' }),
      ready: () => ready,
      onDone: () => finished(),
    });
  });

  it('leave a place that one has changed for the next discovery', async () => {
    ready = [chore('a'), chore('a/1'), chore('b')];
    await round();
    assert.deepEqual(performed, ['a', 'b']);
  });

  it('are not begun once they are no longer ready', async () => {
    ready = [chore('a', async () => (ready = [])), chore('b')];
    await round();
    assert.deepEqual(performed, ['a']);
  });

  it('are told to be failing for as long as they are found undone again', async () => {
    ready = [chore('a')];
    await round();
    for (const _ of [1, 2]) {
      skipAhead(60_000);
      await round();
      assert.match(runner.failures['Q/x'], /does not last/);
    }
  });

  it('are retried after a pause, and have their failure told until they are gone', async () => {
    ready = [chore('a', () => Promise.reject(new Error('EBUSY')))];
    await round();
    await round();
    assert.deepEqual([performed, runner.failures], [['a'], { 'Q/x': 'cannot set it up: EBUSY' }]);
    skipAhead(2000);
    await round();
    assert.deepEqual(performed, ['a', 'a']);
    runner.keep([]);
    assert.deepEqual(runner.failures, {});
  });
});
