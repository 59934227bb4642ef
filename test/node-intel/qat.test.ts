import assert from 'node:assert/strict';
import { plugQat } from '../../scripts/lab/hardware/qat.ts';
import {
  changeFiles,
  changePlugin,
  extrasIn,
  givenFiles,
  givenKernel,
  givenPlugin,
  NODE,
  restartAgent,
  untilNothingServed,
  untilOffered,
  untilOutcome,
} from '../support/intel-node.ts';
import { cleanUp } from '../support/kube-client.ts';
import { apply } from '../support/lab.ts';
import { deletePods, inPod, runPod, untilAllocatable, untilRunning } from '../support/pods.ts';

const [CY, DC] = ['qat.intel.com/cy', 'qat.intel.com/dc'];
const INIT_IMAGE = 'intel/intel-qat-initcontainer:0.36.0';

describe('QAT on a real kubelet', function () {
  this.timeout(120_000);
  afterEach(cleanUp);

  it('is provisioned on request, once, and anew only when no pod holds a function of the card', async () => {
    const kernel = givenKernel();
    const cards = ['6b', '70'].map((bus) => plugQat(kernel, { address: `0000:${bus}:00.0`, numaNode: 0 }));
    const [first, second] = cards.map(({ vfs }) => vfs.toSorted());
    const provisioningConfig = await givenFiles({ 'qat.conf': 'ServicesEnabled=sym;asym\n' });
    const spec = { initImage: INIT_IMAGE, kernelVfDrivers: ['4xxxvf'], preferredAllocationPolicy: 'packed' };
    await givenPlugin('Qat', { ...spec, provisioningConfig });
    await untilOffered(CY, [...first, ...second]);

    kernel.writes.length = 0;
    await restartAgent();
    await untilOffered(CY, [...first, ...second]);
    await untilAllocatable(NODE, CY, 32);
    assert.deepEqual(await extrasIn(await runPod(NODE, { [CY]: 2 })), {
      nodes: ['/dev/vfio/10701', '/dev/vfio/10702', '/dev/vfio/vfio'],
      env: ['QAT0=0000:6b:00.1', 'QAT1=0000:6b:00.2'],
    });
    assert.deepEqual(kernel.writes, []);

    await changeFiles({ [`qat-${NODE}.conf`]: 'ServicesEnabled=dc\r\n' });
    await untilOffered(DC, second);
    await untilOutcome('waiting', /enable the virtual functions of 0000:6b:00.0 for dc: a pod holds/);
    await untilOffered(CY, []);
    assert.deepEqual(
      kernel.writes.filter((write) => write.includes('0000:6b')),
      [],
    );
    await deletePods();
    await untilOffered(DC, [...first, ...second]);
  });

  it('is served through igb_uio once an object selects its node, and while its heart beats', async () => {
    const kernel = givenKernel();
    const card = plugQat(kernel, { address: '0000:6b:00.0', numaNode: 0 });
    card.enableVfs('vfio-pci');
    await givenPlugin('Qat', { dpdkDriver: 'igb_uio', maxNumDevices: 1 }, 'node-1');
    // The agent has seen the object once it has reported on one that came later.
    await givenPlugin('Dlb', {});
    await untilOutcome('source', /Dlb/);
    await untilNothingServed();
    assert.deepEqual(kernel.writes, []);

    await changePlugin('Qat', { nodeSelector: { 'kubernetes.io/hostname': NODE } });
    await untilAllocatable(NODE, CY, 1);
    // A container's sysfs is the real one, which has no such folder to mount on.
    const volumeMounts = [{ name: 'classes', mountPath: '/sys/class' }];
    const command = ['sh', '-c', 'trap exit TERM; sleep 9999 & wait'];
    await apply({
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { name: 'uio', labels: { test: 'workload' } },
      spec: {
        terminationGracePeriodSeconds: 1,
        volumes: [{ name: 'classes', emptyDir: {} }],
        containers: [
          {
            name: 'main',
            image: 'localhost/busybox:1',
            command,
            volumeMounts,
            resources: { limits: { [CY]: 1 } },
          },
        ],
      },
    });
    const pod = await untilRunning('uio');
    assert.deepEqual(await extrasIn(pod), { nodes: ['/dev/uio10701'], env: ['QAT0=0000:6b:00.1'] });
    const script = 'cd /sys/class/uio/uio10701/device && echo > resource0 && cat device';
    assert.equal((await inPod(pod, 'sh', '-c', script)).trim(), '0x4941');

    card.setBroken(true);
    await untilOffered(CY, []);
    card.setBroken(false);
    await untilOffered(CY, ['0000:6b:00.1']);
  });
});
