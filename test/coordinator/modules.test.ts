import assert from 'node:assert/strict';
import { mock } from 'node:test';
import pino from 'pino';
import { DEFAULT_NAMESPACE, SETTINGS } from '../../src/api/berth/names.ts';
import { Metrics } from '../../src/coordinator/metrics.ts';
import { Modules } from '../../src/coordinator/modules.ts';
import { Runner } from '../../src/coordinator/runner.ts';
import { laterTurn } from '../../src/kube/turns.ts';
import { MemoryApi } from '../fuzz/stored/memory-api.ts';
import { pauseClock } from '../support/clock.ts';
import { eventually } from '../support/eventually.ts';
import { afterTest, cleanUp } from '../support/kube-client.ts';

const OFF = { enabled: false };
const ONLY_FEATURES = { devices: OFF, queues: OFF, training: OFF, kaiwo: OFF };
const RULE = {
  apiVersion: 'nfd.k8s-sigs.io/v1alpha1',
  kind: 'NodeFeatureRule',
  metadata: { name: 'mine' },
  spec: { rules: [{ name: 'mine', labels: { mine: 'true' } }] },
};

class ServingApi extends MemoryApi {
  put(object) {
    if (object.kind !== 'CustomResourceDefinition') return super.put(object);
    return super.put({ ...object, status: { conditions: [{ type: 'Established', status: 'True' }] } });
  }
}

/** No stored object is known to make a preparation fail, so the defect is planted. Returns what mends it. */
function spoilStartsOf(module) {
  const start = Reflect.get(Runner.prototype, 'start');
  const spoiler = mock.method(Runner.prototype, 'start', function (onFailure) {
    if (onFailure && this.log.bindings().module === module) this.prepare(() => assert.fail('a defect'));
    start.call(this, onFailure);
  });
  const mend = () => spoiler.mock.restore();
  afterTest(mend);
  return mend;
}

function lead(client, metrics) {
  const runner = new Runner(
    { client, log: pino({ level: 'silent' }), metrics },
    new AbortController().signal,
  );
  const modules = new Modules(runner, DEFAULT_NAMESPACE, () => {});
  afterTest(() => runner.stop().then(() => modules.stop()));
  runner.start();
}

describe('a module that fails as it starts', () => {
  afterEach(cleanUp);

  it('is reported, does nothing, and runs once it is tried again after 30 s', async () => {
    const [api, metrics, clock] = [new ServingApi(), new Metrics(), pauseClock()];
    const data = { [SETTINGS.key]: JSON.stringify(ONLY_FEATURES) };
    api.put({
      kind: 'ConfigMap',
      metadata: { name: SETTINGS.configMap, namespace: DEFAULT_NAMESPACE },
      data,
    });
    api.put(RULE);
    const hasPolicy = () =>
      api.all({ kind: 'NodePolicy' }).some(({ metadata }) => metadata.name.includes('mine'));
    const gauge = async () =>
      /^berth_module_active\{module="features"\} (\d)/m.exec(await metrics.render())?.[1];
    const mend = spoilStartsOf('features');
    lead(api, metrics);

    await eventually(
      () =>
        assert.deepEqual(
          api.all({ kind: 'Event' }).map(({ message }) => message),
          ['The features module is inactive: it could not start: a defect'],
        ),
      { intervalMs: 2 },
    );
    const pass = async (seconds) => {
      for (let tenths = 0; tenths < seconds * 10; tenths++) {
        clock.advance(100);
        await laterTurn();
      }
    };
    // Until its CRDs have stopped changing, each change starts it afresh.
    await pass(10);
    mend();
    await pass(15);
    assert.deepEqual([await gauge(), hasPolicy()], ['0', false]);
    await pass(30);
    await eventually(async () => assert.deepEqual([await gauge(), hasPolicy()], ['1', true]));
  });
});
