import assert from 'node:assert/strict';
import { sumOfSamples } from '../../../scripts/lab/agent.ts';
import { coordinatorToken } from '../../../scripts/lab/accounts.ts';
import { run } from '../../../scripts/lab/processes.ts';
import { MUTATING_WEBHOOKS } from '../../../src/kube/resources.ts';
import { admin, NAMESPACE } from '../../support/cluster.ts';
import { afterTest, cleanUp } from '../../support/kube-client.ts';
import { newNamespace } from '../../support/lab-client.ts';
import { kubectl, start, terminate } from '../../support/lab.ts';
import { soon } from '../../support/pods.ts';
import { asAdmin, call, dryRun, refused } from '../install/access.ts';

const SGX = 'sgx.devices.berth.dev';
const [EPC, ENCLAVE] = ['sgx.intel.com/epc', 'sgx.intel.com/enclave'];
const CONFIGURATION = '/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations';

const stored = () => admin.get(MUTATING_WEBHOOKS, { name: 'berth' });
/** How many requests the API server has tried to pass to one of Berth's pod webhooks. */
const calls = async () =>
  sumOfSamples(
    await kubectl('get', '--raw=/metrics'),
    /^apiserver_admission_webhook_admission_duration_seconds_count.*name="\w+\.devices\.berth\.dev"/,
  );

describe('pod webhooks', function () {
  this.timeout(90_000);
  let namespace;

  /** The pod as it would be stored. */
  const admit = (resources, { into = namespace, annotations } = {}) =>
    asAdmin('POST', dryRun(`/api/v1/namespaces/${into}/pods`), {
      metadata: { generateName: 'a-', annotations },
      spec: { containers: [{ name: 'main', image: 'none', resources }] },
    });
  const enclavesOf = async (options) =>
    (await admit({ limits: { [EPC]: '1Mi' } }, options)).spec.containers[0].resources.limits[ENCLAVE];
  const untilMutating = () => soon(async () => assert.equal(await enclavesOf(), '1'));

  beforeEach(async () => {
    namespace = await newNamespace();
    await untilMutating();
  });
  afterEach(cleanUp);

  it('complete a pod that asks for enclave memory, or deny it with the reason', async () => {
    const annotations = { 'sgx.intel.com/quote-provider': 'aesmd' };
    const { metadata, spec } = await admit({ limits: { [EPC]: '512Ki' } }, { annotations });
    assert.equal(metadata.annotations[EPC], '512Ki');
    assert.deepEqual(spec.containers[0].resources.requests, { [EPC]: '512Ki', [ENCLAVE]: '1' });
    assert.deepEqual(spec.containers[0].env, [{ name: 'SGX_AESM_ADDR', value: '1' }]);
    assert.equal(spec.volumes.find(({ name }) => name === 'aesmd-socket').hostPath.path, '/var/run/aesmd');

    await assert.rejects(
      admit({ requests: { [EPC]: '1Mi' }, limits: { [EPC]: '2Mi' } }),
      /sgx.devices.berth.dev.* denied .* must be equal/,
    );
  });

  it("see no ordinary pod, and none in kube-system or Berth's namespace", async () => {
    const before = await calls();
    assert.ok(before > 0);
    for (const resources of [undefined, { limits: { cpu: '1', 'gpu.intel.com/i915': '1' } }])
      await admit(resources);
    for (const into of ['kube-system', NAMESPACE]) assert.equal(await enclavesOf({ into }), undefined);
    assert.equal(await calls(), before);
  });

  it('keep no pod from being created while every coordinator is down', async () => {
    await terminate('coordinator');
    afterTest(async () => {
      await start('coordinator');
      await untilMutating();
      // Later tests need a leader, and only a leader restores these.
      await admin.replace(MUTATING_WEBHOOKS, { ...(await stored()), webhooks: [] });
      await soon(async () => assert.ok((await stored()).webhooks));
    });
    const before = await calls();
    await admit();
    assert.equal(await calls(), before);
    assert.equal(await enclavesOf(), undefined);
  });

  it('go when their module is released, and return when it is adopted', async () => {
    await run(['berth', 'release', 'devices']);
    try {
      assert.doesNotMatch(JSON.stringify((await stored()).webhooks ?? []), /devices\.berth\.dev/);
    } finally {
      await run(['berth', 'adopt', 'devices']);
    }
    await untilMutating();
  });

  it('cannot be widened by the coordinator', async () => {
    const token = await coordinatorToken();
    const configuration = await stored();
    const webhook = configuration.webhooks.find(({ name }) => name === SGX);
    const write = (fields) =>
      call(token, 'PUT', dryRun(`${CONFIGURATION}/berth`), {
        ...configuration,
        webhooks: [{ ...webhook, ...fields }],
      });
    await write({ timeoutSeconds: 1 });

    const service = { ...webhook.clientConfig.service, namespace: 'default' };
    await refused(write({ clientConfig: { service } }), 'only its own Service');
    const [rule] = webhook.rules;
    for (const wider of [
      { resources: ['secrets'] },
      { resources: ['pods/exec'] },
      { operations: ['*'] },
      { apiGroups: ['*'] },
    ]) {
      await refused(write({ rules: [rule, { ...rule, ...wider }] }), 'only the kinds and operations');
    }
    const always = [{ name: 'always', expression: 'true' }];
    for (const fields of [{ matchConditions: [] }, { matchConditions: always }]) {
      await refused(write(fields), 'only objects that concern Berth');
    }
    const [term] = webhook.namespaceSelector.matchExpressions;
    for (const matchExpressions of [
      [],
      [{ ...term, values: [NAMESPACE] }],
      [{ ...term, values: ['kube-system'] }],
    ]) {
      await refused(write({ namespaceSelector: { matchExpressions } }), 'no job or pod in kube-system');
    }
    await refused(call(token, 'POST', CONFIGURATION, { metadata: { name: 'other' } }), 'cannot create');
  });
});
