import assert from 'node:assert/strict';
import { bare, decide, F, is, labelling, messagesOf, term } from './builders.ts';

const party = (namespace, name, spec) => ({ namespace, name, first: namespace === 'berth-system', ...spec });
const taint = (key, value, effect = 'NoSchedule') => ({ key, value, effect });
const ones = (...keys) => Object.fromEntries(keys.map((key) => [key, '1']));

describe('decideNode', () => {
  it("merges NodeFeatures with Berth's namespace first, then by name, then by namespace", () => {
    const thirdParties = [
      party('b', 'same', { labels: { namespace: 'b' } }),
      party('a', 'same', { labels: { namespace: 'a', name: 'same' } }),
      party('z', 'early', { labels: { name: 'early', foreign: 'early' } }),
      party('berth-system', 'z', { labels: { after: 'z', foreign: 'z' } }),
      party('berth-system', 'a', { labels: { before: 'a' } }),
    ];
    const facts = { labels: { before: 'own', [`${F}after`]: 'own' } };
    const expected = { before: 'own', after: 'z', foreign: 'early', name: 'same', namespace: 'b' };
    assert.deepEqual(bare(decide([], { facts, thirdParties }).labels), expected);
    const publishing = { denyNodeFeatureLabels: true };
    assert.deepEqual(bare(decide([], { facts, thirdParties, publishing }).labels), {
      before: 'own',
      after: 'own',
    });
  });

  it("lets rules match third parties' features together with the node's", () => {
    const features = {
      flags: { 'cpu.cpuid': { elements: { EXTRA: {} } } },
      attributes: { 'kernel.version': { elements: { major: '7' } } },
      instances: { 'pci.device': { elements: [{ attributes: { vendor: 'abcd' } }] } },
    };
    const rule = {
      name: 'all',
      labels: { major: '@kernel.version.major', full: '@kernel.version.full' },
      labelsTemplate: 'count={{ len .pci.device }}',
      matchFeatures: [term('cpu.cpuid', { EXTRA: is('Exists'), AVX: is('Exists') }), term('pci.device', {})],
    };
    const { labels } = decide([rule], { thirdParties: [party('a', 'b', { features })] });
    assert.deepEqual(bare(labels), { major: '7', full: '6.8.0-45-generic', count: '4' });
  });

  it('runs objects by name, over the labels of NodeFeatures, with an explicit prefix winning', () => {
    const ruleSets = [
      { name: 'b', rules: [{ name: 'r', labels: { x: 'b', [`${F}twin`]: 'explicit', twin: 'bare' } }] },
      { name: 'a', rules: [{ name: 'r', labels: { [`${F}x`]: 'a' } }] },
    ];
    assert.deepEqual(bare(decide([], { ruleSets, facts: { labels: { x: 'own' } } }).labels), {
      x: 'b',
      twin: 'explicit',
    });
  });

  it('resolves references after all rules, and drops those that lead nowhere', () => {
    const labels = {
      os: '@system.osrelease.VERSION_ID.major',
      late: '@rule.matched.v',
      a: '@cpu.cpuid.AVX',
      b: '@cpu',
    };
    const decision = decide([
      { name: 'r', labels, annotations: { kept: '@cpu' } },
      { name: 's', vars: { v: '2' } },
    ]);
    assert.deepEqual(
      [bare(decision.labels), bare(decision.annotations)],
      [{ os: '24', late: '2' }, { kept: '@cpu' }],
    );
    assert.equal(decision.problems.length, 2);
  });

  it('drops, one by one, the keys that an agent may not write', () => {
    const refused = [
      'kubernetes.io/a',
      'node-role.kubernetes.io/a',
      'x.k8s.io/a',
      'berth.dev/a',
      'xfeature.node.kubernetes.io/a',
      '/a',
      'a/b/c',
      'A.io/a',
      '',
      '__proto__',
    ];
    const allowed = [`${F}a`, `sub.${F}a`, 'notk8s.io/a'];
    const profile = 'x.profile.node.kubernetes.io/a';
    const keys = ones(...refused, ...allowed, profile);
    const taints = [...Object.keys(keys), 'bare'].map((key) => taint(key, '1'));
    const decision = decide(
      [{ name: 'r', labels: keys, annotations: keys, extendedResources: keys, taints }],
      {
        publishing: { enableTaints: true, extraLabelNs: ['kubernetes.io', 'berth.dev'] },
      },
    );
    assert.deepEqual(decision.labels, ones(...allowed, profile));
    assert.deepEqual(
      [decision.annotations, decision.extendedResources],
      [ones(...allowed), ones(...allowed)],
    );
    assert.deepEqual(
      decision.taints.map(({ key }) => key),
      allowed,
    );
    assert.equal(decision.problems.at(-1).message, '34 more problems are not shown');
  });

  it('drops the values that the API server would refuse', () => {
    const decision = decide([
      {
        name: 'r',
        labels: { empty: '', spaced: 'a b', long: 'a'.repeat(64) },
        annotations: { fits: 'é'.repeat(512), long: 'é'.repeat(513) },
        extendedResources: {
          negative: '-1',
          text: 'many',
          'x.io/half': '500m',
          'x.io/vast': '10P',
          half: '0.5',
        },
        taints: [taint(`${F}a`, 'a b'), taint(`${F}b`, '', 'Never')],
      },
    ]);
    assert.deepEqual(
      [bare(decision.labels), Object.keys(bare(decision.annotations))],
      [{ empty: '' }, ['fits']],
    );
    assert.deepEqual([bare(decision.extendedResources), decision.taints], [{ half: '500m' }, []]);
    assert.equal(decision.problems.length, 9);
  });

  it('gives resources in canonical form', () => {
    const { extendedResources } = decide([
      { name: 'r', extendedResources: { a: '1000', b: '1024Mi', c: '@kernel.version.major' } },
    ]);
    assert.deepEqual(bare(extendedResources), { a: '1k', b: '1Gi', c: '6' });
  });

  it('keeps the last taint of each key and effect, within taintKeys', () => {
    const rules = [
      {
        name: 'a',
        taints: [taint(`${F}t`, '1'), taint(`${F}t`, '1', 'NoExecute'), taint('x.io/listed', '1')],
      },
      { name: 'b', taints: [taint(`${F}t`, '2'), taint('x.io/other', '1')] },
    ];
    const decision = decide(rules, { taintKeys: ['x.io/listed'] });
    assert.deepEqual(decision.taints, [
      taint(`${F}t`, '2'),
      taint(`${F}t`, '1', 'NoExecute'),
      taint('x.io/listed', '1'),
    ]);
    assert.match(messagesOf(decision), /"x.io\/other" is dropped: .*features.taintKeys/);
    const off = decide(rules, { publishing: {} });
    assert.deepEqual(off.taints, []);
    assert.match(messagesOf(off), /enableTaints is off/);
  });

  it('filters labels by domain and by name', () => {
    const facts = { labels: ones('a.io/gpu', 'x.b.io/gpu', 'y.b.io/gpu', 'b.io/gpu', 'gpu.io/cpu', 'gpu') };
    const publishing = { denyLabelNs: ['a.io', '*.b.io'], extraLabelNs: ['y.b.io'], labelWhiteList: '^gp' };
    assert.deepEqual(bare(decide([], { facts, publishing }).labels), ones('y.b.io/gpu', 'b.io/gpu', 'gpu'));
  });

  it('leaves labels as they are when the white list is broken', () => {
    const { labels, unknown, problems } = decide([labelling('a')], { publishing: { labelWhiteList: '(' } });
    assert.deepEqual([labels, unknown.labels, problems[0].source], [{}, [''], 'labelWhiteList']);
  });

  it('turns resourceLabels into resources', () => {
    const facts = { labels: { epc: '2000', text: 'many' }, unknownLabels: [`${F}pci-`] };
    const decision = decide([], { facts, publishing: { resourceLabels: ['epc', 'text', 'pci-n'] } });
    assert.deepEqual(
      [bare(decision.labels), bare(decision.extendedResources)],
      [{ text: 'many' }, { epc: '2k' }],
    );
    assert.deepEqual(decision.unknown.extendedResources, [`${F}pci-n`]);
  });

  for (const kind of ['labels', 'annotations', 'extendedResources']) {
    it(`publishes no ${kind} when they are disabled`, () => {
      const output = (name) => ({
        name,
        labels: ones(name),
        annotations: ones(name),
        extendedResources: ones(name),
      });
      const decision = decide([output('a')], {
        publishing: { [`disable${kind[0].toUpperCase()}${kind.slice(1)}`]: true },
      });
      for (const each of ['labels', 'annotations', 'extendedResources']) {
        assert.deepEqual(bare(decision[each]), each === kind ? {} : ones('a'));
      }
    });
  }

  it('cuts the rule that asks for most when the Node would grow too large', () => {
    const annotations = Object.fromEntries(
      Array.from({ length: 300 }, (_, i) => [`a${i}`, 'x'.repeat(1000)]),
    );
    const decision = decide([
      { name: 'greedy', annotations },
      { name: 'modest', annotations: { small: '1' } },
    ]);
    assert.equal(decision.annotations[`${F}small`], '1');
    assert.ok(Object.entries(decision.annotations).flat().join('').length <= 32 * 1024);
    assert.match(messagesOf(decision), /rule "greedy".*limit of 32 KiB/);
  });

  it('gives each group its own backreferences', () => {
    const uses = { name: 'uses', matchFeatures: [term('rule.matched', { v: is('Exists') })] };
    const sets = { name: 'sets', vars: { v: '1' } };
    const { groups, verdicts } = decide([sets], {
      groups: [
        { name: 'b', rules: [uses] },
        { name: 'a', rules: [sets, uses] },
      ],
    });
    assert.deepEqual(groups, { a: true, b: false });
    assert.deepEqual(
      verdicts.map(({ outcome }) => outcome),
      ['matched', 'matched', 'matched', 'unmatched'],
    );
  });
});

