import assert from 'node:assert/strict';
import { runRules } from '../../src/rules/evaluate.ts';
import { bare, decide, F, factsOf, is, labelling, messagesOf, outcomeOf, term } from './builders.ts';

const withAttributes = (attributes) => ({ facts: { features: { flags: {}, instances: {}, attributes } } });
const on = (value, expression) =>
  outcomeOf(
    { matchFeatures: [term('t.v', { x: expression })] },
    withAttributes({ 't.v': value === null ? {} : { x: value } }),
  );
const version = (op, ...value) => ({ op, value, type: 'version' });
const matches = (...matchFeatures) => outcomeOf({ matchFeatures }) === 'matched';

describe('operators', () => {
  // The expression, then the values that match, that do not, and that fail the rule. Null is an absent element.
  for (const [expression, matched, unmatched, failed = []] of [
    [is('Exists'), ['', 'a'], [null]],
    [is('DoesNotExist'), [null], ['']],
    [is('In', 'a', 'b'), ['a', 'b'], ['A', 'ab', null]],
    [is('NotIn', 'a'), ['b', ''], ['a', null]],
    [is('InRegexp', '^x', '(?i)B+$'), ['xa', 'abb'], ['ax', null]],
    [is('IsTrue'), ['true'], ['True', '1', null]],
    [is('IsFalse'), ['false'], ['', null]],
    [is('Gt', '9'), ['10', '+010'], ['9', '-10', null], ['', '1.0', '0x10', ' 10', '9223372036854775808']],
    [is('Gt', '9007199254740992'), ['9007199254740993'], ['9007199254740992']],
    [is('Ge', '9'), ['9', '10'], ['8']],
    [is('Lt', '9'), ['8'], ['9', '10']],
    [is('Le', '9'), ['8', '9'], ['10']],
    [is('GtLt', '1', '3'), ['2'], ['1', '3']],
    [is('GeLe', '1', '3'), ['1', '2', '3'], ['0', '4']],
    [is('GeLe', '3', '3'), [], [null], ['3']],
    [is('In'), [], [null], ['a']],
    [is('Exists', 'a'), [], [], ['a', null]],
    [is('InRegexp', 'a', '('), [], [], ['a']],
    [{ ...is('Gt', '1'), type: 'float' }, [], [], ['2']],
    [
      version('Ge', '5.10'),
      ['5.10.0-rc1', 'v6', '22.04', '5.14.0-427.13.1.el9_4.x86_64', '6.1.0_'],
      ['5.9.99'],
      ['', 'x', '5.x'],
    ],
    [version('Gt', '5.15.153'), ['5.15.153.1-microsoft-standard-WSL2'], ['5.15.153-9', '5.15.153.0']],
    [version('GeLe', '1.2', '1.2.0'), ['1.2.0+build'], ['1.2.1']],
    [version('GtLt', '1.9', '1.11'), ['1.10'], ['1.9', '1.11']],
  ]) {
    it(`decides ${JSON.stringify(expression)}`, () => {
      for (const [outcome, values] of Object.entries({ matched, unmatched, failed })) {
        for (const value of values) assert.equal(on(value, expression), outcome, `on ${value}`);
      }
    });
  }
});

describe('terms', () => {
  it('never match an absent feature, whatever it is called', () => {
    for (const feature of ['no.such', 'constructor', '__proto__']) {
      assert.ok(!matches(term(feature, { x: is('DoesNotExist') })));
      assert.ok(!matches({ feature }));
    }
    assert.ok(!matches(term('kernel.version', { constructor: is('Exists') })));
  });

  it('look a feature up in lower case', () => assert.ok(matches(term('CPU.cpuid', { AVX: is('Exists') }))));

  it('see flags and attributes of one feature together', () => {
    assert.ok(matches(term('cpu.cpuid', { AVX: is('Exists'), AVX10_VERSION: is('Ge', '1') })));
    assert.ok(!matches(term('cpu.cpuid', { AVX: is('DoesNotExist') })));
    assert.ok(!matches(term('cpu.cpuid', { AVX10_VERSION: is('DoesNotExist') })));
    assert.ok(!matches(term('cpu.cpuid', { AVX: is('IsTrue') })));
  });

  it('need one instance to satisfy all expressions', () => {
    assert.ok(!matches(term('pci.device', { vendor: is('In', '10de'), class: is('In', '0200') })));
    assert.ok(
      matches(
        term('pci.device', { vendor: is('In', '10de') }),
        term('pci.device', { class: is('In', '0200') }),
      ),
    );
  });

  it('tell an empty set of expressions from none on an empty list', () => {
    assert.ok(matches({ feature: 'usb.device' }));
    assert.ok(!matches(term('usb.device', {})));
  });

  it('match the names of flags, attributes and the attributes of instances', () => {
    const named = (feature, name) => matches({ feature, matchName: is('In', name) });
    assert.ok(
      named('cpu.cpuid', 'SSE4') &&
        named('cpu.cpuid', 'AVX10_VERSION') &&
        named('pci.device', 'sriov_totalvfs'),
    );
    assert.ok(!named('pci.device', '10de'));
  });

  it('let a mismatch win over an error in the same instance', () => {
    assert.ok(matches(term('pci.device', { vendor: is('In', '10de'), device: is('Gt', '2331') })));
    assert.equal(
      outcomeOf({ matchFeatures: [term('pci.device', { vendor: is('Gt', '1'), class: is('Exists') })] }),
      'failed',
    );
    assert.equal(
      outcomeOf({ matchFeatures: [term('system.osrelease', { ID: is('Gt', '1'), Z: is('Exists') })] }),
      'unmatched',
    );
  });
});

