import assert from 'node:assert/strict';
import { agentToken } from '../../../scripts/lab/accounts.ts';
import { eventually } from '../../support/eventually.ts';
import { apply, kubectl } from '../../support/lab.ts';
import { asAdmin, call, dryRun, refused } from './access.ts';
import { render } from './helm.ts';

const [OWN, OTHER, CROWDED] = ['policy-own', 'policy-other', 'policy-crowded'];
const F = 'feature.node.kubernetes.io';
const NFD = 'nfd.node.kubernetes.io';
const ADMINS_TAINT = { key: 'example.com/reserved', effect: 'NoSchedule' };

const nodePath = (name) => `/api/v1/nodes/${name}`;
const keys = (count, name) => Array.from({ length: count }, (_, index) => name(index));
const valued = (names, value) => Object.fromEntries(names.map((name) => [name, value]));

describe("an agent's token", function () {
  this.timeout(60_000);
  let token;
  const patch = (body, subresource = '') => call(token, 'PATCH', dryRun(nodePath(OWN) + subresource), body);
  const setTaints = async (change) => {
    const { spec } = await asAdmin('GET', nodePath(OWN));
    return patch({ spec: { taints: change(spec.taints) } });
  };
  // The controller manager taints a new Node in its own time, which spoils a list that was read before.
  const addTaint = (key) => setTaints((taints) => [...taints, { key, value: 'v', effect: 'NoExecute' }]);

  before(async () => {
    for (const name of [OWN, OTHER]) {
      await asAdmin('POST', '/api/v1/nodes', {
        metadata: {
          name,
          labels: { 'kubernetes.io/hostname': name, team: 'a' },
          annotations: { [`${NFD}/master.version`]: 'v0.13', [`x.${NFD}/worker.version`]: 'v0.13' },
        },
        spec: { taints: [ADMINS_TAINT] },
        status: { capacity: { cpu: '2', 'example.com/old': '1' } },
      });
    }
    token = await agentToken(OWN);
  });
  after(() => Promise.allSettled([OWN, OTHER, CROWDED].map((name) => asAdmin('DELETE', nodePath(name)))));

  it('writes its own Node and no other, and none if it names no node', async () => {
    const body = { metadata: { labels: { [`${F}/a`]: 'b' } } };
    const unbound = await agentToken();
    for (const subresource of ['', '/status']) {
      await patch(body, subresource);
      await refused(
        call(token, 'PATCH', nodePath(OTHER) + subresource, body),
        'only the Node that it runs on',
      );
      await refused(
        call(unbound, 'PATCH', nodePath(OWN) + subresource, body),
        'only the Node that it runs on',
      );
    }
    await refused(call(token, 'DELETE', nodePath(OWN)), 'cannot delete');
    await refused(call(token, 'POST', '/api/v1/nodes', { metadata: { name: 'new' } }), 'cannot create');
  });

  const OPEN = [
    `${F}/a`,
    `intel.${F}/a`,
    'nvidia.com/gpu.count',
    'notkubernetes.io/a',
    'k8s.io.example.com/a',
  ];
  const RESERVED = [
    'bare',
    'kubernetes.io/a',
    'node-role.kubernetes.io/control-plane',
    'node-restriction.kubernetes.io/a',
    `x${F}/a`,
    'k8s.io/a',
    'topology.k8s.io/a',
    'berth.dev/a',
    'x.berth.dev/a',
  ];

  it('changes labels outside the reserved domains only, also through the status', async () => {
    const labels = valued([...OPEN, 'profile.node.kubernetes.io/a', 'x.profile.node.kubernetes.io/a'], 'v');
    for (const subresource of ['', '/status']) {
      await patch({ metadata: { labels } }, subresource);
      const changes = [...RESERVED.map((key) => [key, '']), ['team', null], ['kubernetes.io/hostname', 'x']];
      for (const [key, value] of changes) {
        await refused(patch({ metadata: { labels: { [key]: value } } }, subresource), `the label ${key}`);
      }
    }
    await refused(patch({ metadata: { labels: null } }), 'the label');
  });

  it('changes annotations outside the reserved domains, and its own lists', async () => {
    const lists = ['feature-labels', 'feature-annotations', 'extended-resources', 'taints'];
    const tracking = lists.flatMap((name) => [`${NFD}/${name}`, `blue.${NFD}/${name}`]);
    await patch({ metadata: { annotations: valued([...OPEN, ...tracking, 'berth.dev/owned-labels'], 'v') } });
    const more = ['Node.Kubernetes.IO/a', 'profile.node.kubernetes.io/a', `${NFD}/other`, `${NFD}/taints2`];
    for (const key of [...RESERVED, ...more]) {
      await refused(patch({ metadata: { annotations: { [key]: 'v' } } }), `the annotation ${key}`);
    }
  });

  it("removes NFD's version annotations, and cannot set them", async () => {
    for (const key of [`${NFD}/master.version`, `x.${NFD}/worker.version`]) {
      await patch({ metadata: { annotations: { [key]: null } } });
      await refused(patch({ metadata: { annotations: { [key]: 'v9' } } }), `the annotation ${key}`);
    }
  });

  it('changes extended resources and nothing else in the status', async () => {
    for (const field of ['capacity', 'allocatable']) {
      await patch({ status: { [field]: { ...valued(OPEN, '4'), 'example.com/old': null } } }, '/status');
      for (const [key, value] of [
        ['cpu', '99'],
        ['cpu', null],
        ['kubernetes.io/a', '1'],
        ['berth.dev/a', '1'],
      ]) {
        await refused(patch({ status: { [field]: { [key]: value } } }, '/status'), `the resource ${key}`);
      }
    }
    for (const [field, value] of Object.entries({
      conditions: [{ type: 'Ready', status: 'True' }],
      addresses: [{ type: 'InternalIP', address: '192.0.2.9' }],
      nodeInfo: { kubeletVersion: 'v0' },
      daemonEndpoints: { kubeletEndpoint: { Port: 1 } },
      images: [{ names: ['a'] }],
    })) {
      await refused(patch({ status: { [field]: value } }, '/status'), `the field status.${field}`);
    }
  });

  it('changes no other part of the spec, and no owner or finalizer', async () => {
    const owner = { apiVersion: 'v1', kind: 'Node', name: 'gone', uid: '0' };
    for (const [part, field, value] of [
      ['spec', 'unschedulable', true],
      ['spec', 'providerID', 'a://b'],
      ['spec', 'podCIDR', '192.0.2.0/24'],
      ['metadata', 'finalizers', ['example.com/a']],
      ['metadata', 'ownerReferences', [owner]],
    ]) {
      await refused(patch({ [part]: { [field]: value } }), `the field ${part}.${field}`);
    }
  });

  it('changes only taints of the feature domain', async () => {
    for (const key of [`${F}/a`, `x.${F}/a`]) await eventually(() => addTaint(key));
    for (const key of ['nvidia.com/gpu', 'node.kubernetes.io/out-of-service', 'bare']) {
      await eventually(() => refused(addTaint(key), `the taint ${key}`));
    }
    const others = (taints) => taints.filter(({ key }) => key !== ADMINS_TAINT.key);
    for (const change of [
      others,
      (taints) => [...others(taints), { ...ADMINS_TAINT, effect: 'NoExecute' }],
    ]) {
      await eventually(() => refused(setTaints(change), `the taint ${ADMINS_TAINT.key}`));
    }
  });

  it('changes the taints of features.taintKeys too', async () => {
    const applyPolicy = async (values) =>
      apply(
        (await render(values)).find(
          ({ kind, metadata }) => kind === 'ValidatingAdmissionPolicy' && metadata.name === 'berth-agent',
        ),
      );
    await applyPolicy({ features: { taintKeys: ['nvidia.com/gpu'] } });
    try {
      await eventually(() => addTaint('nvidia.com/gpu'));
      await refused(addTaint('nvidia.com/gpu2'), 'the taint nvidia.com/gpu2');
    } finally {
      await applyPolicy({});
      await eventually(() => refused(addTaint('nvidia.com/gpu'), 'the taint nvidia.com/gpu'));
    }
  });

  it("replaces 1,000 labels, annotations and resources with as many others within CEL's cost limits", async () => {
    const names = (tag) =>
      keys(1000, (index) => `accelerators.vendor.example.com/${tag}-${index}`.padEnd(95, 'x'));
    const old = valued(names('old'), '1');
    const change = { ...valued(names('old'), null), ...valued(names('new'), '2') };
    await asAdmin('POST', '/api/v1/nodes', {
      metadata: { name: CROWDED, labels: old, annotations: old },
      status: { capacity: old },
    });
    const crowded = await agentToken(CROWDED);
    const write = (labels) =>
      call(crowded, 'PATCH', dryRun(`${nodePath(CROWDED)}/status`), {
        metadata: { labels, annotations: change },
        status: { capacity: change, allocatable: change },
      });
    assert.equal(Object.keys((await write(change)).metadata.labels).length, 1000);
    await refused(write({ ...change, 'kubernetes.io/z': 'z' }), 'the label kubernetes.io/z');
  });

  it("has limits that do not apply to a namesake's", async () => {
    const body = { metadata: { labels: { 'kubernetes.io/a': 'b' } }, spec: { unschedulable: true } };
    const namesake = ['--as=system:serviceaccount:default:berth-agent', '--as-group=system:masters'];
    await kubectl(...namesake, 'patch', 'node', OTHER, '--dry-run=server', '--patch', JSON.stringify(body));
  });

  for (const [kind, apiVersion, plural, fields] of [
    [
      'NodeInventory',
      'berth.dev/v1alpha1',
      'nodeinventories',
      { spec: { policy: '', devices: [], groups: {}, problems: [] } },
    ],
    ['NodeResourceTopology', 'topology.node.k8s.io/v1alpha2', 'noderesourcetopologies', { zones: [] }],
    [
      'NodeResourceTopology',
      'topology.node.k8s.io/v1alpha1',
      'noderesourcetopologies',
      { zones: [], topologyPolicies: [] },
    ],
  ]) {
    it(`writes its own ${kind} of ${apiVersion}, owned by its Node alone`, async () => {
      const path = `/apis/${apiVersion}/${plural}`;
      const object = (metadata) => ({ apiVersion, kind, metadata, ...fields });
      const ownerOf = async (name) => {
        const { uid } = (await asAdmin('GET', nodePath(name))).metadata;
        return { apiVersion: 'v1', kind: 'Node', name, uid };
      };
      const [own, other] = [await ownerOf(OWN), await ownerOf(OTHER)];
      const faults = [
        [{ ownerReferences: [own, other] }, 'no owner but its Node'],
        [{ ownerReferences: [{ ...own, kind: 'Namespace' }] }, 'no owner but its Node'],
        [{ finalizers: ['example.com/a'] }, 'finalizers'],
      ];
      const notOwn = 'named after the Node';

      await refused(call(token, 'POST', path, object({ name: OTHER })), notOwn);
      await refused(call(token, 'POST', path, object({ generateName: OWN })), notOwn);
      await refused(call(await agentToken(), 'POST', path, object({ name: OWN })), notOwn);
      for (const [fault, reason] of faults)
        await refused(call(token, 'POST', path, object({ name: OWN, ...fault })), reason);

      const made = await call(token, 'POST', path, object({ name: OWN, ownerReferences: [own] }));
      const theirs = await asAdmin('POST', path, object({ name: OTHER }));
      try {
        const update = (metadata) => call(token, 'PUT', dryRun(`${path}/${metadata.name}`), object(metadata));
        await update({ ...made.metadata, annotations: { a: 'b' } });
        await refused(update({ ...theirs.metadata, annotations: { a: 'b' } }), notOwn);
        for (const [fault, reason] of faults) await refused(update({ ...made.metadata, ...fault }), reason);

        const remove = (name) => call(token, 'DELETE', dryRun(`${path}/${name}`));
        if (kind === 'NodeInventory') return await refused(remove(OWN), 'cannot delete');
        await refused(remove(OTHER), notOwn);
        await remove(OWN);
      } finally {
        for (const name of [OWN, OTHER]) await asAdmin('DELETE', `${path}/${name}`);
      }
    });
  }

  it("writes only its own Node's ResourceSlices of Berth's driver", async () => {
    const path = '/apis/resource.k8s.io/v1/resourceslices';
    const pool = (name) => ({ name, generation: 1, resourceSliceCount: 1 });
    const slice = (spec = {}, metadata = {}) => ({
      metadata: { generateName: 'slice-', ...metadata },
      spec: {
        driver: 'devices.berth.dev',
        nodeName: OWN,
        pool: pool(OWN),
        devices: [{ name: 'a' }],
        ...spec,
      },
    });
    const notOwn = "only Berth's ResourceSlices for the Node that it runs on";
    const everyNode = { nodeSelectorTerms: [{ matchExpressions: [{ key: 'team', operator: 'Exists' }] }] };
    const foreign = [
      { nodeName: OTHER, pool: pool(OTHER) },
      { nodeName: undefined, allNodes: true },
      { nodeName: undefined, nodeSelector: everyNode },
      { driver: 'gpu.example.com' },
    ];
    const { uid } = (await asAdmin('GET', nodePath(OTHER))).metadata;
    const faults = [
      [{ ownerReferences: [{ apiVersion: 'v1', kind: 'Node', name: OTHER, uid }] }, 'no owner but its Node'],
      [{ finalizers: ['example.com/a'] }, 'finalizers'],
    ];

    await refused(call(await agentToken(), 'POST', path, slice()), notOwn);
    await refused(
      call(token, 'POST', path, slice({ pool: pool(OTHER) })),
      'pool must be named after its Node',
    );
    for (const [fault, reason] of faults) await refused(call(token, 'POST', path, slice({}, fault)), reason);
    for (const spec of foreign) {
      await refused(call(token, 'POST', path, slice(spec)), notOwn);
      const theirs = await asAdmin('POST', path, slice(spec));
      const target = `${path}/${theirs.metadata.name}`;
      try {
        await refused(
          call(token, 'PUT', target, { ...theirs, spec: { ...theirs.spec, devices: [] } }),
          notOwn,
        );
        await refused(call(token, 'DELETE', target), notOwn);
      } finally {
        await asAdmin('DELETE', target);
      }
    }

    const made = await call(token, 'POST', path, slice());
    const target = `${path}/${made.metadata.name}`;
    for (const [fault, reason] of faults)
      await refused(
        call(token, 'PUT', target, { ...made, metadata: { ...made.metadata, ...fault } }),
        reason,
      );
    await call(token, 'PUT', target, { ...made, spec: { ...made.spec, devices: [] } });
    await call(token, 'DELETE', target);
    await refused(call(token, 'DELETE', path), 'cannot deletecollection');
  });

  it('reads a ResourceClaim whose name it knows, and can neither find nor change one', async () => {
    const path = '/apis/resource.k8s.io/v1/namespaces/default/resourceclaims';
    await asAdmin('POST', path, { metadata: { name: OWN }, spec: {} });
    try {
      await call(token, 'GET', `${path}/${OWN}`);
      await refused(call(token, 'GET', path), 'cannot list');
      await refused(call(token, 'PATCH', `${path}/${OWN}/status`, {}), 'cannot patch');
      await refused(call(token, 'DELETE', `${path}/${OWN}`), 'cannot delete');
    } finally {
      await asAdmin('DELETE', `${path}/${OWN}`);
    }
  });
});
