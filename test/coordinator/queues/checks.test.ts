import assert from 'node:assert/strict';
import {
  admissionCheckReviewer,
  clusterQueueReviewer,
  cohortReviewer,
  flavorReviewer,
} from '../../../src/coordinator/queues/checks/queues.ts';
import { workloadReviewer } from '../../../src/coordinator/queues/checks/workload.ts';

const IN_USE = 'kueue.x-k8s.io/resource-in-use';
const GATED_BY = 'kueue.x-k8s.io/admission-gated-by';

function edited(object, edit) {
  const copy = structuredClone(object);
  edit(copy);
  return copy;
}

const defaulted = (reviewer, object, oldObject) =>
  edited(object, (copy) => reviewer.setDefaults({ object: copy, oldObject }));

/** Each edit of a valid object brings this one fault, or none. */
function check(reviewer, valid, cases, oldObject) {
  assert.deepEqual(reviewer.validate({ object: valid, oldObject }).errors, []);
  for (const [edit, fault] of cases) {
    const { errors } = reviewer.validate({ object: edited(valid, edit), oldObject });
    assert.equal(errors.length, fault ? 1 : 0, `${edit}: ${errors}`);
    if (fault) assert.match(errors[0], fault);
  }
}

describe("the reviewers of the admins' kinds", () => {
  const group = (flavor, name) => ({
    coveredResources: [name],
    flavors: [{ name: flavor, resources: [{ name, nominalQuota: '1Gi', lendingLimit: '1024Mi' }] }],
  });
  const queue = { spec: { resourceGroups: [group('f', 'memory')] } };
  const quota = ({ spec }) => spec.resourceGroups[0].flavors[0].resources[0];
  const checkOn = (...onFlavors) => ({ admissionChecks: [{ name: 'c', onFlavors }] });

  it('add the finalizer once, and let it be removed', () => {
    for (const reviewer of [flavorReviewer, clusterQueueReviewer]) {
      const created = defaulted(reviewer, { metadata: { finalizers: ['own'] } });
      assert.deepEqual(defaulted(reviewer, created).metadata.finalizers, ['own', IN_USE]);
      assert.deepEqual(defaulted(reviewer, { metadata: {} }, created), { metadata: {} });
    }
  });

  it('check quotas, weights, selectors and checks', () => {
    // prettier-ignore
    check(clusterQueueReviewer, queue, [
      [(q) => (quota(q).borrowingLimit = '-1m'), /^spec\.resourceGroups\[0\]\.flavors\[0\]\.resources\[0\]\.borrowingLimit: /],
      [(q) => (quota(q).borrowingLimit = '1e999999'), /borrowingLimit: "1e999999" is not a quantity/],
      [(q) => (quota(q).lendingLimit = -1), /lendingLimit: -1 is not a quantity of 0 or more/],
      [(q) => (quota(q).lendingLimit = '1025Mi'), /lendingLimit: 1025Mi is above the nominalQuota of 1Gi/],
      [(q) => q.spec.resourceGroups.push(group('g', 'memory')), /\[1\]\.coveredResources\[0\]: memory is covered twice/],
      [(q) => q.spec.resourceGroups.push(group('f', 'cpu')), /\[1\]\.flavors\[0\]\.name: f is in an earlier group/],
      [(q) => q.spec.resourceGroups.push(group('g', '@cpu')), /coveredResources\[0\]: must be a name/],
      [(q) => (q.spec.fairSharing = { weight: 0 })],
      [(q) => (q.spec.fairSharing = { weight: '2n' })],
      [(q) => (q.spec.fairSharing = { weight: '1e-10' }), /weight: must be 0, or above 1n/],
      [(q) => (q.spec.namespaceSelector = { matchExpressions: [{ key: 'a', operator: 'Exists', values: ['b'] }] }), /^spec\.namespaceSelector\.matchExpressions\[0\]\.values: /],
      [(q) => (q.spec.admissionChecksStrategy = checkOn('f', 'g')), /onFlavors: g is in none of the resourceGroups/],
      [(q) => (q.spec.concurrentAdmissionPolicy = {}), /^spec\.concurrentAdmissionPolicy: Berth does not support/],
    ]);
    check(cohortReviewer, queue, [
      [(c) => (quota(c).lendingLimit = '2Gi')],
      [(c) => (quota(c).nominalQuota = -1), /nominalQuota: /],
    ]);
  });

  it('hold against an update only the faults that it brings', () => {
    const stored = edited(queue, (q) => (q.spec.admissionChecksStrategy = checkOn('gone')));
    check(
      clusterQueueReviewer,
      stored,
      [[(q) => (q.spec.admissionChecksStrategy = checkOn('gone', 'new')), /new is in none/]],
      stored,
    );
  });

  it('refuse by name the checks whose controller Berth lacks', () => {
    check(admissionCheckReviewer, { spec: { controllerName: 'example.com/budget' } }, [
      [(c) => (c.spec.controllerName = 'kueue.x-k8s.io/multikueue'), /does not support MultiKueue/],
      [
        (c) => (c.spec.controllerName = 'kueue.x-k8s.io/provisioning-request'),
        /does not support ProvisioningRequest/,
      ],
    ]);
  });
});

