// Clusters that test/cluster/queues cannot show.
import assert from 'node:assert/strict';
import { mock } from 'node:test';
import pino from 'pino';
import { Metrics } from '../../../src/coordinator/metrics.ts';
import { followDeviceQuota } from '../../../src/coordinator/queues/device-quota.ts';
import { Runner } from '../../../src/coordinator/runner.ts';
import { eventually } from '../../support/eventually.ts';
import { afterTest, cleanUp } from '../../support/kube-client.ts';
import { scriptedServer } from '../../support/scripted-server.ts';

const MAPPINGS = [{ name: 'gpus', deviceClassNames: ['gpu'] }];

async function follow(deviceClassMappings, script) {
  const server = await scriptedServer(script);
  const deps = { client: server.client(), log: pino({ enabled: false }), metrics: new Metrics() };
  const runner = new Runner(deps, new AbortController().signal);
  afterTest(() => runner.stop());
  const config = { resources: { deviceClassMappings } };
  const catalogRead = mock.fn();
  const catalog = followDeviceQuota({ runner, config }, { catalogRead });
  runner.start();
  return { catalog, catalogRead, calls: server.calls };
}

describe('the catalog of DRA devices', () => {
  afterEach(cleanUp);

  it('is empty on a cluster without the API', async () => {
    const { catalog, catalogRead } = await follow(MAPPINGS, (call) => call.refuse(404));
    await eventually(() => assert.equal(catalogRead.mock.callCount(), 1));
    assert.deepEqual(catalog().classesBacking('example.com/gpu'), []);
  });

  it('is unknown while one of its lists fails', async () => {
    const { catalog, calls } = await follow(MAPPINGS, (call) => {
      if (call.headers[':path'].includes('resourceclaimtemplates')) call.refuse(403);
      else if (call.query.watch) call.accept();
      else call.reply({ metadata: { resourceVersion: '1' }, items: [] });
    });
    await eventually(() => assert.ok(calls.some(({ query }) => query.watch)));
    assert.equal(catalog(), undefined);
  });
});
