import assert from 'node:assert/strict';
import { wantedWebhooks } from '../../../src/coordinator/webhooks/wanted.ts';
import { devices } from '../../../src/modules/devices.ts';
import { features } from '../../../src/modules/features.ts';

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