describe('explanations', () => {
  for (const [written, reason] of [
    [term('pci.devices', {}), 'pci.devices is not a feature of this node (did you mean pci.device?)'],
    [term('cpu.pstate', {}), 'cpu.pstate is not a feature of this node'],
    [term('usb.device', {}), 'usb.device is an empty list on this node'],
    [
      term('pci.device', { vendro: is('Exists') }),
      'pci.device wants vendro Exists, and has no such element (did you mean vendor?)',
    ],
    [
      term('cpu.cpuid', { avx2: is('Exists') }),
      'cpu.cpuid wants avx2 Exists, and has no such element (did you mean AVX2?)',
    ],
    [
      term('kernel.config', { CONFIG_NO_HZ: is('Exists') }),
      'kernel.config wants CONFIG_NO_HZ Exists, and has no such element (did you mean NO_HZ?)',
    ],
    [
      term('cpu.cpuid', { AVX: is('IsTrue') }),
      'cpu.cpuid wants AVX IsTrue, and has it as a flag, which has no value: use Exists',
    ],
    [term('kernel.version', { major: is('Gt', '6') }), 'kernel.version wants major Gt ["6"], and has "6"'],
    [
      term('pci.device', { vendor: is('In', '15b3'), class: is('In', '0302') }),
      'pci.device wants vendor In ["15b3"], and among the 2 with class In ["0302"] has "10de"',
    ],
    [term('pci.device', { vendor: is('In', '10de') }), 'pci.device matches vendor In ["10de"]: 2 of 3'],
    [
      { feature: 'kernel.loadedmodule', matchName: is('In', 'NVIDIA') },
      'kernel.loadedmodule wants a name In ["NVIDIA"], and has nvidia, vfio (did you mean nvidia?)',
    ],
    [term('cpu.cpuid', { SSE3: is('Exists') }), 'cpu.cpuid wants SSE3 Exists, and has no such element'],
    [
      term('kernel.config', { X86_SGY: is('Exists') }),
      'kernel.config wants X86_SGY Exists, and has no such element',
    ],
    [
      term('kernel.config', { 'no-hz': is('Exists') }),
      'kernel.config wants no-hz Exists, and has no such element (did you mean NO_HZ?)',
    ],
    [term('memory.numa', {}), 'memory.numa could not be read'],
  ]) {
    it(`say that ${reason}`, () => {
      const { verdicts } = decide([labelling('r', written)], {
        explain: true,
        facts: { unknownFeatures: ['memory.'] },
      });
      assert.deepEqual(verdicts[0].reasons, [`matchFeatures[0]: ${reason}`]);
    });
  }
});
