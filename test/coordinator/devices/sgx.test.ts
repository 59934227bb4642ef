import assert from 'node:assert/strict';
import { EPC_RULES } from '../../../src/coordinator/devices/sgx-epc.ts';
import { mutateSgxPod } from '../../../src/coordinator/devices/sgx-pods.ts';
import { decideNode } from '../../../src/rules/node.ts';

const [EPC, ENCLAVE, PROVISION] = ['epc', 'enclave', 'provision'].map((name) => `sgx.intel.com/${name}`);
const SOCKET = { name: 'aesmd-socket', mountPath: '/var/run/aesmd' };
const ADDRESS = { name: 'SGX_AESM_ADDR', value: '1' };

const both = (amounts) => ({ limits: { ...amounts }, requests: { ...amounts } });
const user = (name, size = '1Mi', fields = {}) => ({ name, resources: both({ [EPC]: size }), ...fields });
const podOf = (provider, containers, fields = {}) => ({
  metadata: provider ? { annotations: { 'sgx.intel.com/quote-provider': provider } } : {},
  spec: { containers, ...fields },
});

/** Also checks that being invoked again changes nothing. */
function mutated(...args) {
  const pod = podOf(...args);
  assert.deepEqual(mutateSgxPod(pod).errors ?? [], []);
  const again = structuredClone(pod);
  mutateSgxPod(again);
  assert.deepEqual(again, pod);
  return pod;
}

describe('the SGX webhook', () => {
  it('gives an enclave to each container that asks for EPC, and notes the total', () => {
    const { metadata, spec } = mutated(undefined, [user('a', '1Mi'), { name: 'b' }, user('c', '524288')]);
    assert.deepEqual(metadata.annotations, { [EPC]: '1536Ki' });
    assert.deepEqual(spec, {
      containers: [
        { name: 'a', resources: both({ [EPC]: '1Mi', [ENCLAVE]: '1' }) },
        { name: 'b' },
        { name: 'c', resources: both({ [EPC]: '524288', [ENCLAVE]: '1' }) },
      ],
    });
  });

  it('leaves alone a pod whose containers ask for no EPC, whatever its init containers do', () => {
    const args = () => [
      'aesmd',
      [{ name: 'a', resources: both({ [ENCLAVE]: '1' }) }],
      { initContainers: [user('i')] },
    ];
    assert.deepEqual(mutated(...args()), podOf(...args()));
  });

  it('gives provisioning only to the quote provider, and warns if there is none of that name', () => {
    const { containers } = mutated('b', [user('a'), user('b')]).spec;
    assert.deepEqual(
      containers.map(({ resources }) => resources.limits[PROVISION]),
      [undefined, '1'],
    );
    assert.match(mutateSgxPod(podOf('c', [user('a')])).warnings[0], /names no container/);
  });

  it("shares a sidecar aesmd's socket in memory, and the node's otherwise", () => {
    const host = [{ name: 'aesmd-socket', hostPath: { path: '/var/run/aesmd', type: 'DirectoryOrCreate' } }];
    assert.deepEqual(mutated('aesmd', [user('a'), user('b')]).spec.volumes, host);
    assert.deepEqual(mutated('aesmd', [user('aesmd'), { name: 'b' }]).spec.volumes, host);

    const { volumes, containers } = mutated('aesmd', [user('a'), user('aesmd')]).spec;
    assert.deepEqual(volumes, [{ name: 'aesmd-socket', emptyDir: { medium: 'Memory' } }]);
    for (const { volumeMounts, env } of containers)
      assert.deepEqual([volumeMounts, env], [[SOCKET], [ADDRESS]]);
  });

  it("keeps the pod's own volume, mount and variables", () => {
    const volumes = [{ name: 'aesmd-socket', emptyDir: {} }];
    const volumeMounts = [{ name: 'mine', mountPath: '/var/run/aesmd' }];
    const env = [{ name: 'POD', valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } }];
    const { spec } = mutated(
      ...structuredClone(['aesmd', [user('a', '1Mi', { volumeMounts, env })], { volumes }]),
    );
    assert.deepEqual(spec.volumes, volumes);
    assert.deepEqual(spec.containers[0].volumeMounts, volumeMounts);
    assert.deepEqual(spec.containers[0].env, [...env, ADDRESS]);
  });

  it('denies a request that is not its limit, or not whole', () => {
    const errors = (requests, limits) =>
      mutateSgxPod(podOf(undefined, [{ name: 'a', resources: { requests, limits } }])).errors?.join();
    assert.match(
      errors({ [EPC]: '1Mi' }, { [EPC]: '2Mi' }),
      /container a: .* sgx.intel.com\/epc must be equal/,
    );
    assert.match(errors({ [PROVISION]: '1' }, { [EPC]: '1Mi' }), /provision must be equal/);
    assert.match(errors({ [EPC]: '500m' }, { [EPC]: '500m' }), /whole number/);
    assert.equal(errors({ [EPC]: '1048576' }, { [EPC]: '1Mi' }), undefined);
  });
});

describe("a node's enclave memory", () => {
  const decide = (security, { ruleSets = [], unknownFeatures = [] } = {}) =>
    decideNode({
      nodeName: 'node',
      facts: {
        features: { flags: {}, attributes: security ? { 'cpu.security': security } : {}, instances: {} },
        unknownFeatures,
        unknownElements: {},
        labels: {},
        unknownLabels: [],
      },
      ruleSets: [...ruleSets, EPC_RULES],
      groups: [],
      thirdParties: [],
      publishing: {},
      taintKeys: [],
    });

  it('is published in bytes where there is some, and is no problem elsewhere', () => {
    assert.deepEqual(decide({ 'sgx.epc': '4294967296' }).extendedResources, { [EPC]: '4294967296' });
    const { extendedResources, problems } = decide({});
    assert.deepEqual([extendedResources, problems], [{}, []]);
  });

  it('is not pruned while it cannot be read', () => {
    assert.equal(decide(undefined, { unknownFeatures: ['cpu.'] }).unknown.extendedResources.length, 1);
  });

  it("is as an admin's own rule says", () => {
    const ruleSets = [{ name: '0', rules: [{ name: 'less', extendedResources: { [EPC]: '4096' } }] }];
    assert.deepEqual(decide({ 'sgx.epc': '4294967296' }, { ruleSets }).extendedResources, { [EPC]: '4096' });
  });
});
