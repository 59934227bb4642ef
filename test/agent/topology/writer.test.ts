import assert from 'node:assert/strict';
import pino from 'pino';
import { TopologyWriter } from '../../../src/agent/topology/writer.ts';
import { Host } from '../../../src/hardware/host.ts';
import { eventually } from '../../support/eventually.ts';
import { afterTest, cleanUp } from '../../support/kube-client.ts';
import { scratchDirectory } from '../../support/scratch.ts';
import { scriptedServer } from '../../support/scripted-server.ts';

const OURS = {
  uid: 'u',
  resourceVersion: '7',
  labels: { 'app.kubernetes.io/managed-by': 'berth' },
  ownerReferences: [{ kind: 'Node' }],
};

/** Switches topology off over a stored object, and returns the calls that follow. */
async function callsToRemove(metadata) {
  const calls = [];
  const server = await scriptedServer(async (call) => {
    calls.push([call.headers[':method'], JSON.parse((await call.body()) || '{}').preconditions]);
    call.reply({ metadata, zones: [] });
  });
  const stopping = new AbortController();
  const deps = { client: server.client(), host: new Host(scratchDirectory()), nodeName: 'n' };
  const writer = new TopologyWriter(
    { ...deps, log: pino({ enabled: false }), onChange() {} },
    stopping.signal,
  );
  const running = writer.run();
  afterTest(() => {
    stopping.abort();
    return running;
  });
  writer.update({ kind: 'remove' });
  await eventually(() => assert.notEqual(calls.length, 0));
  // Passes run in turn, so once this one has failed for want of a kubelet, the removal is over.
  writer.update({ kind: 'keep', owner: {}, excluded: [], served: [] });
  await eventually(() => assert.match(writer.problems[0].message, /cannot ask the kubelet.*UNAVAILABLE$/));
  return calls;
}

describe('switching topology off', () => {
  afterEach(cleanUp);

  it('deletes the very object that the agent made', async () => {
    assert.deepEqual(await callsToRemove(OURS), [
      ['GET', undefined],
      ['DELETE', { uid: 'u', resourceVersion: '7' }],
    ]);
  });

  it("spares another updater's object, and one that NFD has taken back", async () => {
    for (const change of [{ labels: {} }, { ownerReferences: [{ kind: 'Node' }, { kind: 'Namespace' }] }])
      assert.deepEqual(await callsToRemove({ ...OURS, ...change }), [['GET', undefined]]);
  });
});
