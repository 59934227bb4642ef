import { loadNvidiaDriver } from '../../scripts/lab/hardware/nvidia.ts';
import { Tree } from '../../scripts/lab/hardware/tree.ts';
import { changePolicy, givenPolicy, untilOnOffer } from '../support/device-policies.ts';
import { afterTest } from '../support/kube-client.ts';
import { hardwareRoot } from '../support/lab.ts';
import { GPU, gpusOnNode, NODE, restoreNode, uuidsOnNode } from '../support/nvidia.ts';

describe('a fault policy on a real kubelet', function () {
  this.timeout(120_000);
  afterEach(restoreNode);

  it('decides which XIDs count, those already seen included', async () => {
    afterTest(() => loadNvidiaDriver(new Tree(hardwareRoot(NODE))));
    const [gpus, uuids] = [gpusOnNode(), uuidsOnNode()];
    const untilWithout = (...broken) =>
      untilOnOffer(NODE, GPU, uuids.filter((_, index) => !broken.includes(index)).sort());
    gpus[0].raiseXid(94);
    gpus[1].raiseXid(48);
    gpus[2].raiseXid(31);
    await untilWithout(0, 1);

    await givenPolicy('xids', NODE, {
      devices: { families: ['nvidia-gpu'] },
      faults: { ignore: ['xid-94'] },
    });
    await untilWithout(1);
    await changePolicy('xids', { faults: { ignore: ['xid-*'], count: ['xid-31'] } });
    await untilWithout(2);
  });
});
