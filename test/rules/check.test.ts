import assert from 'node:assert/strict';
import { checkRules } from '../../src/rules/check.ts';
import { is, labelling, term } from './builders.ts';

const check = (...rules) => checkRules(rules, 'spec.rules');
const pathsOf = (messages) => messages.map((message) => message.slice(0, message.indexOf(': ')));

describe('checkRules', () => {
  it("passes a sound rule, and a third party's feature", () => {
    const rule = labelling('a', term('PCI.device', { vendor: is('In', '10de') }), term('vendor.config', {}));
    assert.deepEqual(check({ ...rule, extendedResources: { r: '@vendor.config.n' } }), {
      errors: [],
      warnings: [],
    });
  });

  it('refuses what can never work, by its path', () => {
    const { errors } = check(labelling('sound'), {
      name: 'broken',
      varsTemplate: '{{ end }}',
      matchFeatures: [term('a.b', { x: is('In'), y: is('Gt', 'one'), z: is('GtLt', '2', '1') })],
      matchAny: [{ matchFeatures: [{ feature: 'a.b', matchName: is('InRegexp', '(?=x)') }] }],
    });
    assert.deepEqual(pathsOf(errors), [
      ...['x', 'y', 'z'].map((element) => `spec.rules[1].matchFeatures[0].matchExpressions[${element}]`),
      'spec.rules[1].matchAny[0].matchFeatures[0].matchName',
      'spec.rules[1].varsTemplate',
    ]);
  });

  it('warns of slips, and of entries that would be dropped', () => {
    const { errors, warnings } = check(
      {
        ...labelling('a', term('kernel.loadedmodules', {})),
        labels: { 'kubernetes.io/a': '1', b: '@nothing', c: '@kernel.verison.major' },
        extendedResources: { r: 'many' },
        taints: [{ key: 'bare', effect: 'NoSchedule' }],
      },
      { name: 'idle', labelsTemplate: 'a=1' },
    );
    assert.deepEqual(errors, []);
    const fields = [
      'matchFeatures[0].feature',
      'labels[kubernetes.io/a]',
      'labels[b]',
      'labels[c]',
      'extendedResources[r]',
      'taints[0]',
    ];
    assert.deepEqual(pathsOf(warnings), [
      ...fields.map((field) => `spec.rules[0].${field}`),
      'spec.rules[1].labelsTemplate',
    ]);
    assert.match(warnings[0], /did you mean kernel.loadedmodule\?/);
  });

  it('refuses what passes a limit', () => {
    const patterns = (count) =>
      labelling('a', term('a.b', { x: is('InRegexp', ...Array(count).fill('a{999}')) }));
    const vars = Object.fromEntries(Array.from({ length: 1025 }, (_, i) => [`v${i}`, '']));
    for (const [rules, message] of [
      [Array(1001).fill(labelling('a')), /^spec.rules: .* 1000 rules/],
      [
        [{ name: 'a', matchAny: Array(257).fill({ matchFeatures: [] }) }],
        /^spec.rules\[0\]: .* 256 branches/,
      ],
      [[{ name: 'a', vars }], /1024 entries/],
      [[patterns(21)], /patterns together pass the limit/],
      [Array(11).fill(patterns(19)), /200000 instructions/],
    ]) {
      assert.match(check(...rules).errors.join(), message);
    }
  });
});
