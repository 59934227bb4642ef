import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { parse } from 'yaml';
import { APP_WRAPPER_KIND } from '../../../src/api/appwrapper.ts';
import { crdSpec } from '../../../src/api/crd.ts';
import { faultsOf, frozenFields } from '../../../src/jobs/appwrapper/faults.ts';
import { job, object, pod, podTemplate, wrapping } from '../../support/appwrappers.ts';
import { describeWithShared, sharedPath } from '../../support/captures.ts';

const SETTING = { namespace: 'team', ownNamespace: 'berth-system', queued: true };
const declaring = (...podSets) => ({ template: job({ parallelism: 2 }), podSets });
const path = 'template.spec.template';

describe('an AppWrapper is refused for', () => {
  const labelled = pod({ labels: { 'kueue.x-k8s.io/queue-name': 'queue' } });
  const autoscaled = object('ray.io/v1', 'RayCluster', {
    enableInTreeAutoscaling: true,
    headGroupSpec: { template: podTemplate() },
  });
  const many = (count) => Array.from({ length: count }, (_, index) => pod({ name: `pod-${index}` }));

  for (const [what, components, expected, { namespace = 'team', queued = true } = {}] of [
    [
      'an RBAC object',
      [object('rbac.authorization.k8s.io/v1', 'RoleBinding')],
      /\[0\].template: RoleBinding of .* cannot be wrapped/,
    ],
    [
      'a cluster-scoped kind',
      [pod(), object('v1', 'Namespace')],
      /\[1\].template: Namespace of v1 cannot be wrapped/,
    ],
    ['a namesake of a known kind', [object('batch.volcano.sh/v1alpha1', 'Job')], /Job of batch.volcano.sh/],
    ['nesting', [object('workload.codeflare.dev/v1beta2', 'AppWrapper')], /cannot hold another/],
    ['another namespace', [pod({ namespace: 'other' })], /metadata.namespace: must be the AppWrapper's own/],
    ['kube-system', [pod()], /runs no AppWrapper in kube-system/, { namespace: 'kube-system' }],
    ["Berth's namespace", [pod()], /runs no AppWrapper in berth-system/, { namespace: 'berth-system' }],
    ['another owner', [pod({ ownerReferences: [{ uid: 'x' }] })], /must be its only owner/],
    ['no name', [pod({ name: undefined })], /metadata.name: is required/],
    ['one name twice', [pod(), pod()], /\[1\].template.metadata.name: an earlier component/],
    ['no pods', [object('v1', 'Service', {})], /1 to 8 pod sets in all, not 0/],
    ['nine pod sets', many(9), /1 to 8 pod sets in all, not 9/],
    ['too many components', many(65), /at most 64/],
    ['too few replicas', [declaring({ path })], /podSets\[0\].replicas: is 1, but the Job runs 2/],
    ['a repeated path', [declaring({ path, replicas: 2 }, { path, replicas: 2 })], /podSets\[1\].path/],
    [
      'a path to no template',
      [declaring({ path: 'template.constructor' })],
      /podSets\[0\].path.*leaves out template.spec.template/,
    ],
    ['a count that is text', [job({ parallelism: '2' })], /template.spec.parallelism is not a whole number/],
    [
      'a template without containers',
      [job({ template: { spec: {} } })],
      /is not a pod template: spec.containers/,
    ],
    [
      'a component that would be queued alone',
      [labelled],
      /a component is not queued alone/,
      { queued: false },
    ],
    ['autoscaling under a quota', [autoscaled], /enableInTreeAutoscaling: a queued AppWrapper cannot grow/],
  ]) {
    it(what, () =>
      assert.match(
        faultsOf(wrapping(components), { ...SETTING, namespace, queued }).errors.join('; '),
        expected,
      ),
    );
  }

  it('neither of the last two where the quota is right', () => {
    assert.deepEqual(faultsOf(wrapping([labelled]), SETTING).errors, []);
    assert.deepEqual(faultsOf(wrapping([autoscaled]), { ...SETTING, queued: false }).errors, []);
  });

  it('a change to what was reviewed', () => {
    const before = wrapping([job()], {}, { labels: { 'workload.codeflare.dev/user': 'ada' } });
    const changed = (edit) => {
      const after = structuredClone(before);
      edit(after);
      return frozenFields(before, after).map((text) => text.split(':')[0]);
    };
    assert.deepEqual(
      changed(({ spec }) => (spec.suspend = true)),
      [],
    );
    assert.deepEqual(
      changed(({ spec }) => (spec.managedBy = 'x')),
      ['spec.managedBy'],
    );
    assert.deepEqual(
      changed(({ spec }) => spec.components.push({ template: pod() })),
      ['spec.components'],
    );
    assert.deepEqual(
      changed(({ spec }) => (spec.components[0].template.spec.parallelism = 9)),
      ['spec.components[0].template'],
    );
    assert.deepEqual(
      changed(({ spec }) => (spec.components[0].podSets = [{ path }])),
      ['spec.components[0].podSets'],
    );
    assert.deepEqual(
      changed(({ metadata }) => delete metadata.labels),
      ['metadata.labels[workload.codeflare.dev/user]'],
    );
  });
});

function* fieldsOf({ type, properties = {}, items, additionalProperties, ...rest }, at = '') {
  yield `${at} ${type} ${rest['x-kubernetes-embedded-resource']} ${rest['x-kubernetes-preserve-unknown-fields']}`;
  for (const [name, field] of Object.entries({ ...properties, '[]': items, '*': additionalProperties })) {
    if (field) yield* fieldsOf(field, `${at}.${name}`);
  }
}

describeWithShared("upstream's AppWrappers", () => {
  it("keep every field, name and column in Berth's CRD", () => {
    const file = sharedPath('corpus/crds/queues/appwrappers.workload.codeflare.dev.json');
    const specs = [
      JSON.parse(readFileSync(file, 'utf8')).spec,
      JSON.parse(JSON.stringify(crdSpec(APP_WRAPPER_KIND))),
    ];
    const [theirs, ours] = specs.map(({ versions: [{ schema, ...version }], ...rest }) => ({
      outline: [rest, version],
      fields: [...fieldsOf(schema.openAPIV3Schema)],
    }));
    assert.deepEqual(ours.outline, theirs.outline);
    assert.deepEqual(
      theirs.fields.filter((field) => !ours.fields.includes(field)),
      [],
    );
  });

  it('are all accepted, with a warning for those that declare too few workers', () => {
    const files = ['appwrapper', 'kueue/appwrapper'].flatMap((folder) =>
      readdirSync(sharedPath('corpus/queues', folder)).map((name) =>
        sharedPath('corpus/queues', folder, name),
      ),
    );
    assert.equal(files.length, 11);
    for (const file of files) {
      const { errors, warnings } = faultsOf(parse(readFileSync(file, 'utf8')), SETTING);
      assert.deepEqual(errors, [], file);
      assert.match(
        warnings.join(),
        /leader/.test(file) ? /is 3, but the LeaderWorkerSet runs 4/ : /^$/,
        file,
      );
    }
  });
});
