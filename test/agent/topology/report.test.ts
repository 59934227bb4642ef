import assert from 'node:assert/strict';
import { orderOf } from '../../../src/agent/topology/order.ts';
import { reportOf } from '../../../src/agent/topology/report.ts';

const range = (from, to) => Array.from({ length: to - from + 1 }, (_, index) => from + index);
const affinity = (nodes) => (nodes.length > 0 ? { nodes: nodes.map((id) => ({ id })) } : null);
const device = (resourceName, id, ...nodes) => ({ resourceName, ids: [id], topology: affinity(nodes) });
const block = (resourceName, bytes, ...nodes) => ({ resourceName, bytes, topology: affinity(nodes) });
const resources = (some) => ({ devices: [], cpus: [], memory: [], ...some });

// The machine of NFD's aggregator tests: even CPUs on one node, odd on the other.
const NODES = [0, 1].map((id) => ({
  id,
  cpus: range(0, 23).filter((cpu) => cpu % 2 === id),
  distances: new Map([0, 1].map((to) => [to, to === id ? 10 : 20])),
  memory: new Map(Object.entries({ memory: 2048, 'hugepages-2Mi': 2048 * id })),
}));
const MEMORY = [block('memory', 1024, 0), block('memory', 1024, 1), block('hugepages-2Mi', 1024, 1)];

function report(offer, containers = [], { excluded = [], ...rest } = {}) {
  const pods = containers.map((each, index) => ({
    namespace: 'a',
    name: `p${index}`,
    containers: [resources(each)],
  }));
  const assignments = { allocatable: resources(offer), pods };
  const manager = { policy: 'none', scope: 'container' };
  return reportOf({ nodes: NODES, coreKinds: new Map(), manager, assignments, ...rest }, excluded);
}

/** For each zone, `available/allocatable/capacity` by resource. */
const amounts = (...args) =>
  report(...args).zones.map((zone) =>
    Object.fromEntries(
      zone.resources.map((it) => [it.name, `${it.available}/${it.allocatable}/${it.capacity}`]),
    ),
  );

