import assert from 'node:assert/strict';
import { appWrapperJob as kind } from '../../../src/jobs/appwrapper/adapter.ts';
import { StartConflict } from '../../../src/jobs/templates.ts';
import { job, object, pod, podTemplate, wrapping } from '../../support/appwrappers.ts';

const mixed = () =>
  wrapping([job({ parallelism: 2 }), object('v1', 'Service', {}), pod()], {}, { name: 'a.b' });
const started = () => {
  const wrapper = mixed();
  kind.start(
    wrapper,
    new Map(['a', 'b'].map((pool, index) => [`a-b-${index}`, { count: 1, nodeSelector: { pool } }])),
  );
  return wrapper;
};

describe('a queued AppWrapper', () => {
  it('numbers its pod sets across its components, in names that a Workload can have', () => {
    assert.deepEqual(
      kind
        .roles(mixed())
        .map(({ name, count, path, indexing }) => [name, count, path, indexing.podIndexLabel]),
      [
        ['a-b-0', 2, 'spec.components[0].template.spec.template', 'batch.kubernetes.io/job-completion-index'],
        ['a-b-1', 1, 'spec.components[2].template', undefined],
      ],
    );
  });

  it('is charged as declared for a kind that only another controller knows', () => {
    const template = object('example.com/v1', 'Farm', { hand: podTemplate() });
    const [role] = kind.roles(
      wrapping([{ template, podSets: [{ path: 'template.spec.hand', replicas: 7 }] }]),
    );
    assert.deepEqual([role.count, role.template.spec], [7, podTemplate().spec]);
  });

  it('is started through podSetInfos, and restored to what it was', () => {
    const wrapper = started();
    assert.deepEqual(
      wrapper.spec.components.map(({ podSetInfos }) => podSetInfos),
      [[{ nodeSelector: { pool: 'a' } }], undefined, [{ nodeSelector: { pool: 'b' } }]],
    );
    assert.ok(kind.isStarted(wrapper));
    kind.restore(wrapper, []);
    assert.deepEqual([wrapper, kind.isStarted(wrapper)], [mixed(), false]);
  });

  it('does not start against its own node selector', () => {
    const wrapper = mixed();
    wrapper.spec.components[2].template.spec.nodeSelector = { pool: 'b' };
    assert.throws(
      () => kind.start(wrapper, new Map([['a-b-1', { nodeSelector: { pool: 'a' } }]])),
      StartConflict,
    );
  });

  it('keeps its podSetInfos when it is applied again, and lets nobody change them while it runs', () => {
    const applied = mixed();
    kind.keep(applied, started());
    assert.deepEqual([applied, kind.faults(applied, started())], [started(), []]);
    applied.spec.components[0].podSetInfos = [{}];
    assert.match(kind.faults(applied, started()).join(), /podSetInfos cannot change/);
  });

  it('has failed only once its components are gone', () => {
    const failed = (status) => ({
      status: {
        phase: 'Failed',
        conditions: ['QuotaReserved', 'ResourcesDeployed'].map((type) => ({ type, status })),
      },
    });
    assert.deepEqual(kind.progress(failed('True')), { active: true, podsReady: false, finished: undefined });
    assert.equal(kind.progress(failed('False')).finished.reason, 'Failed');
  });
});
