import assert from 'node:assert/strict';
import fc from 'fast-check';
import { isUnknown } from '../../src/rules/unknown-keys.ts';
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
  });

  it('search the unknown names too', () => {
    const search = (...test) => [labelling('r', { feature: 'cpu.cpuid', matchName: is(...test) })];
    for (const test of [
      ['In', 'AMXFP8'],
      ['InRegexp', '^AMX'],
    ]) {
      assert.match(messagesOf(decide(search(...test), noAmx)), /undecided: .*cannot tell AMXFP8/);
    }
    assert.equal(decide(search('InRegexp', '^SGX'), noAmx).verdicts[0].outcome, 'unmatched');

    const emptied = { facts: { unknownElements: { 'local.feature': new Set(['fw']) } } };
    const firmware = { feature: 'local.feature', matchName: is('InRegexp', '^fw') };
    assert.equal(outcomeOf({ matchFeatures: [firmware] }, emptied), 'undecided');
  });

  it('yield, as decided, what a search of the CPU finds, and protect the rest', () => {
    const { labels, held, unknown } = decide(
      [
        {
          name: 'each',
          labelsTemplate: '{{ range .cpu.cpuid }}x.io/{{ .Name }}=true\n{{ end }}',
          matchFeatures: [{ feature: 'cpu.cpuid', matchName: is('In', 'AMXFP8', 'AVX2') }],
        },
        labelling('later', term('rule.matched', { 'x.io/AVX2': is('IsTrue') })),
      ],
      noAmx,
    );
    assert.deepEqual(
      [bare(labels), held.labels, unknown.labels],
      [{ 'x.io/AVX2': 'true', later: 'true' }, [], ['x.io/']],
    );
  });

  it('trust a hit on a partly read feature, and no miss', () => {
    const facts = { partialFeatures: ['pci.device', 'usb.device', 'kernel.config', 'local.label'] };
    for (const [each, outcome] of [
      [gpu, 'matched'],
      [term('pci.device', { vendor: is('In', '10de'), sriov_totalvfs: is('DoesNotExist') }), 'matched'],
      [term('pci.device', { vendor: is('In', '8086') }), 'undecided'],
      [term('usb.device', {}), 'undecided'],
      [{ feature: 'local.label' }, 'undecided'],
      [term('kernel.config', { NO_HZ: is('In', 'y') }), 'matched'],
      [term('kernel.config', { NO_HZ: is('In', 'm') }), 'unmatched'],
      [term('kernel.config', { KVM: is('DoesNotExist') }), 'undecided'],
      [{ feature: 'kernel.config', matchName: is('In', 'KVM') }, 'undecided'],
      [{ feature: 'kernel.config', matchName: is('InRegexp', '^KVM') }, 'undecided'],
    ]) {
      assert.equal(outcomeOf({ matchFeatures: [each] }, { facts }), outcome, JSON.stringify(each));
    }
  });

  it('do not take an attribute that could not be read for one that a device lacks', () => {
    const facts = {
      partialFeatures: ['pci.device'],
      unknownElements: { 'pci.device': new Set(['sriov_totalvfs']) },
    };
    const lacking = term('pci.device', { vendor: is('In', '10de'), sriov_totalvfs: is('DoesNotExist') });
    assert.equal(outcomeOf({ matchFeatures: [lacking] }, { facts }), 'undecided');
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

  it('hold back the value of an earlier rule', () => {
    const rules = [
      { name: 'default', labels: { tier: 'cpu', same: '1', gpus: '0', 'gpus-wanted': '8' } },
      { name: 'gpu', labels: { tier: 'gpu', same: '1' }, matchFeatures: [gpu] },
      { name: 'count', labelsTemplate: 'gpus={{ len .pci.device }}', matchFeatures: [gpu] },
    ];
    const { labels, held } = decide(rules, noPci);
    assert.deepEqual([bare(labels), held.labels], [rules[0].labels, [`${F}gpus`, `${F}tier`]]);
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
    ['{{ range .pci.device }}{{ .device }}=1\n{{ end }}', ['*']],
    ['a={{ range .pci.device }}{{ .device }}=1\n{{ end }}', ['*', `${F}a`]],
    ['a={{ printf "1\\nb=2" }}', ['*']],
    ['{{ broken', []],
  ]) {
    it(`protect ${JSON.stringify(prefixes)} for the template ${JSON.stringify(labelsTemplate)}`, () => {
      assert.deepEqual(
        decide([{ name: 't', labelsTemplate, matchFeatures: [gpu] }], noPci).unknown.labels,
        prefixes,
      );
    });
  }

  it('never prune, invent or change a label that the full facts decide', () => {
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
    const hidden = fc.constantFrom(
      { features: { ...FEATURES, instances: {} }, unknownFeatures: ['pci.'] },
      ...[0, 1].map((count) => ({
        features: {
          ...FEATURES,
          instances: { 'pci.device': FEATURES.instances['pci.device'].slice(0, count) },
        },
        partialFeatures: ['pci.device'],
      })),
    );
    fc.assert(
      fc.property(fc.array(rule, { maxLength: 4 }), hidden, (rules, facts) => {
        const full = decide(rules).labels;
        const { labels, held, unknown } = decide(rules, { facts });
        for (const [key, value] of Object.entries(labels)) {
          if (!held.labels.includes(key)) assert.equal(value, full[key], key);
        }
        for (const key of Object.keys(full)) {
          assert.ok(key in labels || isUnknown(key, unknown.labels), `lost ${key}`);
        }
        // Only a template that ran on a part of its data can hold a key that all of it would not give.
        if (facts.unknownFeatures && rules.every(({ matchAny }) => matchAny.length < 2)) {
          for (const key of Object.keys(labels)) assert.ok(key in full, `invented ${key}`);
        }
      }),
      { numRuns: 300 },
    );
  });
});