describe('the zones of a node', () => {
  it("have NFD's expected values with no pods", () => {
    const nics = [0, 0, 0, 0, 1, 1].map((node, index) => device('fake.io/net', `nic${index}`, node));
    const offer = { devices: [...nics, device('fake.io/gpu', 'gpu', 1)], cpus: range(2, 23), memory: MEMORY };
    assert.deepEqual(amounts(offer), [
      { cpu: '11/11/12', 'fake.io/net': '4/4/4', memory: '1024/1024/2048' },
      {
        cpu: '11/11/12',
        'fake.io/gpu': '1/1/1',
        'fake.io/net': '2/2/2',
        'hugepages-2Mi': '1024/1024/2048',
        memory: '1024/1024/2048',
      },
    ]);
    const { name, type, costs } = report(offer).zones[1];
    assert.deepEqual([name, type], ['node-1', 'Node']);
    assert.deepEqual(costs, [
      { name: 'node-0', value: 20 },
      { name: 'node-1', value: 10 },
    ]);
  });

  it("have NFD's expected values with a pod", () => {
    const devices = [
      device('fake.io/net', 'a', 0),
      device('fake.io/net', 'b', 1),
      device('fake.io/gpu', 'a', 1),
    ];
    const memory = [block('memory', 512, 1), block('hugepages-2Mi', 512, 1)];
    assert.deepEqual(
      amounts({ devices, cpus: range(1, 23), memory: MEMORY }, [
        { cpus: [5, 7], devices: [devices[1]], memory },
      ]),
      [
        { cpu: '11/11/12', 'fake.io/net': '1/1/1', memory: '1024/1024/2048' },
        {
          cpu: '10/12/12',
          'fake.io/gpu': '1/1/1',
          'fake.io/net': '0/1/1',
          'hugepages-2Mi': '512/1024/2048',
          memory: '512/1024/2048',
        },
      ],
    );
  });

  it('take memory that spans nodes from the lowest first, in canonical quantities', () => {
    const found = amounts({ memory: MEMORY }, [{ memory: [block('memory', 1048, 0, 1)] }]);
    assert.deepEqual(
      found.map(({ memory }) => memory),
      ['0/1024/2048', '1k/1024/2048'],
    );
  });

  it('do not subtract a device that failed while in use', () => {
    const [zone] = amounts({ devices: [device('a.io/gpu', 'good', 0)] }, [
      { devices: [device('a.io/gpu', 'bad', 0)] },
    ]);
    assert.deepEqual(zone, { 'a.io/gpu': '1/1/1' });
  });

  it('show a device of two nodes as taken on both', () => {
    const devices = [device('a.io/nic', 'x', 0), device('a.io/nic', 'x', 1)];
    assert.deepEqual(amounts({ devices }, [{ devices }]), [{ 'a.io/nic': '0/1/1' }, { 'a.io/nic': '0/1/1' }]);
  });

  it('leave out devices of no known node, and show only CPUs where there is nothing to give', () => {
    const devices = [device('a.io/npu', 'x'), device('a.io/gpu', 'y', 7)];
    assert.deepEqual(amounts({ devices }), [{ cpu: '0/0/12' }, { cpu: '0/0/12' }]);
  });

  it('leave out excluded resources, even those in use', () => {
    const devices = [device('a.io/gpu', 'x', 0)];
    const excluded = ['a.io/gpu', 'memory', 'cpu'];
    assert.deepEqual(
      amounts({ devices, cpus: [2], memory: MEMORY }, [{ devices, cpus: [2] }], { excluded }),
      [{}, { 'hugepages-2Mi': '1024/1024/2048' }],
    );
  });

  it("do not depend on the order of the kubelet's answer", () => {
    const devices = [device('b.io/x', '1', 0), device('a.io/x', '1', 0)];
    assert.deepEqual(
      report({ devices, memory: MEMORY }),
      report({ devices: [...devices].reverse(), memory: [...MEMORY].reverse() }),
    );
  });
});

describe('the attributes of a topology', () => {
  it('name the policy in the deprecated way too', () => {
    for (const [policy, scope, name] of [
      ['none', 'pod', 'None'],
      ['best-effort', 'container', 'BestEffortContainerLevel'],
      ['restricted', 'pod', 'RestrictedPodLevel'],
      ['single-numa-node', 'container', 'SingleNUMANodeContainerLevel'],
    ]) {
      const coreKinds = new Map([['cpu_atom', '12-19']]);
      const { attributes, topologyPolicies } = report({}, [], { manager: { policy, scope }, coreKinds });
      assert.deepEqual(topologyPolicies, [name]);
      assert.deepEqual(attributes, [
        { name: 'topologyManagerPolicy', value: policy },
        { name: 'topologyManagerScope', value: scope },
        { name: 'cpu_atom', value: '12-19' },
      ]);
    }
  });
});

describe('what a policy orders for the topology', () => {
  const order = (index, devices = []) => orderOf(index, { metadata: { name: 'constructor' } }, { devices });
  const topology = { excludeList: { '*': ['memory'], constructor: ['cpu'], other: ['a.io/gpu'] } };

  it('is nothing while the module is inactive or on trial', () => {
    for (const features of [undefined, { trial: true }, { trial: true, topology }])
      assert.deepEqual(order({ features }), { kind: 'leave' });
  });

  it('is removal while the module is active without it', () => {
    assert.deepEqual(order({ features: {} }), { kind: 'remove' });
  });

  it('excludes what is listed for this node or for all', () => {
    assert.deepEqual(order({ features: { topology } }).excluded, ['memory', 'cpu']);
  });

  it('expects of the kubelet only what is served and healthy', () => {
    const devices = [{ resource: 'a.io/gpu' }, { resource: 'a.io/npu', fault: 'gone' }];
    assert.deepEqual(order({ features: { topology }, devices: {} }, devices).served, ['a.io/gpu']);
    assert.deepEqual(order({ features: { topology } }, devices).served, []);
  });
});