describe('a rule', () => {
  const yes = term('cpu.cpuid', { AVX: is('Exists') });
  const no = term('cpu.cpuid', { AVX512F: is('Exists') });
  const branches = (...terms) => terms.map((each) => ({ matchFeatures: [each] }));

  it('needs every term and one branch', () => {
    assert.equal(outcomeOf({}), 'matched');
    assert.equal(outcomeOf({ matchAny: branches(no, yes), matchFeatures: [yes] }), 'matched');
    assert.equal(outcomeOf({ matchAny: branches(no, no), matchFeatures: [yes] }), 'unmatched');
    assert.equal(outcomeOf({ matchAny: branches(yes), matchFeatures: [yes, no] }), 'unmatched');
    assert.equal(
      outcomeOf({ matchAny: branches(yes, term('cpu.cpuid', { AVX: is('Exists', 'x') })) }),
      'matched',
    );
  });

  it('runs its template for each matching branch and then for its terms, below its static labels', () => {
    const vendor = (id) => term('pci.device', { vendor: is('In', id) });
    const { labels } = decide([
      {
        name: 'counts',
        labels: { 'n-2335': 'static' },
        labelsTemplate:
          '{{ range .pci.device }} n-{{ .device }}={{ len $.pci.device }}\r\n\nlast={{ .device }}\n{{ end }}',
        matchAny: branches(vendor('10de'), vendor('8086')),
        matchFeatures: [vendor('15b3')],
      },
    ]);
    assert.deepEqual(bare(labels), { 'n-2330': '2', 'n-2335': 'static', 'n-1021': '1', last: '1021' });
  });

  it('gives templates the hits of expressions and then of names, each in order', () => {
    const { labels } = decide([
      {
        name: 'order',
        labelsTemplate: 'x={{ range .cpu.cpuid }}{{ .Name }}.{{ end }}0',
        matchFeatures: [
          {
            ...term('cpu.cpuid', { SSE4: is('Exists'), AVX2: is('Exists') }),
            matchName: is('InRegexp', '^AVX'),
          },
        ],
      },
    ]);
    assert.equal(labels[`${F}x`], 'AVX2.SSE4.AVX.AVX10_VERSION.AVX2.0');
  });

  it('fails alone, with nothing of its output', () => {
    const decision = decide([
      { ...labelling('broken', yes), labelsTemplate: 'no value', annotations: { a: 'b' } },
      labelling('sound', yes),
    ]);
    assert.deepEqual([bare(decision.labels), decision.annotations], [{ sound: 'true' }, {}]);
    assert.match(messagesOf(decision), /^rule "broken": labelsTemplate: .*"no value"/);
  });

  it('sees earlier labels as written, with vars over them', () => {
    const { labels } = decide([
      {
        name: 'first',
        labels: { a: 'label', b: '@kernel.version.major' },
        vars: JSON.parse('{"a":"var","__proto__":"p"}'),
      },
      labelling(
        'second',
        term('rule.matched', {
          a: is('In', 'var'),
          b: is('In', '@kernel.version.major'),
          ['__proto__']: is('In', 'p'),
        }),
      ),
      labelling('prefixed', term('rule.matched', { [`${F}a`]: is('Exists') })),
    ]);
    assert.deepEqual(bare(labels), { a: 'label', b: '6', second: 'true' });
  });

  it('finds no backreferences at all until a rule has run', () => {
    const absent = term('rule.matched', { x: is('DoesNotExist') });
    assert.deepEqual(bare(decide([labelling('first', absent), labelling('second', absent)]).labels), {
      second: 'true',
    });
  });
});

