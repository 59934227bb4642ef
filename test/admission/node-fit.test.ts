import assert from 'node:assert/strict';
import { matchesNode, matchesOnKeys, tolerates, untoleratedTaint } from '../../src/admission/node-fit.ts';

const term = (key, operator, ...values) => ({ matchExpressions: [{ key, operator, values }] });
const anyOf = (...nodeSelectorTerms) => ({ affinity: { nodeSelectorTerms } });
const LABELS = { zone: 'a', gpus: '8' };

describe('which nodes a pod may use', () => {
  it('matches a toleration by key, value and effect, where it names them', () => {
    const taint = { key: 'k', value: 'v', effect: 'NoSchedule' };
    const accepted = [
      taint,
      { key: 'k', value: 'v' },
      { key: 'k', operator: 'Exists' },
      { operator: 'Exists' },
    ];
    const refused = [{ key: 'k' }, { ...taint, effect: 'NoExecute' }, { key: 'x', operator: 'Exists' }, {}];
    assert.deepEqual(
      [...accepted, ...refused].filter((each) => tolerates([each], taint)),
      accepted,
    );
    assert.equal(untoleratedTaint(undefined, [{ key: 'k', effect: 'PreferNoSchedule' }, taint]), taint);
  });

  it('knows each operator, also for a label that is absent', () => {
    const named = (name) => ({ matchFields: [{ key: 'metadata.name', operator: 'In', values: [name] }] });
    const met = [
      term('zone', 'In', 'a', 'b'),
      term('zone', 'NotIn', 'b'),
      term('row', 'NotIn', 'b'),
      term('zone', 'Exists'),
      term('constructor', 'DoesNotExist'),
      term('gpus', 'Gt', '7'),
      term('gpus', 'Lt', '10'),
      named('n1'),
    ];
    const unmet = [term('row', 'In', ''), term('gpus', 'Gt', '8'), term('zone', 'Lt', '1'), named('n2'), {}];
    assert.deepEqual(
      [...met, ...unmet].filter((each) => matchesNode(anyOf(each), 'n1', LABELS)),
      met,
    );
  });

  it('needs the selector and any one term', () => {
    const affinity = anyOf(term('zone', 'In', 'b'), term('gpus', 'Exists'));
    assert.ok(matchesNode({ nodeSelector: { zone: 'a' }, ...affinity }, 'n1', LABELS));
    assert.ok(!matchesNode({ nodeSelector: { zone: 'b' }, ...affinity }, 'n1', LABELS));
  });

  it('judges a flavor only by the keys that it is given', () => {
    const matches = (pod) => matchesOnKeys(pod, LABELS, new Set(['zone', 'spot']));
    assert.ok(matches({ nodeSelector: { zone: 'a', row: '1' } }));
    assert.ok(!matches({ nodeSelector: { spot: 'true' } }));
    assert.ok(!matches(anyOf(term('zone', 'In', 'b'))));
    assert.ok(matches(anyOf(term('zone', 'In', 'b'), term('row', 'Exists'))));
  });
});
