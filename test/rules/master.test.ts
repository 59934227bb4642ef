import assert from 'node:assert/strict';
import { parseMasterConfig } from '../../src/rules/master.ts';

const selecting = (nodeFeatureNamespaceSelector) => ({ restrictions: { nodeFeatureNamespaceSelector } });

describe('parseMasterConfig', () => {
  it('takes an empty file, and empty keys', () => {
    for (const document of [null, undefined, {}, { restrictions: null, denyLabelNs: null, klog: { v: 3 } }]) {
      assert.deepEqual(parseMasterConfig(document), { publishing: {}, ignored: [] });
    }
  });

  it('reads keys in any case, and names the unknown ones', () => {
    const document = {
      EnableTaints: true,
      extralabelns: ['a.io'],
      constructor: 1,
      Restrictions: { allowOverwrite: false, DisableLabels: true, disableTaints: true },
    };
    assert.deepEqual(parseMasterConfig(document), {
      publishing: { enableTaints: true, extraLabelNs: ['a.io'], disableLabels: true, spareForeignKeys: true },
      ignored: ['constructor', 'Restrictions.disableTaints'],
    });
  });

  it('writes the namespace selector as the API server reads it', () => {
    const matchExpressions = [
      { Key: 'a', Operator: 'In', values: ['1', '2'] },
      { key: 'b', operator: 'NotIn', values: ['3'] },
      { key: 'c', operator: 'Exists' },
      { key: 'd', operator: 'DoesNotExist' },
    ];
    const { namespaceSelector } = parseMasterConfig(
      selecting({ matchLabels: { 'x.io/Team': 'ml' }, matchExpressions }),
    );
    assert.equal(namespaceSelector, 'x.io/Team=ml,a in (1,2),b notin (3),c,!d');
    assert.equal(parseMasterConfig(selecting({})).namespaceSelector, '');
  });

  for (const [document, message] of [
    [{ enableTaints: 'maybe' }, /enableTaints: /],
    [{ denyLabelNs: 'a.io' }, /denyLabelNs: /],
    [{ labelWhiteList: '(' }, /labelWhiteList: invalid regular expression/],
    [{ noPublish: true, nopublish: false }, /noPublish is given twice/],
    [selecting({ matchLabels: { a: 'b,c=d' } }), /matchLabels.a: not a valid label value/],
    [selecting({ matchLabels: { 'a,b': 'c' } }), /matchLabels\["a,b"\]/],
    [selecting({ matchLabels: { ['__proto__']: 'c' } }), /__proto__/],
    [selecting({ matchLabel: { a: 'b' } }), /nodeFeatureNamespaceSelector.matchLabel: /],
    [selecting({ matchExpressions: [{ key: 'a', operator: 'In' }] }), /matchExpressions\[0\].values/],
    ['text', /expected object/],
  ]) {
    it(`refuses ${JSON.stringify(document)}`, () =>
      assert.throws(() => parseMasterConfig(document), message));
  }
});
