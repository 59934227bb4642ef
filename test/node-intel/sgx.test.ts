import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { EFI_VARIABLE, enableSgx } from '../../scripts/lab/hardware/sgx.ts';
import { Tree } from '../../scripts/lab/hardware/tree.ts';
import { INTEL_PLUGINS, NODE_FEATURES } from '../../src/api/kinds.ts';
import { given, NAMESPACE, remove } from '../support/cluster.ts';
import { cleanUp } from '../support/kube-client.ts';
import { apply, hardwareRoot, kubectl, nodePath } from '../support/lab.ts';
import {
  deletePods,
  deviceNodesIn,
  getNode,
  inPod,
  runPod,
  soon,
  untilAllocatable,
  untilRunning,
} from '../support/pods.ts';

const NODE = 'node-1';
const SGX = 'sgx.intel.com/';
const [ENCLAVE, PROVISION] = ['/dev/sgx_enclave', '/dev/sgx_provision'];

async function runWithAesmd(name, containers) {
  await apply({
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name, labels: { test: 'workload' }, annotations: { [`${SGX}quote-provider`]: 'aesmd' } },
    spec: {
      terminationGracePeriodSeconds: 1,
      containers: containers.map((container) => ({
        name: container,
        image: 'localhost/busybox:1',
        command: ['sh', '-c', 'trap exit TERM; sleep 9999 & wait'],
        resources: { limits: { [`${SGX}epc`]: '1Mi' } },
      })),
    },
  });
  await untilRunning(name);
  return (container, script) => kubectl('exec', name, `--container=${container}`, '--', 'sh', '-c', script);
}

describe('SGX on a real kubelet', function () {
  this.timeout(120_000);
  const tree = () => new Tree(hardwareRoot(NODE));
  const capacity = async (node, type) => Number((await getNode(node)).status.capacity[SGX + type] ?? 0);

  before(() => enableSgx(tree()));
  after(async () => {
    await deletePods();
    await cleanUp();
    tree().remove(ENCLAVE, PROVISION, '/sys/firmware/efi');
  });

  it('gives pods their nodes, mounts and variables once an object asks for it, and until it is deleted', async () => {
    // The lab's processor is real, so its enclave memory has to come as a third party's feature.
    await given(NODE_FEATURES, {
      metadata: { name: 'epc', namespace: NAMESPACE, labels: { 'nfd.node.kubernetes.io/node-name': NODE } },
      spec: { features: { attributes: { 'cpu.security': { elements: { 'sgx.epc': '67108864' } } } } },
    });
    assert.equal(await capacity(NODE, 'enclave'), 0);
    await given(INTEL_PLUGINS.get('Sgx'), {
      metadata: { name: 'sgx' },
      spec: { enclaveLimit: 110, provisionLimit: 2, dcapInfraResources: true },
    });
    await untilAllocatable(NODE, `${SGX}enclave`, 110);
    await untilAllocatable(NODE, `${SGX}provision`, 2);
    await untilAllocatable(NODE, `${SGX}epc`, 67108864);
    assert.equal(await capacity('node-2', 'enclave'), 0);

    const [withSidecar, withDaemon, quoting, registering] = await Promise.all([
      runWithAesmd('with-sidecar', ['main', 'aesmd']),
      runWithAesmd('with-daemon', ['main']),
      runPod(NODE, { [`${SGX}qe`]: 1 }),
      runPod(NODE, { [`${SGX}registration`]: 1 }),
    ]);
    const SHOW = 'echo /dev/sgx* $SGX_AESM_ADDR';
    assert.equal(
      (await withSidecar('aesmd', `echo pod > /var/run/aesmd/a; ${SHOW}`)).trim(),
      `${ENCLAVE} ${PROVISION} 1`,
    );
    assert.equal((await withSidecar('main', `${SHOW} $(cat /var/run/aesmd/a)`)).trim(), `${ENCLAVE} 1 pod`);
    assert.equal((await withDaemon('main', `echo node >> /var/run/aesmd/a; ${SHOW}`)).trim(), `${ENCLAVE} 1`);
    assert.equal(readFileSync(nodePath(NODE, '/run/aesmd/a'), 'utf8'), 'node\n');

    for (const pod of [quoting, registering])
      assert.deepEqual(await deviceNodesIn(pod), [ENCLAVE, PROVISION]);
    await inPod(registering, 'sh', '-c', `echo registered > /run/efivars/${EFI_VARIABLE}`);
    assert.equal(
      readFileSync(`${tree().root}/sys/firmware/efi/efivars/${EFI_VARIABLE}`, 'utf8'),
      'registered\n',
    );

    await deletePods();
    await remove(INTEL_PLUGINS.get('Sgx'), { name: 'sgx' });
    await untilAllocatable(NODE, `${SGX}enclave`, 0);
    await soon(async () => assert.equal(await capacity(NODE, 'epc'), 0));
  });
});
