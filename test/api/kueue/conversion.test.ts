import assert from 'node:assert/strict';
import fc from 'fast-check';
import { crdSpec } from '../../../src/api/crd.ts';
import { convert } from '../../../src/api/kueue/conversion.ts';
import { QUEUE_KINDS } from '../../../src/modules/queue-kinds.ts';

const [OLD, NEW] = ['kueue.x-k8s.io/v1beta1', 'kueue.x-k8s.io/v1beta2'];
const KEPT = 'berth.dev/v1beta1-fields';

/** Objects of a schema, from so few values that they often collide. */
function objectsOf(schema) {
  if (schema.enum) return fc.constantFrom(...schema.enum);
  if (schema.type === 'integer') return fc.constantFrom(1, 2, 15);
  if (schema.type === 'boolean') return fc.boolean();
  if (schema.format === 'date-time') return fc.constant('2026-01-01T00:00:00Z');
  if (schema.type === 'array') {
    const size = { minLength: schema.minItems ?? 0, maxLength: 2 };
    const keys = schema['x-kubernetes-list-map-keys'];
    if (!keys && schema['x-kubernetes-list-type'] !== 'set') return fc.array(objectsOf(schema.items), size);
    return fc.uniqueArray(objectsOf(schema.items), {
      ...size,
      selector: (item) => (keys ? item[keys[0]] : item),
    });
  }
  if (schema.type !== 'object') return fc.constantFrom('a', 'ab', 'b');
  const fields = Object.entries(schema.properties ?? {});
  return fc.record(Object.fromEntries(fields.map(([name, field]) => [name, objectsOf(field)])), {
    requiredKeys: schema.required ?? [],
    noNullPrototype: true,
  });
}

/** The paths that the API server would prune. */
function strays(value, schema, path = '') {
  if (!schema) return [path];
  if (typeof value !== 'object' || (!schema.properties && !schema.items)) return [];
  return Object.entries(value).flatMap(([key, item]) =>
    strays(item, schema.items ?? schema.properties[key], `${path}.${key}`),
  );
}

const object = (apiVersion, kind, fields) => ({ apiVersion, kind, metadata: { name: 'a' }, ...fields });

