// Clusters that test/cluster/queues cannot show.
import assert from 'node:assert/strict';
import pino from 'pino';
import { Metrics } from '../../../src/coordinator/metrics.ts';
import { followDeviceQuota } from '../../../src/coordinator/queues/device-quota.ts';
import { Runner } from '../../../src/coordinator/runner.ts';
import { eventually } from '../../support/eventually.ts';
import { afterTest, cleanUp } from '../../support/kube-client.ts';
import { scriptedServer } from '../../support/scripted-server.ts';

const MAPPINGS = [{ name: 'gpus', deviceClassNames: ['gpu'] }];
const [CPU, GPU] = [new Map([['cpu', 1n]]), new Map([['example.com/gpu', 1n]])];
const CLAIMING = { resourceClaims: [{ name: 'c', resourceClaimTemplateName: 't' }] };

async function follow(deviceClassMappings, script) {
  const server = await scriptedServer(script);
  const deps = { client: server.client(), log: pino({ enabled: false }), metrics: new Metrics() };
  const runner = new Runner(deps, new AbortController().signal);
  afterTest(() => runner.stop());
  const changes = [];
  const config = { resources: { deviceClassMappings } };
  const devices = followDeviceQuota({ runner, config }, (namespace) => changes.push(namespace));
  runner.start();
  return { devices, changes, calls: server.calls };
}

describe('DRA quota', () => {
  afterEach(cleanUp);

  it('lets extended resources pass on a cluster without the API', async () => {
    const { devices, changes } = await follow(MAPPINGS, (call) => call.refuse(404));
    await eventually(() => assert.deepEqual(changes, [undefined]));
    assert.deepEqual(devices.chargeOf('ns', {}, GPU), { quota: GPU });
    assert.match(devices.chargeOf('ns', CLAIMING, CPU).inadmissible, /does not exist/);
  });

  it('holds back only pods that may use devices while a list fails', async () => {
    const { devices, calls } = await follow(MAPPINGS, (call) => {
      if (call.headers[':path'].includes('resourceclaimtemplates')) call.refuse(403);
      else if (call.query.watch) call.accept();
      else call.reply({ metadata: { resourceVersion: '1' }, items: [] });
    });
    await eventually(() => assert.ok(calls.some(({ query }) => query.watch)));
    assert.deepEqual(devices.chargeOf('ns', {}, CPU), { quota: CPU });
    assert.equal(devices.chargeOf('ns', {}, GPU).unknown, true);
    assert.equal(devices.chargeOf('ns', CLAIMING, CPU).unknown, true);
  });
});
