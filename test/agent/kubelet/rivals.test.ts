import assert from 'node:assert/strict';
import { NLB0 } from '../../../scripts/lab/hardware/intel.ts';
import { RivalWatch, socketName } from '../../../src/agent/kubelet/rivals.ts';

const view = (takenAt, otherPlugins, allocatable) => ({
  takenAt,
  running: true,
  otherPlugins,
  allocatable: allocatable && new Map(Object.entries(allocatable)),
});

/** Whether there is a rival after each view. */
function follow(resource, views, offered) {
  const watch = new RivalWatch(resource);
  return views.map((each) => {
    watch.observe(each, offered);
    return watch.rival !== undefined;
  });
}

describe('rival plugins', () => {
  for (const [resource, socket] of [
    ['nvidia.com/gpu', 'nvidia-gpu.sock'],
    ['amd.com/gpu', 'amd.com_gpu'],
    ['gpu.intel.com/i915', 'gpu.intel.com-i915.sock'],
    ['amd.com/gpu', socketName('amd.com/gpu')],
  ]) {
    it(`are known by the socket ${socket}, for ${resource} alone`, () => {
      assert.deepEqual(follow(resource, [view(0, [socket], {})]), [true]);
      assert.deepEqual(follow('npu.intel.com/accel', [view(0, [socket], {})]), [false]);
    });
  }

  it('are known under any name by devices that we did not list', () => {
    const views = [view(0, ['x.sock'], { 'a.b/c': ['ours'] }), view(1, ['x.sock'], { 'a.b/c': ['theirs'] })];
    assert.deepEqual(follow('a.b/c', views, ['ours']), [false, true]);
  });

  it('are not confused with a plugin that was there all along, nor outlived by their last list', () => {
    const [ours, theirs] = [{ 'a.b/c': ['1', '2'] }, { 'a.b/c': ['1'] }];
    const views = [
      view(0, ['rdma.sock'], ours),
      view(10_000, ['rdma.sock'], ours),
      view(20_000, ['rdma.sock', 'x.sock'], theirs),
      view(30_000, ['rdma.sock'], theirs),
    ];
    assert.deepEqual(follow('a.b/c', views, ['1', '2']), [false, false, true, false]);
  });

  it('are not presumed gone while the kubelet is away or will not say', () => {
    const seen = view(0, ['x.sock'], { 'a.b/c': ['1'] });
    const away = { ...view(60_000, []), running: false };
    assert.deepEqual(follow('a.b/c', [seen, view(30_000, ['x.sock']), away, view(61_000, [], {})]), [
      true,
      true,
      true,
      true,
    ]);
  });

  it('get five seconds to come back', () => {
    const there = (at) => view(at, ['a.b-c.sock'], {});
    const views = [there(0), there(60_000), view(64_900, [], {}), view(65_000, [], {})];
    assert.deepEqual(follow('a.b/c', views), [true, true, true, false]);
  });

  it('cannot be confused by our own socket names, which are distinct and short', () => {
    const names = ['nvidia.com/gpu', 'amd.com/gpu', NLB0.resource, `${NLB0.resource.slice(0, -1)}x`].map(
      socketName,
    );
    assert.equal(new Set(names).size, 4);
    for (const name of names) assert.ok(`/host/var/lib/kubelet/device-plugins/${name}`.length <= 107);
  });
});
