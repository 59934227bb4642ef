import assert from 'node:assert/strict';
import { intelGpu } from '../../scripts/lab/hardware/intel.ts';
import { serverSlot } from '../../scripts/lab/hardware/pci.ts';
import { runBerth, startAgent } from '../support/berth.ts';
import { eventually } from '../support/eventually.ts';
import { emptyMachine, wedge } from '../support/machine.ts';

describe('berth agent', () => {
  it('is alive but not ready without a kubelet, reports faults, and exits cleanly on SIGTERM', async () => {
    const tree = emptyMachine();
    const gpu = intelGpu(tree, serverSlot(0, 1), 0);
    gpu.plug();
    const { child, get, logs, exited } = await startAgent(tree.root);

    await eventually(async () => {
      const { status, text } = await get('/readyz');
      assert.match(text, /\[-\] gpu.intel.com\/i915: the kubelet is not running/);
      assert.equal(status, 503);
    });
    assert.equal((await get('/healthz')).status, 200);
    gpu.setBroken(true);
    await eventually(async () =>
      assert.match((await get('/metrics')).text, /^berth_device_healthy\{.*id="card0-0".*\} 0$/m),
    );

    child.kill('SIGTERM');
    assert.deepEqual(await exited, [0, null]);
    assert.equal(
      logs.find(({ msg }) => msg === 'a device is unhealthy').reason,
      'it is no longer bound to i915',
    );
  });

  it('is not ready while a probe is stuck, and still stops', async () => {
    const tree = emptyMachine();
    const gpu = intelGpu(tree, serverSlot(0, 1), 0);
    gpu.plug();
    wedge(tree, `${gpu.pci.directory}/sriov_numvfs`);
    const { child, get, exited } = await startAgent(tree.root);

    await eventually(async () =>
      assert.match((await get('/readyz')).text, /\[-\] hardware: no answer from intel-gpu\n/),
    );
    child.kill('SIGTERM');
    assert.deepEqual(await exited, [null, 'SIGKILL']);
  });

  it('is ready on a machine with no accelerators, and says so if its port is taken', async () => {
    const { root } = emptyMachine();
    const { get, port } = await startAgent(root);
    await eventually(async () => assert.equal((await get('/readyz')).status, 200));

    const second = runBerth('agent', '--standalone', '--host-root', root, '--listen', `127.0.0.1:${port}`);
    assert.equal(second.status, 1);
    assert.match(second.stderr, /address already in use/);
  });

  for (const [args, message] of [
    [[], /no kubeconfig.*or use --standalone/],
    [['--standalone', '--node-name', 'a,metadata.name=b'], /not a valid node name/],
    [['--standalone', '--host-root', '/no/such/root'], /\/no\/such\/root is not a directory/],
    [['--standalone', '--kubeconfig', '/no/such/file'], /\/no\/such\/file/],
    [['--standalone', '--listen', '9440'], /Give it as 127.0.0.1:9440/],
  ]) {
    it(`refuses ${args.join(' ') || 'to run without --standalone'}`, () => {
      const { status, stderr } = runBerth('agent', '--host-root', emptyMachine().root, ...args);
      assert.equal(status, 1);
      assert.match(stderr, message);
    });
  }
});