describe("a Workload's reviewer", () => {
  const container = {
    name: 'c',
    resources: { limits: { cpu: '0.5', memory: '1Gi' }, requests: { memory: '1Mi' } },
  };
  const pending = {
    metadata: { annotations: { [GATED_BY]: 'example.com/a, example.com/b' } },
    spec: { podSets: [{ name: 'main', count: 2, template: { spec: { containers: [container] } } }] },
  };
  const holding = {
    ...pending,
    status: {
      conditions: [{ type: 'QuotaReserved', status: 'True' }],
      admission: {
        clusterQueue: 'cq',
        podSetAssignments: [
          { name: 'main', count: 2, flavors: { cpu: 'f' }, resourceUsage: { cpu: '1000m' } },
        ],
      },
      reclaimablePods: [{ name: 'main', count: 1 }],
      admissionChecks: [{ name: 'c', state: 'Ready', podSetUpdates: [{ name: 'main', labels: { a: 'b' } }] }],
    },
  };
  const set = ({ spec }) => spec.podSets[0];
  const pod = (workload) => set(workload).template.spec;
  const limits = (workload) => pod(workload).containers[0].resources.limits;
  const assignment = ({ status }) => status.admission.podSetAssignments[0];
  const firstCheck = ({ status }) => status.admissionChecks[0];

  function asGoWritesIt(workload) {
    set(workload).template.metadata = { creationTimestamp: null };
    limits(workload).cpu = '500m';
    assignment(workload).resourceUsage.cpu = '1';
  }

  it('names a lone pod set, and fills missing requests from limits', () => {
    const given = edited(pending, (w) => {
      set(w).name = '';
      pod(w).initContainers = [
        { name: 'i', resources: { limits: { cpu: 2 }, requests: null } },
        { name: 'j' },
      ];
    });
    const workload = defaulted(workloadReviewer, given);
    assert.equal(set(workload).name, 'main');
    assert.deepEqual(
      [...pod(workload).containers, ...pod(workload).initContainers].map(
        ({ resources }) => resources?.requests,
      ),
      [{ cpu: '0.5', memory: '1Mi' }, { cpu: 2 }, undefined],
    );
  });

  it('leaves alone a template that an update keeps, and takes the first manifest again', () => {
    assert.equal(
      pod(defaulted(workloadReviewer, edited(holding, asGoWritesIt), holding)).containers[0].resources
        .requests.cpu,
      undefined,
    );
    const stored = defaulted(workloadReviewer, holding);
    assert.deepEqual(defaulted(workloadReviewer, holding, stored), stored);
  });

  it('leaves what is malformed to be refused', () => {
    for (const podSets of [
      'a',
      [null],
      [7],
      [{ template: 7 }],
      [{ name: 'a', template: { spec: { containers: 7 } } }],
    ]) {
      const [before, after] = [podSets, defaulted(workloadReviewer, { spec: { podSets } }).spec.podSets];
      assert.deepEqual(after[0]?.template, before[0]?.template);
    }
  });

  it('names the faulty field of a new one', () => {
    const annotate = (key, value) => (w) => (w.metadata.annotations[key] = value);
    // prettier-ignore
    check(workloadReviewer, pending, [
      [(w) => delete w.spec, /^spec\.podSets: must have at least one/],
      [(w) => (w.spec.podSets = ['a', 'b'].map((name) => ({ ...set(w), name, minCount: 1 }))), /only one pod set may have a minCount/],
      [(w) => (set(w).template = {}), /^spec\.podSets\[0\]\.template\.spec: /],
      [(w) => (set(w).template.metadata = { labels: { a: 'b c' } }), /template\.metadata\.labels\.a: /],
      [(w) => (set(w).template.metadata = { annotations: { 'Example.com/A': 'b c' } })],
      [(w) => (set(w).template.metadata = { annotations: { 'a b': '' } }), /annotations\["a b"\]: the key must be/],
      [(w) => (pod(w).containers = []), /template\.spec\.containers: /],
      [(w) => (pod(w).initContainers = [{ name: 'i', resources: { limit: {} } }]), /initContainers\[0\]\.resources\.limit: is not a known field/],
      [(w) => (limits(w).cpu = '-1'), /containers\[0\]\.resources\.limits\.cpu: "-1" is not a quantity of 0 or more/],
      [(w) => (limits(w).cpu = [1]), /limits\.cpu: \[1\] is not a quantity/],
      [(w) => (limits(w).pods = 1), /limits\.pods: the key is reserved/],
      [(w) => (pod(w).resources = { requests: { cpu: 'one' } }), /spec\.resources\.requests\.cpu: /],
      [(w) => (pod(w).overhead = { cpu: -1 }), /spec\.overhead\.cpu: /],
      [(w) => (pod(w).nodeSelector = { gpu: true }), /nodeSelector\.gpu: /],
      [(w) => (pod(w).tolerations = {}), /spec\.tolerations: /],
      [(w) => (pod(w).affinity = { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: {} } }), /nodeSelectorTerms: /],
      [(w) => (pod(w).fieldOfTomorrow = {})],
      [(w) => (set(w).topologyRequest = { podSetSliceSize: 2 }), /must be set together/],
      [(w) => (set(w).topologyRequest = { podSetSliceRequiredTopology: 'rack', podSetSliceSize: 0 }), /podSetSliceSize: /],
      [(w) => (w.spec.preemptionGates = [{ name: 'a' }]), /does not support preemption gates/],
      [annotate('kueue.x-k8s.io/elastic-job', 'true'), /does not support elastic jobs/],
      [annotate('kueue.x-k8s.io/priority-boost', '1'), /does not support priority boosts/],
      [annotate(GATED_BY, 'budget'), /"budget" must be a domain and a path/],
      [annotate(GATED_BY, 'a.io/b,a.io/b'), /named twice/],
      [annotate(GATED_BY, `a.io/${'b'.repeat(59)}`), /at most 63/],
    ]);
  });

  it('lets the pod sets of a pending one change, and its gates only go', () => {
    // prettier-ignore
    check(workloadReviewer, pending, [
      [(w) => (set(w).count = 9)],
      [(w) => (w.metadata.annotations[GATED_BY] = 'example.com/b')],
      [(w) => (w.metadata.annotations[GATED_BY] = 'example.com/c'), /can only be removed/],
    ], pending);
  });

  it('freezes what quota was reserved for', () => {
    // prettier-ignore
    check(workloadReviewer, holding, [
      [asGoWritesIt],
      [(w) => (set(w).count = 1)],
      [(w) => (set(w).count = 3), /^spec\.podSets\[0\]: only its count can change, and only fall/],
      [(w) => (limits(w).cpu = 1), /^spec\.podSets\[0\]: /],
      [(w) => (pod(w).nodeSelector = { a: '' }), /^spec\.podSets\[0\]: /],
      [(w) => (set(w).minCount = 1), /^spec\.podSets\[0\]: /],
      [(w) => (w.status = {})],
      [(w) => Object.assign(w, { spec: { podSets: [set(w), { ...set(w), name: 'more' }] }, status: {} }), /none can be added/],
      [(w) => delete w.status.admission, /must be set while QuotaReserved is true/],
      [(w) => (assignment(w).flavors.cpu = 'g'), /^status\.admission: may be set or cleared/],
      [(w) => (assignment(w).topologyAssignment = { levels: ['rack'], slices: [] })],
      [(w) => (w.status.reclaimablePods[0].count = 2)],
      [(w) => (w.status.reclaimablePods[0].count = 3), /3 is above the pod set's 2/],
      [(w) => delete w.status.reclaimablePods, /cannot fall below 1/],
      [(w) => (firstCheck(w).podSetUpdates = []), /is immutable while the check is Ready/],
      [(w) => Object.assign(firstCheck(w), { state: 'Retry', podSetUpdates: [] })],
    ], holding);
  });

  it('holds a new status against the pod sets', () => {
    // prettier-ignore
    check(workloadReviewer, holding, [
      [(w) => delete w.status.admission.clusterQueue, /clusterQueue: must be set/],
      [(w) => (w.status.admission.podSetAssignments = []), /the pod set main has none/],
      [(w) => w.status.admission.podSetAssignments.push({ name: 'x' }), /podSetAssignments\[x\]: there is no such pod set/],
      [(w) => (assignment(w).resourceUsage.cpu = '1001m'), /does not divide among 2 pods/],
      [(w) => (assignment(w).resourceUsage = { gpu: -2 }), /resourceUsage\[gpu\]: -2 is not a quantity of 0 or more/],
      [(w) => (w.status.reclaimablePods[0].name = 'x'), /reclaimablePods\[x\]: there is no such pod set/],
      [(w) => (firstCheck(w).podSetUpdates[0].name = 'x'), /podSetUpdates\[x\]: there is no such pod set/],
      [(w) => (firstCheck(w).podSetUpdates[0].nodeSelector = { 'a b': '' }), /podSetUpdates\[main\]\.nodeSelector\["a b"\]: /],
      [(w) => (w.status.clusterName = 'a'), /does not support MultiKueue/],
    ], pending);
  });
});
