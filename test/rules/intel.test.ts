import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { parse } from 'yaml';
import { mergeFeatures } from '../../src/rules/features.ts';
import { INTEL_LABELS_BY_FEATURE, intelLabels } from '../../src/rules/intel.ts';
import { describeWithShared, sharedPath } from '../support/captures.ts';

const intel = (pciClass, device) => ({ vendor: '8086', class: pciClass, device });

function node({ devices = [], loaded = [], builtIn = [], cpuid = [], security = {}, config = {} }) {
  return {
    flags: {
      'cpu.cpuid': new Set(cpuid),
      'kernel.loadedmodule': new Set(loaded),
      'kernel.enabledmodule': new Set([...loaded, ...builtIn]),
    },
    attributes: { 'cpu.security': security, 'kernel.config': config },
    instances: { 'pci.device': devices },
  };
}

describe("Intel's labels", () => {
  it('name the family, product and number of data centre GPUs', () => {
    const devices = [intel('0380', '56c1'), intel('0380', '56c1')];
    assert.deepEqual(intelLabels(node({ devices, builtIn: ['i915'] })), {
      'intel.feature.node.kubernetes.io/gpu': 'true',
      'gpu.intel.com/device-id.0380-56c1.present': 'true',
      'gpu.intel.com/device-id.0380-56c1.count': '2',
      'gpu.intel.com/family': 'Flex_Series',
      'gpu.intel.com/product': 'Flex_140',
      'gpu.intel.com/device.count': '2',
    });
  });

  it('wait for the driver of an accelerator', () => {
    const devices = [intel('1200', '7d1d'), intel('1200', '09c4')];
    assert.deepEqual(intelLabels(node({ devices })), {});
    assert.deepEqual(intelLabels(node({ devices, loaded: ['intel_vpu', 'dfl_pci'] })), {
      'intel.feature.node.kubernetes.io/npu': 'true',
      'intel.feature.node.kubernetes.io/fpga-arria10': 'true',
    });
  });

  it('are empty when nothing is known', () => {
    assert.deepEqual(intelLabels(mergeFeatures([])), {});
  });
});

describeWithShared("Intel's labels, against the rules that Intel ships", () => {
  let rules, terms, devices, modules, nodes;

  before(() => {
    rules = ['node-feature-rules', 'platform-labeling-rules'].flatMap(
      (name) => parse(readFileSync(sharedPath(`corpus/node-features/intel/${name}.yaml`), 'utf8')).spec.rules,
    );
    terms = rules.flatMap((rule) => [rule, ...(rule.matchAny ?? [])].flatMap((one) => one.matchFeatures));
    const expressions = (suffix) =>
      terms.filter(({ feature }) => feature.endsWith(suffix)).map((term) => term.matchExpressions);
    const ids = new Set(['225c', ...expressions('device').flatMap(({ device }) => device?.value ?? [])]);
    const classes = new Set(expressions('device').flatMap((expression) => expression.class.value));
    devices = [...classes].flatMap((pciClass) => [...ids].map((id) => intel(pciClass, id)));
    modules = [...new Set(expressions('module').flatMap(Object.keys))];

    const named = expressions('device').flatMap((expression) =>
      (expression.device?.value.slice(0, 2) ?? []).map((id) => intel(expression.class.value[0], id)),
    );
    const foreign = named.map((device) => ({ ...device, vendor: '10de' }));
    nodes = fc
      .record({
        devices: fc.array(fc.constantFrom(...named, ...foreign)),
        loaded: fc.subarray(modules),
        builtIn: fc.subarray(modules),
        cpuid: fc.subarray(['SGX', 'SGXLC']),
        security: fc.constantFrom({}, { 'sgx.enabled': 'true' }),
        config: fc.constantFrom({}, { X86_SGX: 'y' }),
      })
      .map(node);
  });

  it('agree on every device ID in every class', () => {
    assert.ok(devices.length > 200);
    for (const device of devices) {
      const features = node({ devices: [device], loaded: modules });
      assert.deepEqual(intelLabels(features), evaluate(rules, features));
    }
  });

  it('agree on any mix of devices, drivers and SGX settings', () => {
    fc.assert(
      fc.property(nodes, (features) => assert.deepEqual(intelLabels(features), evaluate(rules, features))),
      { numRuns: 500 },
    );
  });

  it('are declared to depend on each feature that their rule reads', () => {
    for (const rule of rules) {
      const keys = [
        ...Object.keys(rule.labels ?? {}),
        ...(rule.labelsTemplate?.match(/gpu\.intel\.com\/\S+/g) ?? []),
      ];
      for (const { feature } of [rule, ...(rule.matchAny ?? [])].flatMap((one) => one.matchFeatures)) {
        const prefixes = INTEL_LABELS_BY_FEATURE[feature];
        const undeclared = keys.filter((key) => !prefixes.some((prefix) => key.startsWith(prefix)));
        assert.deepEqual(undeclared, [], `${rule.name} reads ${feature}`);
      }
    }
  });
});

/** Just as much of NodeFeatureRule as Intel's rules use. */
function evaluate(rules, features) {
  const hits = ({ feature, matchExpressions }) => {
    const flags = Object.fromEntries([...(features.flags[feature] ?? [])].map((name) => [name, '']));
    return (features.instances[feature] ?? [features.attributes[feature] ?? flags]).filter((element) =>
      Object.entries(matchExpressions).every(([key, { op, value }]) =>
        op === 'Exists' ? key in element : { In: value, IsTrue: ['true'] }[op].includes(element[key]),
      ),
    );
  };
  const matches = ({ matchFeatures }) => matchFeatures.every((term) => hits(term).length > 0);

  const labels = {};
  for (const rule of rules.filter((one) => matches(one) && (one.matchAny?.some(matches) ?? true))) {
    const found = hits(rule.matchFeatures[0]);
    const lines = (rule.labelsTemplate ?? '')
      .replace(/{{ range .pci.device }}(.*){{ end }}/s, (_, body) =>
        found.map((device) => body.replace(/{{ \.(\w+) }}/g, (_, key) => device[key])).join(''),
      )
      .replace('{{ (index .pci.device 0).device }}', found[0].device)
      .replace('{{ len .pci.device }}', found.length)
      .split('\n')
      .filter(Boolean);
    Object.assign(labels, Object.fromEntries(lines.map((line) => line.split('='))), rule.labels);
  }
  return labels;
}
