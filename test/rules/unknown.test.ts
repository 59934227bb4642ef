import assert from 'node:assert/strict';
import fc from 'fast-check';
import { bare, decide, F, FEATURES, is, labelling, messagesOf, outcomeOf, term } from './builders.ts';

const noPci = { facts: { unknownFeatures: ['pci.'] } };
const noAmx = { facts: { unknownElements: { 'cpu.cpuid': new Set(['AMXFP8', 'AVX']) } } };
const gpu = term('pci.device', { vendor: is('In', '10de') });
const yes = term('cpu.cpuid', { AVX: is('Exists') });
const no = term('cpu.cpuid', { AVX512F: is('Exists') });
const branches = (...terms) => terms.map((each) => ({ matchFeatures: [each] }));

describe('rules over what is unknown', () => {
  it('keep every kind of key from being pruned', () => {
    const taints = [{ key: `${F}t`, effect: 'NoSchedule' }];
    const rule = {
      ...labelling('l', gpu),
      annotations: { a: '1' },
      extendedResources: { 'x.io/r': '1' },
      taints,
    };
    const decision = decide([rule], noPci);
    assert.deepEqual(decision.unknown, {
      labels: [`${F}l`],
      annotations: [`${F}a`],
      taints: [`${F}t`],
      extendedResources: ['x.io/r'],
    });
    assert.deepEqual(
      [decision.labels, decision.annotations, decision.taints, decision.extendedResources],
      [{}, {}, [], {}],
    );
  });

  it('are decided where the rest settles it', () => {
    assert.equal(outcomeOf({ matchFeatures: [gpu, no] }, noPci), 'unmatched');
    assert.equal(outcomeOf({ matchAny: branches(gpu, yes) }, noPci), 'matched');
    assert.equal(outcomeOf({ matchAny: branches(gpu, no) }, noPci), 'undecided');
    assert.equal(outcomeOf({ matchAny: branches(gpu), matchFeatures: [no] }, noPci), 'unmatched');
  });

  it('are undecided on an element that the machine cannot tell, and say so', () => {
    for (const op of ['Exists', 'DoesNotExist']) {
      const decision = decide([labelling('amx', term('cpu.cpuid', { AMXFP8: is(op) }))], noAmx);
      assert.deepEqual(decision.unknown.labels, [`${F}amx`]);
      assert.match(messagesOf(decision), /cannot tell AMXFP8 of cpu.cpuid/);
    }
    assert.equal(outcomeOf({ matchFeatures: [yes] }, noAmx), 'matched');
    assert.equal(
      outcomeOf({ matchFeatures: [{ feature: 'cpu.cpuid', matchName: is('In', 'AMXFP8') }] }, noAmx),
      'unmatched',
    );
  });

  it('pass their doubt on through backreferences and references, and no further', () => {
    const decision = decide(
      [
        { name: 'first', vars: { gpu: 'true' }, matchFeatures: [gpu] },
        labelling('absent', term('rule.matched', { gpu: is('DoesNotExist') })),
        labelling('by-name', { feature: 'rule.matched', matchName: is('InRegexp', '^gp') }),
        labelling('other', term('rule.matched', { npu: is('DoesNotExist') })),
        { name: 'reference', labels: { copy: '@rule.matched.gpu' } },
      ],
      noPci,
    );
    assert.deepEqual(bare(decision.labels), { other: 'true' });
    assert.deepEqual(decision.unknown.labels, [`${F}absent`, `${F}by-name`, `${F}copy`]);
  });

  it('do not fall back to the value of an earlier rule', () => {
    const rules = [
      { name: 'default', labels: { tier: 'cpu', same: '1' } },
      { name: 'gpu', labels: { tier: 'gpu', same: '1' }, matchFeatures: [gpu] },
    ];
    const { labels, unknown } = decide(rules, noPci);
    assert.deepEqual([bare(labels), unknown.labels], [{ same: '1' }, [`${F}tier`]]);
  });

  it('leave an undecided group out', () => {
    const group = (name, ...terms) => ({
      name,
      rules: terms.map((each) => ({ name, matchFeatures: [each] })),
    });
    const groups = [group('in', gpu, yes), group('open', gpu, no), group('out', no)];
    assert.deepEqual(decide([], { ...noPci, groups }).groups, { in: true, out: false });
  });

  for (const [labelsTemplate, prefixes] of [
    ['{{ range .pci.device }}gpu.x.io/id-{{ .device }}=true\n{{ end }}', ['gpu.x.io/id-']],
    ['count={{ if .pci.device }}{{ len .pci.device }}{{ else }}0{{ end }}', [`${F}count`]],
    ['{{- $n := 1 -}}\n {{ if $n }}a{{ else }}b{{ end }}=1', [`${F}a`, `${F}b`]],
    ['pci-{{ .x }}=1', [`${F}pci-`, 'pci-']],
    ['{{ range .pci.device }}{{ .device }}=1\n{{ end }}', ['']],
    ['a={{ range .pci.device }}{{ .device }}=1\n{{ end }}', ['']],
    ['a={{ printf "1\\nb=2" }}', ['']],
    ['{{ broken', []],
  ]) {
    it(`protect ${JSON.stringify(prefixes)} for the template ${JSON.stringify(labelsTemplate)}`, () => {
      assert.deepEqual(
        decide([{ name: 't', labelsTemplate, matchFeatures: [gpu] }], noPci).unknown.labels,
        prefixes,
      );
    });
  }

  it('never prune or invent a label that the full facts decide', () => {
    const name = fc.constantFrom('a', 'b', 'c', 'a-2330');
    const anyTerm = fc.oneof(
      fc.constantFrom(gpu, yes, no, term('pci.device', { vendor: is('In', '8086') })),
      fc
        .tuple(name, fc.constantFrom(is('Exists'), is('DoesNotExist'), is('In', '1'), is('NotIn', '1')))
        .map(([key, expression]) => term('rule.matched', { [key]: expression })),
      name.map((key) => ({ feature: 'rule.matched', matchName: is('In', key) })),
    );
    const terms = fc.array(anyTerm, { maxLength: 2 });
    const entries = fc.dictionary(name, fc.constantFrom('1', '2'), { maxKeys: 2 });
    const piece = fc.constantFrom('a-', 'b', '=1\n', 'c=2\n', '{{ len . }}');
    const text = fc.array(piece, { maxLength: 3 }).map((pieces) => pieces.join(''));
    const template = fc
      .tuple(text, text, text)
      .map(
        ([a, b, c]) => `${a}{{ range . }}{{ range . }}{{ range . }}${b}{{ end }}{{ end }}{{ end }}${c}z=1`,
      );
    const rule = fc.record({
      name,
      labels: entries,
      vars: entries,
      labelsTemplate: fc.option(template, { nil: undefined, freq: 2 }),
      matchFeatures: terms,
      matchAny: fc.array(fc.record({ matchFeatures: terms }), { maxLength: 2 }),
    });
    const hidden = { facts: { features: { ...FEATURES, instances: {} }, unknownFeatures: ['pci.'] } };
    fc.assert(
      fc.property(fc.array(rule, { maxLength: 4 }), (rules) => {
        const full = decide(rules).labels;
        const { labels, unknown } = decide(rules, hidden);
        for (const key of Object.keys(labels)) assert.ok(key in full, `invented ${key}`);
        for (const key of Object.keys(full)) {
          assert.ok(
            labels[key] === full[key] || unknown.labels.some((prefix) => key.startsWith(prefix)),
            `lost ${key}`,
          );
        }
      }),
      { numRuns: 300 },
    );
  });
});
