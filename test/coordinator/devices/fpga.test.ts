import assert from 'node:assert/strict';
import { NLB0, NLB3 } from '../../../scripts/lab/hardware/fpga.ts';
import { bitstreamOrderOf } from '../../../src/coordinator/devices/fpga-orders.ts';
import { mapFpgaRequests, mutateFpgaPod } from '../../../src/coordinator/devices/fpga-pods.ts';

const { interfaceId } = NLB0;
const REGION = `fpga.intel.com/region-${interfaceId}`;
const af = (name, { afuId }, mode) => ({ metadata: { name }, spec: { interfaceId, afuId, mode } });
const CATALOGUE = {
  functions: [
    af('nlb0', NLB0, 'region'),
    af('nlb3', NLB3, 'region'),
    af('loaded', NLB3, 'af'),
    af('typo', NLB3, 'afu'),
    af('twin', NLB3, 'af'),
  ],
  regions: ['blank', 'twin'].map((name) => ({ metadata: { name }, spec: { interfaceId } })),
};

function container(asked, env, name = 'main') {
  const limits = Object.fromEntries(
    Object.entries(asked).map(([key, count]) => [
      /\/|^cpu$/.test(key) ? key : `fpga.intel.com/${key}`,
      String(count),
    ]),
  );
  return { name, resources: { limits, requests: { ...limits } }, ...(env && { env }) };
}
const podOf = (...containers) => ({ metadata: { uid: 'uid' }, spec: { containers } });
const pair = (number, { afuId }) => [
  { name: `FPGA_REGION_${number}`, value: interfaceId },
  { name: `FPGA_AFU_${number}`, value: afuId },
];

/** Also checks that a second pass changes nothing. */
function mapped(pod) {
  assert.deepEqual(mapFpgaRequests(pod, CATALOGUE), []);
  const again = structuredClone(pod);
  assert.deepEqual([mapFpgaRequests(again, CATALOGUE), again], [[], pod]);
  return pod;
}

describe('The FPGA webhook', () => {
  it('gives functions their regions and a pair of variables for each unit, after the others', () => {
    const own = [
      { name: 'Z', valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } },
      { name: 'A', value: '"$(Z)"' },
    ];
    const pod = podOf(container({ cpu: 1, nlb0: 1, nlb3: 2 }, [own[0], ...pair(7, NLB0), own[1]]));
    assert.deepEqual(
      mapped(pod),
      podOf(
        container({ cpu: 1, [REGION]: 3 }, [...own, ...pair(1, NLB0), ...pair(2, NLB3), ...pair(3, NLB3)]),
      ),
    );
  });

  it('gives loaded functions and bare regions no variables, and maps init containers too', () => {
    const pod = podOf(container({ loaded: 1, [NLB3.resource]: 1 }), { name: 'plain' });
    pod.spec.initContainers = [container({ blank: 1 })];
    assert.deepEqual(mapped(pod).spec, {
      containers: [container({ [NLB3.resource]: 2 }), { name: 'plain' }],
      initContainers: [container({ [REGION]: 1 })],
    });
  });

  it("lets a loaded function's real name through without asking for any object", async () => {
    const pod = podOf(container({ [NLB0.resource]: 1 }));
    assert.deepEqual(await mutateFpgaPod(pod, { client: { list: assert.fail } }), {});
    assert.deepEqual(mapped(pod), podOf(container({ [NLB0.resource]: 1 })));
  });

  it('denies what cannot work, with the reason', () => {
    const requesting = (requests) => ({
      name: 'main',
      resources: { limits: { 'fpga.intel.com/nlb0': '1' }, requests },
    });
    for (const [faulty, reason] of [
      [container({ nlb9: 1 }), /^container main: no AcceleratorFunction .* fpga.intel.com\/nlb9$/],
      [container({ 'region-cccccccc': 1 }), /no AcceleratorFunction/],
      [container({ nlb0: 1, loaded: 1 }), /different modes/],
      [container({ nlb0: 1, blank: 1 }), /different modes/],
      [container({ [REGION]: 1, [NLB0.resource]: 1 }), /different modes/],
      [container({ typo: 1 }), /the mode afu/],
      [container({ twin: 1 }), /both an AcceleratorFunction and an FpgaRegion/],
      [requesting({ 'fpga.intel.com/nlb0': '2' }), /must be equal/],
      [requesting({ 'fpga.intel.com/nlb3': '1' }), /nlb3 must be equal/],
      [container({ nlb0: '500m' }), /whole number/],
      [container({ nlb0: -1 }), /whole number/],
      [container({ nlb0: '1E' }), /more than 64/],
      [container({ blank: 1 }, pair(1, { afuId: 'c'.repeat(32) })), /no AcceleratorFunction .* region mode/],
      [container({ [REGION]: 1 }, pair(1, NLB0).slice(1)), /no AcceleratorFunction .* region mode/],
      [container({ [REGION]: 1 }, [...pair(1, NLB0), ...pair(2, NLB3)]), /more functions than it has/],
    ]) {
      assert.match(mapFpgaRequests(podOf(faulty), CATALOGUE).join(), reason);
    }
  });
});

describe("A pod's bitstream order", () => {
  it('lists what each container that holds a region needs, which may be nothing', () => {
    const typed = pair('x', { afuId: ' F7DF405C-BD7A-CF72-22F1-44B0B93ACD18' });
    const pod = podOf(
      container({ [REGION]: 1 }, [...pair('x', NLB0), ...typed]),
      container({ 'example.com/renamed': 1 }, undefined, 'bare'),
      container({ cpu: 1 }, pair(1, NLB0), 'other'),
    );
    assert.deepEqual(bitstreamOrderOf(pod, [REGION, 'example.com/renamed']), {
      podUid: 'uid',
      containers: { main: [{ interfaceId, afuId: NLB3.afuId }], bare: [] },
    });
    assert.equal(bitstreamOrderOf(pod, ['fpga.intel.com/region-cccccccc']), undefined);
  });

  it('stays small however many variables the pod has', () => {
    const env = Array.from({ length: 1000 }, (_, number) => pair(number, { afuId: 'a'.repeat(1000) })).flat();
    const order = bitstreamOrderOf(podOf(container({ [REGION]: 1 }, env)), [REGION]);
    assert.ok(JSON.stringify(order).length < 10_000);
  });

  it('is refused to a pod with more than 64 containers that hold a region', () => {
    const holders = Array.from({ length: 65 }, (_, number) => container({ [REGION]: 1 }, [], `c${number}`));
    assert.equal(bitstreamOrderOf(podOf(...holders), [REGION]), undefined);
    assert.equal(Object.keys(bitstreamOrderOf(podOf(...holders.slice(1)), [REGION]).containers).length, 64);
  });
});
