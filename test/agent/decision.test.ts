import assert from 'node:assert/strict';
import { Decider } from '../../src/agent/decision.ts';
import { planNode } from '../../src/agent/node/plan.ts';
import { STANDALONE } from '../../src/agent/policy/set.ts';
import { F, factsOf, is, term } from '../rules/builders.ts';

const NFD = 'nfd.node.kubernetes.io/';
const noPci = { unknownFeatures: ['pci.'] };
const noAvx10 = { unknownElements: { 'cpu.cpuid': new Set(['AVX10']) } };
const gpu = [term('pci.device', { vendor: is('In', '10de') })];
const avx10 = [term('cpu.cpuid', { AVX10: is('Exists') })];

function decide(rules, facts, { publishing = { enableTaints: true }, partial, unknownLabels = [] } = {}) {
  const policy = {
    index: { devices: {}, features: { publishing, taintKeys: [] }, partial },
    ruleSets: [{ name: 'test', rules }],
    groups: [],
    thirdParties: [],
  };
  return new Decider('node-1').decide({ labels: {}, unknownLabels, facts: factsOf(facts) }, policy);
}

const labelled = (labels) => ({
  metadata: {
    labels,
    annotations: {
      [`${NFD}feature-labels`]: Object.keys(labels)
        .map((key) => key.replace(F, ''))
        .sort()
        .join(),
    },
  },
});
const changes = (node, { wanted }) =>
  Object.fromEntries(planNode(node, wanted).steps.flatMap((step) => [...step.changes]));

describe('what rules over the unknown do to a Node', () => {
  const KEY = 'x.io/key';
  const byDefault = { name: 'default', labels: { [KEY]: '0' } };
  const count = { name: 'count', labelsTemplate: `${KEY}={{ len .pci.device }}`, matchFeatures: gpu };
  const oneGpu = { flags: {}, attributes: {}, instances: { 'pci.device': [{ vendor: '10de' }] } };

  for (const [cause, rules, facts, value] of [
    [
      'an undecided rule',
      [byDefault, { name: 'r', labels: { [KEY]: '2' }, matchFeatures: avx10 }],
      noAvx10,
      '0',
    ],
    ['an undecided template', [byDefault, count], noPci, '0'],
    ['a partly read feature', [count], { features: oneGpu, partialFeatures: ['pci.device'] }, '1'],
    ['a custom rule', [], { heldLabels: { [KEY]: '0' } }, '0'],
  ]) {
    it(`a value in doubt because of ${cause} goes only to a Node that has none`, () => {
      const decision = decide(rules, facts);
      assert.deepEqual(changes(labelled({}), decision), { [KEY]: value });
      assert.deepEqual(planNode(labelled({ [KEY]: '2' }), decision.wanted).steps, []);
    });
  }

  it('that holds without a coordinator too', () => {
    const summary = { labels: {}, unknownLabels: [], facts: factsOf({ heldLabels: { [KEY]: '0' } }) };
    const decision = new Decider('node-1').decide(summary, STANDALONE);
    const node = { metadata: { labels: { [KEY]: '2' }, annotations: { 'berth.dev/owned-labels': KEY } } };
    assert.deepEqual([changes({}, decision), changes(node, decision)], [{ [KEY]: '0' }, {}]);
  });

  it('and for annotations, resources and taints', () => {
    const taint = (value) => ({ key: `${F}t`, value, effect: 'NoSchedule' });
    const output = (value) => ({
      name: value,
      annotations: { 'x.io/a': value },
      extendedResources: { 'x.io/r': value },
      taints: [taint(value)],
    });
    const decision = decide([output('1'), { ...output('2'), matchFeatures: gpu }], noPci);
    assert.deepEqual(changes({}, decision), { 'x.io/a': '1', 'x.io/r': '1', [`${F}t:NoSchedule`]: '1' });
    const annotations = {
      'x.io/a': '2',
      [`${NFD}feature-annotations`]: 'x.io/a',
      [`${NFD}extended-resources`]: 'x.io/r',
      [`${NFD}taints`]: `${F}t=2:NoSchedule`,
    };
    const node = {
      metadata: { annotations },
      spec: { taints: [taint('2')] },
      status: { capacity: { 'x.io/r': '2' } },
    };
    assert.deepEqual(planNode(node, decision.wanted).steps, []);
  });

  it('a template that might yield any name stops neither updates nor the pruning of built-in labels', () => {
    const labelsTemplate = '{{ range .cpu.cpuid }}{{ .Name | lower }}=true\n{{ end }}';
    const decision = decide([byDefault, { name: 'any', labelsTemplate, matchFeatures: avx10 }], noAvx10);
    const node = labelled({ [`${F}pci-0302_10de.present`]: 'true', [`${F}avx10`]: 'true', [KEY]: '2' });
    assert.deepEqual(changes(node, decision), { [`${F}pci-0302_10de.present`]: null, [KEY]: '0' });
    assert.match(
      decision.problems[0].message,
      /cannot tell AVX10.*only the labels of the built-in sources are pruned/,
    );
  });

  for (const [cause, facts, options] of [
    ['a failed read', { unknownLabels: [''] }, {}],
    ['an unread bus', {}, { unknownLabels: [''] }],
    ['a partial policy', {}, { partial: true }],
  ]) {
    it(`the master's filters remove a label in spite of ${cause}`, () => {
      const node = labelled({ 'a.io/one': '1', 'b.io/two': '1' });
      for (const [publishing, removed] of [
        [{}, []],
        [{ labelWhiteList: '^one' }, ['b.io/two']],
        [{ labelWhiteList: '(' }, []],
        [{ denyLabelNs: ['*'], extraLabelNs: ['b.io'] }, ['a.io/one']],
        [{ disableLabels: true }, ['a.io/one', 'b.io/two']],
      ]) {
        assert.deepEqual(Object.keys(changes(node, decide([], facts, { ...options, publishing }))), removed);
      }
    });
  }

  it('a kind that is switched off is removed, though its rule is undecided', () => {
    const taints = [{ key: `${F}t`, effect: 'NoSchedule' }];
    const rule = {
      name: 'r',
      annotations: { 'x.io/a': '1' },
      extendedResources: { 'x.io/r': '1' },
      taints,
      matchFeatures: gpu,
    };
    const annotations = {
      'x.io/a': '1',
      [`${NFD}feature-annotations`]: 'x.io/a',
      [`${NFD}extended-resources`]: 'x.io/r',
      [`${NFD}taints`]: `${F}t:NoSchedule`,
    };
    const node = { metadata: { annotations }, spec: { taints }, status: { capacity: { 'x.io/r': '1' } } };
    const publishing = { disableAnnotations: true, disableExtendedResources: true };
    assert.deepEqual(changes(node, decide([rule], noPci)), {});
    assert.deepEqual(changes(node, decide([rule], noPci, { publishing })), {
      'x.io/a': null,
      'x.io/r': null,
      [`${F}t:NoSchedule`]: null,
    });
  });
});
