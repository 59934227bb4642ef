import assert from 'node:assert/strict';
import { parseWorkerConfig } from '../../../src/rules/worker/config.ts';
import { DEFAULT_CONFIG } from '../../../src/rules/worker/defaults.ts';

function configOf(text) {
  const { config, ignored } = parseWorkerConfig(text);
  assert.deepEqual(ignored, []);
  return config;
}

describe("the worker's configuration format", () => {
  it('gives the defaults where it says nothing', () => {
    for (const text of [
      '',
      '# nothing\n',
      '---\n',
      'core:\nsources:\n  pci:\n',
      'core: {klog: {v: 3}, ownerRefs: [], noOwnerRefs: true}',
    ]) {
      assert.deepEqual(configOf(text), DEFAULT_CONFIG, text);
    }
  });

  for (const [style, text] of Object.entries({
    quotes: 'core: {noPublish: true}\nsources: {pci: {deviceClassWhitelist: ["0200", "03", "0b40"]}}',
    'bare IDs and a YAML 1.1 boolean':
      'core: {noPublish: yes}\nsources: {pci: {deviceClassWhitelist: [0200, 03, 0B40]}}',
    'keys in another case': 'Core: {NOPUBLISH: On}\nSources: {PCI: {deviceclassWhiteList: [0200, 03, 0b40]}}',
    'CRLF, a byte order mark and markers':
      '\uFEFF---\r\ncore:\r\n  noPublish: true\r\nsources: {pci: {deviceClassWhitelist: [0200, 03, 0b40]}}\r\n---\r\n',
    'anchors and merges':
      'core: {klog: &a {deviceClassWhitelist: [0200, 03, !!str 0b40]}, noPublish: true}\nsources: {pci: {<<: *a}}',
    JSON: '{"core":{"noPublish":true},"sources":{"pci":{"deviceClassWhitelist":["0200","03","0b40"]}}}',
  })) {
    it(`is read with ${style}`, () => {
      const pci = { deviceClassWhitelist: ['0200', '03', '0b40'], deviceLabelFields: ['class', 'vendor'] };
      assert.deepEqual(configOf(text), { ...DEFAULT_CONFIG, noPublish: true, pci });
    });
  }

  it("reads Go's durations", () => {
    for (const [text, ms] of Object.entries({
      '1h30m': 5_400_000,
      '1.5s': 1500,
      '10ms': 1000,
      60: 1000,
      '2e9': 2000,
      0: Infinity,
      '-1s': Infinity,
    })) {
      assert.equal(configOf(`core: {sleepInterval: ${text}}`).sleepIntervalMs, ms, text);
    }
  });

  it('applies a list of sources in order, under its old name too', () => {
    assert.deepEqual(configOf('core: {sources: [usb, -usb, -pci, pci, fake]}').labelSources, ['fake', 'pci']);
    assert.ok(!configOf('core: {featureSources: [all]}').featureSources.includes('fake'));
  });

  it('takes a key with nothing after it for an empty list, as Go does', () => {
    const config = configOf(
      'core:\n  labelSources:\nsources:\n  cpu:\n    cpuid:\n      attributeBlacklist:\n',
    );
    assert.deepEqual([config.labelSources, config.attributeBlacklist], [[], []]);
  });

  it('adds to the default labels of the fake source', () => {
    const { labels } = configOf('sources: {fake: {labels: {fakefeature1: no, x: 1}}}').fake;
    assert.deepEqual(labels, { fakefeature1: 'false', fakefeature2: 'true', fakefeature3: 'true', x: '1' });
  });

  it('names all that it ignores', () => {
    const { config, ignored } = parseWorkerConfig(
      [
        'core: {noPublish: true}',
        'core: {labelSources: [iommu], __proto__: 1, noPublish: true, nopublish: false}',
        'sources: {memory: {}, pci: {deviceLabelFields: [serial], deviceClassWhitelist: [0x03]}, custom: [{taints: []}]}',
        '---',
        'core: {noPublish: true}',
      ].join('\n'),
    );
    assert.equal(config.noPublish, false);
    assert.deepEqual(ignored.map((each) => each.replace(/ \(.*/, '')).sort(), [
      'core on line 1',
      'core.__proto__',
      'core.labelSources[0]',
      'core.noPublish',
      'sources.custom[0].taints',
      'sources.memory',
      'sources.pci.deviceClassWhitelist[0]',
      'sources.pci.deviceLabelFields[0]',
      'the document from line 4',
    ]);
  });

  for (const [text, message] of [
    ['core: {sleepInterval: 1d}', /^core.sleepInterval: "1d" is not a duration/],
    ['core: {sleepInterval: "60"}', /^core.sleepInterval: "60" is not a duration/],
    ['core: {noPublish: "true"}', /^core.noPublish: expected true or false/],
    ['core: {labelWhiteList: "(?=a)"}', /^core.labelWhiteList: invalid regular expression/],
    ['sources: {kernel: {configOpts: [[A]]}}', /^sources.kernel.configOpts\[0\]: expected a single value/],
    [
      'sources: {custom: [{matchFeatures: [{matchName: {op: in}}]}]}',
      /^sources.custom\[0\].matchFeatures\[0\].matchName: "in"/,
    ],
    ['- core', /^expected a map, found a list/],
    ['core:\n\tnoPublish: true', /^line 2: Tabs/],
    ['core:\n  noPublish:\u00a0true\n  klog: {}', /^line 2: a no-break space/],
    ['```yaml\ncore: {}\n```', /^line 1: a Markdown fence/],
    ['#'.repeat(2 ** 20 + 1), /over the limit/],
  ]) {
    it(`refuses ${JSON.stringify(text.slice(0, 50))}`, () =>
      assert.throws(() => parseWorkerConfig(text), { message }));
  }
});
