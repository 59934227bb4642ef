import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { parse, stringify } from 'yaml';
import { rule } from '../../../src/api/nfd/rules.ts';
import { checkRules } from '../../../src/rules/check.ts';
import { parseWorkerConfig } from '../../../src/rules/worker/config.ts';
import { parseCustomRules } from '../../../src/rules/worker/custom.ts';
import { DEFAULT_CONFIG } from '../../../src/rules/worker/defaults.ts';
import { describeWithShared, sharedPath } from '../../support/captures.ts';

const read = (path) => readFileSync(sharedPath('corpus/node-features', path), 'utf8');
const specOf = (name) => parse(read(`operator/${name}.yaml`)).spec;
const uncommented = (text) => text.replace(/^#/gm, '');
const withPci = (deviceClassWhitelist) => ({
  config: { ...DEFAULT_CONFIG, pci: { deviceClassWhitelist, deviceLabelFields: ['vendor'] } },
  ignored: [],
});

function assertValid(rules) {
  for (const each of rules) assert.deepEqual(rule.parse(each), each);
  assert.deepEqual(checkRules(rules, 'rules').errors, []);
}

describeWithShared('published worker configurations', () => {
  it('are read as they are shipped', () => {
    const defaults = { config: DEFAULT_CONFIG, ignored: [] };
    const nvidia = parse(read('nvidia/gpu-operator-nfd-values.yaml'))['node-feature-discovery'].worker.config;
    for (const [text, expected] of [
      [read('nfd/config/nfd-worker.conf.example'), defaults],
      [specOf('upstream-nodefeaturediscovery').workerConfig.configData, defaults],
      [specOf('opni-nodefeaturediscovery').workerConfig.configData, withPci(['03', '0b40', '12'])],
      [specOf('amd-openshift-nfd-instance').workerConfig.configData, withPci(['0200', '03', '12'])],
      [stringify(nvidia), withPci(['02', '0200', '0207', '0300', '0302'])],
      [
        read('intel/nfd-worker.conf'),
        { config: { ...DEFAULT_CONFIG, labelSources: ['local'] }, ignored: [] },
      ],
    ]) {
      assert.deepEqual(parseWorkerConfig(text), expected);
    }
  });

  it("include NFD's example with every line in force", () => {
    const text = uncommented(read('nfd/config/nfd-worker.conf.example'));
    const { config, ignored } = parseWorkerConfig(text);
    const { kernel, pci, custom } = parse(text).sources;
    assert.deepEqual([ignored, config.configOpts, config.pci], [[], kernel.configOpts, pci]);
    assert.deepEqual(config.custom.slice(0, 4), custom.slice(0, 4));
    assert.equal(config.custom.length, custom.length);
    assertValid(config.custom);
  });

  for (const name of ['upstream-nodefeaturediscovery', 'amd-openshift-nfd-instance']) {
    it(`include ${name} with every line in force, less its wrongly indented USB rule`, () => {
      const { config, ignored } = parseWorkerConfig(uncommented(specOf(name).workerConfig.configData));
      assert.deepEqual(
        config.custom.flatMap(({ labels }) => Object.keys(labels)),
        ['custom-my.kernel.feature', 'custom-my.pci.feature', 'custom-my.combined.feature'],
      );
      assert.deepEqual(
        new Set(ignored.map((path) => path.split('.matchOn')[0])),
        new Set(['sources.custom[2]']),
      );
      assertValid(config.custom);
    });
  }

  it('include files of custom rules', () => {
    const example = read('nfd/config/custom-rules.example.yaml');
    assert.deepEqual(parseCustomRules(example), { rules: parse(example), ignored: [] });

    const old = specOf('amd-openshift-nfd-instance').customConfig.configData;
    assert.deepEqual(parseCustomRules(old).rules, []);
    assert.deepEqual(
      parseCustomRules(uncommented(old)).rules.map(({ labels }) => labels),
      [{ 'custom-more.kernel.features': 'true' }, { 'custom-more.features.by.nodename': 'customValue' }],
    );
  });
});