describe('conversion between v1beta1 and v1beta2', () => {
  for (const definition of QUEUE_KINDS) {
    const { kind } = definition.name;
    it(`loses nothing of the kind ${kind}, in either direction`, () => {
      const [older, newer] = crdSpec(definition).versions.map(({ schema }) => schema.openAPIV3Schema);
      for (const [from, to, source, target] of [
        [OLD, NEW, older, newer],
        [NEW, OLD, newer, older],
      ]) {
        const annotations = fc.constantFrom({}, { annotations: { own: 'text' } });
        const property = fc.property(objectsOf(source), annotations, (fields, metadata) => {
          const original = { ...fields, apiVersion: from, kind, metadata: { name: 'a', ...metadata } };
          const copy = structuredClone(original);
          const converted = convert(original, to);
          assert.deepEqual(original, copy);
          assert.deepEqual(strays(converted, target), []);
          if (!definition.converted) assert.deepEqual(converted, { ...original, apiVersion: to });
          assert.deepEqual(convert(JSON.parse(JSON.stringify(converted)), from), original);
        });
        fc.assert(property, { numRuns: definition.converted ? 60 : 5 });
      }
    });
  }

  const domains = [1, 2].map((count) => ({ values: [`n${count}`], count }));
  const slices = [
    {
      domainCount: 2,
      valuesPerLevel: [{ individual: { prefix: 'n', roots: ['1', '2'] } }],
      podCounts: { individual: [1, 2] },
    },
  ];
  const placed = (form) => ({
    admission: { podSetAssignments: [{ name: 'main', topologyAssignment: { levels: ['host'], ...form } }] },
  });

  it('needs no annotation for what both versions can say', () => {
    const usage = [{ name: 'f', resources: [] }];
    const ofClass = (priorityClassSource, group, kind) => [
      'Workload',
      { spec: { priorityClassName: 'p', priorityClassSource } },
      { spec: { priorityClassRef: { group, kind, name: 'p' } } },
    ];
    for (const [kind, older, newer] of [
      ['ClusterQueue', { spec: { cohort: 'c' } }, { spec: { cohortName: 'c' } }],
      ['LocalQueue', { status: { flavorUsage: usage } }, { status: { flavorsUsage: usage } }],
      ['AdmissionCheck', { spec: { retryDelayMinutes: 15 } }, { spec: {} }],
      ['Workload', { spec: { priorityClassSource: '' } }, { spec: {} }],
      ofClass('scheduling.k8s.io/priorityclass', 'scheduling.k8s.io', 'PriorityClass'),
      ofClass('kueue.x-k8s.io/workloadpriorityclass', 'kueue.x-k8s.io', 'WorkloadPriorityClass'),
      [
        'Workload',
        { status: { accumulatedPastExexcutionTimeSeconds: 3, ...placed({ domains }) } },
        { status: { accumulatedPastExecutionTimeSeconds: 3, ...placed({ slices }) } },
      ],
    ]) {
      assert.deepEqual(convert(object(OLD, kind, older), NEW), object(NEW, kind, newer));
      assert.deepEqual(convert(object(NEW, kind, newer), OLD), object(OLD, kind, older));
    }
  });

  it('drops no check of a queue that names them in both ways', () => {
    const rules = [
      { name: 'a', onFlavors: ['f'] },
      { name: 'b', onFlavors: ['f'] },
      { name: 'b', onFlavors: ['g'] },
    ];
    const spec = { admissionChecks: ['a'], admissionChecksStrategy: { admissionChecks: rules } };
    assert.deepEqual(convert(object(OLD, 'ClusterQueue', { spec }), NEW).spec, {
      admissionChecksStrategy: { admissionChecks: [{ name: 'a' }, { name: 'b', onFlavors: ['f', 'g'] }] },
    });
  });

  it('lets an edit in the other version win, and keeps the rest', () => {
    const flavorFungibility = { whenCanBorrow: 'Borrow', whenCanPreempt: 'Preempt' };
    const queue = convert(
      object(OLD, 'ClusterQueue', { spec: { admissionChecks: ['a'], flavorFungibility } }),
      NEW,
    );
    assert.deepEqual(queue.spec.flavorFungibility, {
      whenCanBorrow: 'MayStopSearch',
      whenCanPreempt: 'MayStopSearch',
    });
    queue.spec.flavorFungibility.whenCanPreempt = 'TryNextFlavor';
    delete queue.spec.admissionChecksStrategy;
    assert.deepEqual(convert(queue, OLD).spec, {
      flavorFungibility: { whenCanBorrow: 'Borrow', whenCanPreempt: 'TryNextFlavor' },
    });

    const split = domains.map(({ values: [universal], count }) => ({
      domainCount: 1,
      valuesPerLevel: [{ universal }],
      podCounts: { universal: count },
    }));
    const workload = convert(object(NEW, 'Workload', { status: placed({ slices: split }) }), OLD);
    assert.deepEqual(convert(workload, NEW).status, placed({ slices: split }));
    workload.status = placed({ domains: domains.slice(1) });
    assert.deepEqual(convert(workload, NEW).status, placed({ slices: split.slice(1) }));
  });

  it('passes over an annotation that is damaged, or that says something else', () => {
    const id = '.spec.admissionChecks+admissionChecksStrategy';
    const spec = { admissionChecksStrategy: { admissionChecks: [{ name: 'a' }] } };
    const read = (text) =>
      convert({ ...object(NEW, 'ClusterQueue', { spec }), metadata: { annotations: { [KEPT]: text } } }, OLD)
        .spec;
    const naming = (admissionChecks) => JSON.stringify({ [id]: { admissionChecks } });
    assert.deepEqual(read(naming(['a'])), { admissionChecks: ['a'] });
    for (const text of ['{', 'null', '[]', naming(7), naming(['b'])]) assert.deepEqual(read(text), spec);
  });

  it('stays within the size that Kubernetes allows annotations', () => {
    const annotations = { own: 'x'.repeat(256 * 1024 - 20) };
    const queue = {
      ...object(OLD, 'ClusterQueue', { spec: { admissionChecks: ['a'] } }),
      metadata: { annotations },
    };
    assert.deepEqual(Object.keys(convert(queue, NEW).metadata.annotations), ['own']);
  });

  it('names a version that it does not know', () => {
    assert.throws(
      () => convert(object(NEW, 'Cohort'), 'kueue.x-k8s.io/v1alpha1'),
      /v1alpha1 is not a version/,
    );
  });
});
