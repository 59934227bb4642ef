import assert from 'node:assert/strict';
import { demandOf } from '../../src/admission/demands.ts';
import { DEFAULT_QUEUE_CONFIG } from '../../src/api/kueue/config.ts';

const container = (requests, limits, more) => ({ name: 'c', resources: { requests, limits }, ...more });
const sidecar = (requests) => container(requests, undefined, { restartPolicy: 'Always' });
const range = (limit, type = 'Container') => ({ spec: { limits: [{ type, ...limit }] } });

function read(spec, { ranges = [], runtime, resources, status, podSet } = {}) {
  const workload = {
    metadata: { uid: 'u', namespace: 'team' },
    spec: { podSets: [{ name: 'main', count: 3, template: { spec }, ...podSet }] },
    status,
  };
  const { demand, objection } = demandOf(workload, {
    config: { ...DEFAULT_QUEUE_CONFIG, resources: { ...DEFAULT_QUEUE_CONFIG.resources, ...resources } },
    limitRanges: () => ranges,
    runtimeClass: () => runtime,
    deviceCatalog: () => undefined,
  });
  const [pods] = demand.podSets;
  return { ...pods, quota: Object.fromEntries(pods.quota), objection };
}

describe("a workload's demand", () => {
  it("takes a container's own limit before a LimitRange's default request", () => {
    const ranges = [range({ defaultRequest: { cpu: '100m', memory: '1Ki' } })];
    const { quota } = read({ containers: [container(undefined, { cpu: 4 })] }, { ranges });
    assert.deepEqual(quota, { cpu: 4000n, memory: 1024n });
  });

  it('takes the largest of several defaults', () => {
    const ranges = ['1', '3', '2'].map((cpu) => range({ defaultRequest: { cpu } }));
    assert.deepEqual(read({ containers: [container()] }, { ranges }).quota, { cpu: 3000n });
  });

  it('is not upset by a LimitRange with no limits', () => {
    const ranges = [{ spec: { limits: null } }];
    assert.equal(read({ containers: [container({ cpu: 1 })] }, { ranges }).objection, undefined);
  });

  it('counts each init container with the sidecars before it', () => {
    const initContainers = [sidecar({ cpu: 1 }), container({ cpu: 5 }), sidecar({ cpu: 2, memory: 7 })];
    const containers = [container({ cpu: 2, memory: 1 })];
    assert.deepEqual(read({ initContainers, containers }).quota, { cpu: 6000n, memory: 8n });
  });

  it("lets the pod's own requests stand for cpu and memory, and adds the runtime's overhead", () => {
    const spec = {
      runtimeClassName: 'kata',
      resources: { requests: { cpu: 8 }, limits: { memory: 100 } },
      containers: [container({ cpu: 1 }, { 'a.io/gpu': 2 })],
    };
    const runtime = { overhead: { podFixed: { cpu: '250m' } }, scheduling: { nodeSelector: { kata: 'y' } } };
    const { quota, nodeSelector } = read(spec, { runtime });
    assert.deepEqual(quota, { cpu: 8250n, memory: 100n, 'a.io/gpu': 2n });
    assert.deepEqual(nodeSelector, { kata: 'y' });
  });

  it('leaves out excluded resources and transforms the rest, for quota but not for nodes', () => {
    const transformations = [
      { input: 'a.io/mig', strategy: 'Replace', outputs: { 'a.io/credits': '1500m' } },
      { input: 'a.io/cores', strategy: 'Retain', multiplyBy: 'a.io/mig', outputs: { 'a.io/all': 1 } },
    ];
    const spec = { containers: [container({ 'a.io/mig': 3, 'a.io/cores': 20, 'b.io/nic': 1 })] };
    const { quota, requests } = read(spec, { resources: { excludePrefixes: ['b.io/'], transformations } });
    assert.deepEqual(quota, { 'a.io/cores': 20n, 'a.io/credits': 5n, 'a.io/all': 60n });
    assert.equal(requests.get('b.io/nic'), 1n);
  });

  it('leaves out the pods that are reclaimable', () => {
    const status = { reclaimablePods: [{ name: 'main', count: 2 }] };
    const { count, minCount } = read({ containers: [container()] }, { status, podSet: { minCount: 2 } });
    assert.deepEqual([count, minCount], [1, 1]);
  });

  const two = container({ cpu: 2 }, { cpu: 2 });
  for (const [spec, options, expected] of [
    [{ containers: [container({ cpu: 2 }, { cpu: 1 })] }, {}, /request of cpu is above its limit/],
    [
      { containers: [container({ cpu: 2 })] },
      { ranges: [range({ default: { cpu: '1' } })] },
      /above its limit/,
    ],
    [{ containers: [two] }, { ranges: [range({ max: { cpu: '1' } })] }, /container c: .* at most 1 of cpu/],
    [{ containers: [two] }, { ranges: [range({ min: { cpu: '3' } })] }, /at least 3 of cpu/],
    [{ containers: [two, two] }, { ranges: [range({ max: { cpu: '3' } }, 'Pod')] }, /the pod: .* at most 3/],
    [
      { containers: [container({ cpu: 1 }, { cpu: 3 })] },
      { ranges: [range({ maxLimitRequestRatio: { cpu: '2' } })] },
      /within 2 times/,
    ],
    [{ runtimeClassName: 'kata', containers: [two] }, {}, /no RuntimeClass kata/],
    [{ containers: [container({ cpu: 'lots' })] }, {}, /cpu is "lots"/],
    [{ containers: [container({ cpu: -1 })] }, {}, /0 or more/],
    [{ containers: 7 }, {}, /template is not valid/],
  ]) {
    it(`objects to a pod that could not be created: ${expected.source}`, () => {
      assert.match(read(spec, options).objection, expected);
    });
  }
});
