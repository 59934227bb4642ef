// Only root can make device nodes, so these look at the ones that every machine has.
import assert from 'node:assert/strict';
import { hostDevices } from '../../../src/hardware/devices/host-devices.ts';
import { Host } from '../../../src/hardware/host.ts';

function discover(allowedHostPaths, ...specs) {
  const policies = specs.map((spec, index) => ({
    name: `p${index}`,
    spec: { resource: 'example.com/x', hostDevices: spec },
  }));
  return hostDevices(new Host('/'), { orders: () => ({ allowedHostPaths, policies }) }).discover();
}
const nodesOf = ({ devices }) => Object.fromEntries(devices.map(({ id, grant }) => [id, grant.nodes]));

describe('host devices', () => {
  it('are a device for each node that fits, or one for all if all are there', async () => {
    const paths = ['/dev/nul*', '/dev/zero'];
    assert.deepEqual(nodesOf(await discover(['/dev/*'], { paths })), {
      null: ['/dev/null'],
      zero: ['/dev/zero'],
    });
    assert.deepEqual(nodesOf(await discover(['/dev/*'], { paths, together: true })), {
      p0: ['/dev/null', '/dev/zero'],
    });
    assert.deepEqual(
      nodesOf(await discover(['/dev/*'], { paths: [...paths, '/dev/absent'], together: true })),
      {},
    );
  });

  it('are nothing but device nodes under /dev', async () => {
    const paths = ['/dev/../dev/null', '/dev/./null', '/dev/shm', '/dev/fd', '/etc/passwd', 'dev/null'];
    assert.deepEqual(nodesOf(await discover(['/*/*', '/*/*/*', '/*/*/*/*'], { paths })), {});
  });

  it('are refused by name outside the allow-list, whose wildcard stays in one folder', async () => {
    for (const allowed of [undefined, ['/dev/zero'], ['/*']]) {
      const { devices, refusals } = await discover(allowed, { paths: ['/dev/null'] });
      assert.deepEqual(devices, []);
      assert.deepEqual(refusals, {
        'DevicePolicy/p0': "/dev/null is not within the install's allowedHostPaths",
      });
    }
  });

  it('go to the first policy that names them', async () => {
    const { devices } = await discover(
      ['/dev/*'],
      { paths: ['/dev/null', '/dev/nul*'] },
      { paths: ['/dev/null'] },
    );
    assert.deepEqual(
      devices.map(({ claimants }) => claimants),
      [['DevicePolicy/p0', 'DevicePolicy/p1']],
    );
  });
});
