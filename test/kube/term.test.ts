import assert from 'node:assert/strict';
import { now, Term } from '../../src/kube/term.ts';

const ago = ({ monotonic = 0, wall = 0 }) => ({
  monotonic: now().monotonic - monotonic,
  wall: now().wall - wall,
});

describe('a term', () => {
  it('allows writes until either clock says that it has lapsed, with no timer having run', () => {
    new Term(ago({}), 60_000).check();
    for (const lapse of [{ monotonic: 60_000 }, { wall: 60_000 }]) {
      const term = new Term(ago(lapse), 60_000);
      assert.throws(term.check, /not renewed in time/);
      assert.ok(term.signal.aborted);
    }
  });

  it('is not revived by a late renewal', () => {
    const term = new Term(ago({ monotonic: 60_000 }), 60_000);
    term.renew(now());
    assert.throws(term.check);
  });

  it('allows no write once the leader steps down, though the Lease is still its own', () => {
    const term = new Term(now(), 60_000);
    term.resign();
    assert.throws(term.check, /stepping down/);
    assert.ok(term.remainingMs() > 0);
  });
});
