import assert from 'node:assert/strict';
import { once } from 'node:events';
import pino from 'pino';
import { Elector } from '../../../src/kube/lease.ts';
import { CONFIG_MAPS, LEASES } from '../../../src/kube/resources.ts';
import { eventually } from '../../support/eventually.ts';
import { afterTest, cleanUp, clientFor } from '../../support/kube-client.ts';
import { labEntries, newNamespace, relayedClient } from '../../support/lab-client.ts';

const timing = { durationSeconds: 3, validMs: 2000, renewEveryMs: 200 };

describe('the election', function () {
  this.timeout(30_000);
  let target;
  let connect;
  let terms;
  beforeEach(async () => {
    const { cluster, admin } = await labEntries();
    connect = (options) => clientFor(cluster, admin, options);
    target = { namespace: await newNamespace(), name: 'leader' };
    terms = [];
  });
  afterEach(cleanUp);

  function stand(identity, { client = connect(), drain = async () => true } = {}) {
    const stopping = new AbortController();
    const elector = new Elector(client, { ...target, identity, timing, log: pino({ enabled: false }) });
    const running = elector.run(async (term) => {
      const rivals = terms.filter((other) => other.term.remainingMs() > 0 && !other.over);
      const record = { identity, term, at: performance.now(), rivals: rivals.length };
      terms.push(record);
      if (!term.signal.aborted) await once(term.signal, 'abort');
      const drained = await drain();
      record.over = drained;
      return drained;
    }, stopping.signal);
    const stop = () => (stopping.abort(), running);
    afterTest(stop);
    return stop;
  }
  const term = (number) => eventually(() => terms[number - 1] ?? assert.fail(`no term ${number} yet`));
  const renewals = async (count) => {
    const [client, seen] = [connect(), new Set()];
    await eventually(async () =>
      assert.ok(seen.add((await client.get(LEASES, target)).spec.renewTime).size > count),
    );
  };

  it('has one winner, who keeps the Lease for longer than it lasts', async () => {
    for (const identity of ['a', 'b', 'c']) stand(identity);
    await term(1);
    await renewals(18);
    assert.equal(terms.length, 1);
  });

  it('hands over at once, but only after the leader has drained', async () => {
    let finishDraining;
    const stop = stand('a', { drain: () => new Promise((resolve) => (finishDraining = resolve)) });
    await term(1);
    stand('b');
    void stop();
    await renewals(3);
    assert.equal(terms.length, 1);

    const drainedAt = performance.now();
    finishDraining(true);
    assert.ok((await term(2)).at - drainedAt < timing.validMs);
  });

  it('lets the Lease run out when a write may still be in flight', async () => {
    const stop = stand('a', { drain: async () => false });
    await term(1);
    await stop();
    assert.equal((await connect().get(LEASES, target)).spec.holderIdentity, 'a');
  });

  for (const [clock, renewTime] of [
    ['far behind', '2001-01-01T00:00:00.000000Z'],
    ['far ahead', '2101-01-01T00:00:00.000000Z'],
  ]) {
    it(`waits out the Lease of a holder whose clock is ${clock}`, async () => {
      await connect().create(LEASES, {
        metadata: target,
        spec: { holderIdentity: 'other', leaseDurationSeconds: 1, renewTime },
      });
      const startedAt = performance.now();
      stand('a');
      assert.ok((await term(1)).at - startedAt >= 1000);
    });
  }

  it('fences a leader that is cut off before another takes over', async () => {
    const { relay, client } = await relayedClient();
    stand('a', { client, drain: async () => false });
    const first = await term(1);
    stand('b');
    relay.block();
    assert.deepEqual(await term(2).then(({ identity, rivals }) => [identity, rivals]), ['b', 0]);

    const metadata = { namespace: target.namespace, name: 'late' };
    const fenced = connect({ beforeWrite: first.term.check });
    await assert.rejects(fenced.create(CONFIG_MAPS, { metadata }), /not renewed in time/);
    await assert.rejects(fenced.get(CONFIG_MAPS, metadata), /not found/);
  });

  it('has no two leaders when the Lease is deleted', async () => {
    stand('a');
    await term(1);
    stand('b');
    await renewals(3);
    await connect().delete(LEASES, target);
    assert.equal((await term(2)).rivals, 0);
  });
});
