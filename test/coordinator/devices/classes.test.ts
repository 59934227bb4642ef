// A cluster that lacks resource.k8s.io/v1. test/cluster/dra has the rest.
import assert from 'node:assert/strict';
import pino from 'pino';
import { DEVICE_POLICIES } from '../../../src/api/kinds.ts';
import { DeviceClasses } from '../../../src/coordinator/devices/classes.ts';
import { Metrics } from '../../../src/coordinator/metrics.ts';
import { Runner } from '../../../src/coordinator/runner.ts';
import { eventually } from '../../support/eventually.ts';
import { afterTest, cleanUp } from '../../support/kube-client.ts';
import { scriptedServer } from '../../support/scripted-server.ts';

const policy = (name, api) => ({ metadata: { name, uid: name, resourceVersion: '1' }, spec: { api } });
const [CLAIMED, PLAIN] = [policy('claimed', 'DRA'), policy('plain', 'DevicePlugin')];

describe('DeviceClasses on a cluster before 1.34', () => {
  afterEach(cleanUp);

  it('are reported on the policies that ask for DRA, and made once the cluster is upgraded', async () => {
    let served = false;
    const created = [];
    const server = await scriptedServer(async (call) => {
      const isClass = call.headers[':path'].startsWith('/apis/resource.k8s.io/v1/deviceclasses');
      if (isClass && !served) call.refuse(404);
      else if (call.query.watch) call.accept();
      else if (call.headers[':method'] === 'GET')
        call.reply({ metadata: { resourceVersion: '1' }, items: isClass ? [] : [CLAIMED, PLAIN] });
      else call.reply(created[created.push(JSON.parse(await call.body())) - 1]);
    });
    const deps = { client: server.client(), log: pino({ enabled: false }), metrics: new Metrics() };
    const runner = new Runner(deps, new AbortController().signal);
    afterTest(() => runner.stop());
    const changed = [];
    const classes = new DeviceClasses(
      runner,
      runner.watch(DEVICE_POLICIES),
      ({ metadata }) => changed.push(metadata.name),
      20,
    );
    runner.start();

    await eventually(() => assert.deepEqual(changed, ['claimed']));
    assert.match(classes.faultOf(CLAIMED).message, /does not serve resource.k8s.io\/v1/);
    assert.equal(classes.faultOf(PLAIN), undefined);

    served = true;
    await eventually(() => assert.deepEqual(changed, ['claimed', 'claimed']));
    assert.equal(classes.faultOf(CLAIMED), undefined);
    assert.deepEqual(
      created.map(({ metadata }) => metadata.name),
      ['claimed'],
    );
  });
});
