import assert from 'node:assert/strict';
import { DEFAULT_QUEUE_CONFIG } from '../../../src/api/kueue/config.ts';
import { wantedWebhooks } from '../../../src/coordinator/webhooks/wanted.ts';
import { JOBS, PODS } from '../../../src/kube/resources.ts';
import { devices } from '../../../src/modules/devices.ts';
import { features } from '../../../src/modules/features.ts';
import { webhooksFor } from '../../../src/modules/queue-hook.ts';

const ENDPOINT = { namespace: 'berth-system', caBundle: 'AAAA' };
const SGX = 'sgx.devices.berth.dev';
const all = () => true;
const [mutatingWebhooks, validatingWebhooks] = ['mutate', 'validate'].map(
  (stage) => (stored, isActive, endpoint) =>
    wantedWebhooks(stage, stored, { isActive }, endpoint, [devices, features]),
);
const names = (webhooks) => webhooks.map(({ name }) => name);

describe('the wanted webhooks', () => {
  it('leave out what concerns a kind on which its module does not act', () => {
    const withoutIntel = (_module, { group }) => !group.endsWith('intel.com');
    assert.ok(names(mutatingWebhooks([], all, ENDPOINT)).includes(SGX));
    assert.deepEqual(mutatingWebhooks(mutatingWebhooks([], all, ENDPOINT), withoutIntel, ENDPOINT), []);

    const onlyRules = (_module, { kind }) => kind === 'NodeFeatureRule';
    assert.deepEqual(
      validatingWebhooks([], onlyRules, ENDPOINT).flatMap(({ rules }) => rules.map((rule) => rule.resources)),
      [['nodefeaturerules']],
    );
  });

  it('stay as they are while it is not known which modules are active', () => {
    for (const wanted of [validatingWebhooks, mutatingWebhooks]) {
      const stored = wanted([], (_module, { kind }) => /^(Sgx|NodeFeatureRule)/.test(kind), ENDPOINT);
      assert.equal(stored.length > 0, true);
      assert.deepEqual(
        wanted(stored, () => undefined, ENDPOINT),
        stored,
      );
    }
  });

  it("keep a control plane's own exclusion, but not a selector that has lost Berth's", () => {
    const fresh = mutatingWebhooks([], all, ENDPOINT);
    const narrowed = structuredClone(fresh);
    narrowed[0].namespaceSelector.matchExpressions.push({ key: 'control-plane', operator: 'DoesNotExist' });
    assert.deepEqual(mutatingWebhooks(narrowed, all, ENDPOINT), narrowed);

    const widened = fresh.map((webhook) => ({ ...webhook, namespaceSelector: {} }));
    assert.deepEqual(mutatingWebhooks(widened, all, ENDPOINT), fresh);
  });
});

describe("the queues' webhooks", () => {
  const creating = { CREATE: 'true' };
  const module = {
    name: 'queues',
    kinds: [],
    webhooks: webhooksFor([
      { kind: JOBS, selects: 'queued', frameworks: ['batch/job'], defaulting: creating },
      { kind: PODS, selects: 'queued', frameworks: ['pod'], defaulting: creating },
    ]),
  };
  const reachOf = (config, withDefaultQueue, provisional = false) => ({
    config: { ...DEFAULT_QUEUE_CONFIG, ...config },
    withDefaultQueue,
    provisional,
  });
  const wanted = (stored, reach, isActive = all) =>
    wantedWebhooks('mutate', stored, { isActive, reach }, ENDPOINT, [module]);
  const terms = (webhook) =>
    webhook.namespaceSelector.matchExpressions.map(
      ({ key, operator, values }) => `${key} ${operator} ${values}`,
    );
  const SPARED = 'kubernetes.io/metadata.name NotIn kube-system,berth-system';
  const selecting = { managedNamespaces: { matchLabels: { team: 'a' } } };

  it('see unlabelled jobs only beside a default LocalQueue, or where all are managed', () => {
    assert.deepEqual(names(wanted([], reachOf({}, []))), ['labelled.queues.berth.dev']);
    assert.deepEqual(wanted([], reachOf(selecting, ['a', 'b'])).map(terms), [
      ['team In a', SPARED],
      ['team In a', 'kubernetes.io/metadata.name In a,b', SPARED],
    ]);
    assert.deepEqual(wanted([], reachOf({ manageJobsWithoutQueueName: true })).map(terms), [
      [SPARED],
      [SPARED],
    ]);
  });

  it('follow the frameworks, and a selector that widens', () => {
    const stored = wanted([], reachOf(selecting, []));
    const [webhook] = wanted(stored, reachOf({ frameworks: ['pod'] }, []));
    assert.deepEqual(
      [webhook.rules.flatMap(({ resources }) => resources), terms(webhook)],
      [['pods'], [SPARED]],
    );
  });

  it('stay for a new leader, until LocalQueues are listed, and under a configuration that is not valid', () => {
    const config = { ...selecting, frameworks: ['pod'] };
    const stored = wanted([], reachOf(config, ['a']));
    assert.deepEqual(
      wanted(stored, undefined, () => undefined),
      stored,
    );
    for (const reach of [undefined, reachOf(config, undefined), reachOf({}, [], true)])
      assert.deepEqual(wanted(stored, reach), stored);
  });

  it('come with the defaults if the first configuration is not valid', () => {
    assert.deepEqual(wanted([], reachOf({}, ['a'], true)), wanted([], reachOf({}, ['a'])));
    assert.equal(wanted([], reachOf({}, ['a'], true)).length, 2);
  });
});