describe('limits', () => {
  const huge = withAttributes({ 't.v': { x: 'b'.repeat(20_000) } });
  const costly = (size) => labelling('costly', term('t.v', { x: is('InRegexp', `^a{${size}}`) }));

  it('leave undecided a rule that needs too much work, before doing it', () => {
    const decision = decide([costly(999), labelling('next')], huge);
    assert.deepEqual([bare(decision.labels), decision.unknown.labels], [{ next: 'true' }, [`${F}costly`]]);
    assert.match(messagesOf(decision), /undecided: .*limit of 10000000 steps/);
  });

  it("keep an object's share from the objects before it", () => {
    const greedy = [...Array(14).fill(costly(400)), ...Array(4000).fill({ name: 'crumb' })];
    const ruleSets = [
      { name: 'a', rules: greedy },
      { name: 'b', rules: greedy },
      { name: 'c', rules: [costly(400)] },
    ];
    const { verdicts } = decide([], { ...huge, ruleSets });
    const last = (name) => verdicts.findLast(({ source }) => source === `NodeFeatureRule ${name}`);
    assert.deepEqual(
      ['a', 'b', 'c'].map((name) => last(name).outcome),
      ['undecided', 'undecided', 'unmatched'],
    );
    assert.match(last('a').reasons[0], /its object has used up its share/);
  });

  it('count the work of templates, in one rendering or over all the branches of a rule', () => {
    const branch = { matchFeatures: [term('t.v', { x: is('Exists') })] };
    for (const [branches, turns] of [
      [100, 100_000],
      [1, 2_000_000],
    ]) {
      const rule = {
        name: 'spin',
        matchAny: Array(branches).fill(branch),
        labelsTemplate: `{{range ${turns}}}{{end}}a=1`,
      };
      const decision = decide([rule, labelling('next')], huge);
      assert.deepEqual([bare(decision.labels), decision.unknown.labels], [{ next: 'true' }, [`${F}a`]]);
      assert.match(messagesOf(decision), /limit of 10000000 steps/);
    }
  });

  it("leave room for several lists of 25 names over all of a kernel's options", () => {
    const options = Object.fromEntries(Array.from({ length: 12_000 }, (_, i) => [`SOME_OPTION_${i}`, 'y']));
    const names = Array.from('ABCDEFGHIJKLMNOPQRSTUVWX', (letter) => `${letter}_LONG_DRIVER`);
    const matchName = is('InRegexp', `^(${names.join('|')}|SOME_OPTION_7)$`);
    const rules = Array(6).fill({ name: 'r', matchFeatures: [{ feature: 'kernel.config', matchName }] });
    const { verdicts } = decide(rules, withAttributes({ 'kernel.config': options }));
    assert.deepEqual(
      verdicts.map(({ outcome }) => outcome),
      Array(6).fill('matched'),
    );
  });

  it('charge in full for a word that overlaps itself', () => {
    for (const start of ['.', '\\pL', '\\x62']) {
      const slow = term('t.v', { x: is('InRegexp', `${start}${'b'.repeat(600)}c`) });
      assert.equal(outcomeOf({ matchFeatures: [slow] }, huge), 'undecided', start);
    }
  });

  it('fail a template that yields too many entries', () => {
    const rule = {
      labelsTemplate: '{{ range 1025 }}l{{ . }}=1\n{{ end }}',
      matchFeatures: [{ feature: 'cpu.cpuid' }],
    };
    assert.match(messagesOf(decide([{ name: 'many', ...rule }])), /limit of 1024 entries/);
  });
});

describe('runRules', () => {
  it('sets apart a label that an undecided rule might replace, and explains', () => {
    const rules = [
      { name: 'default', labels: { gpus: '0', other: '1' } },
      {
        name: 'count',
        labelsTemplate: 'gpus={{ len .pci.device }}',
        matchFeatures: [{ feature: 'pci.device' }],
      },
    ];
    const { labels, heldLabels, unknownLabels, verdicts } = runRules(
      rules,
      factsOf({ unknownFeatures: ['pci.'] }),
      { explain: true },
    );
    assert.deepEqual([labels, heldLabels, unknownLabels], [{ other: '1' }, { gpus: '0' }, [`${F}gpus`]]);
    assert.deepEqual(verdicts[1], {
      source: 'custom',
      rule: 'count',
      outcome: 'undecided',
      reasons: ['matchFeatures[0]: pci.device could not be read'],
    });
  });

  it('yields labels as written, and the whole keys of undecided ones', () => {
    const rules = [
      { name: 'plain', labels: { a: '@kernel.version.major', 'example.com/b': 'not valid' } },
      labelling('rdma', term('pci.device', { vendor: is('In', '15b3') })),
      labelling('broken', term('kernel.version', { full: is('Gt', '5') })),
    ];
    const { labels, unknownLabels, problems } = runRules(rules, factsOf({ unknownFeatures: ['pci.'] }));
    assert.deepEqual([labels, unknownLabels], [rules[0].labels, [`${F}rdma`]]);
    assert.equal(problems.length, 1);
    assert.match(
      problems[0].message,
      /"broken": matchFeatures\[0\].matchExpressions\[full\]: .*type: version/,
    );
  });
});
