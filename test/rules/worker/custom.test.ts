import assert from 'node:assert/strict';
import { runRules } from '../../../src/rules/evaluate.ts';
import { parseCustomRules } from '../../../src/rules/worker/custom.ts';

const expressions = (text, feature = 'pci.device') =>
  parseCustomRules(`[{name: a, matchFeatures: [{feature: ${feature}, matchExpressions: ${text}}]}]`).rules[0]
    .matchFeatures[0].matchExpressions;
const among = (...value) => ({ op: 'In', value });

describe('custom rule files', () => {
  it('have their shorthands spelled out', () => {
    assert.deepEqual(expressions('{a: x, b: [x, "y"], c: , d: {op: Gt, value: 5}, e: {}, f: true}'), {
      a: among('x'),
      b: among('x', 'y'),
      c: { op: 'Exists' },
      d: { op: 'Gt', value: ['5'] },
      f: among('true'),
    });
    assert.deepEqual(expressions('[a, b=1=2]'), { a: { op: 'Exists' }, b: among('1=2') });
  });

  it('match IDs, versions and kernel options as written', () => {
    assert.deepEqual(expressions('{a: [0200, 1e04, 0b10, 22.10], b: yes, c: 0x10}'), {
      a: among('0200', '1e04', '0b10', '22.10'),
      b: among('true'),
      c: among('16'),
    });
    assert.deepEqual(expressions('{X86: y}', 'kernel.config'), { X86: among('y') });
  });

  it('give labels the values that NFD gives them', () => {
    const {
      rules: [{ labels }],
    } = parseCustomRules(
      '- labels: {a: yes, b: 1.10, c: 010, d: "010", e: 2030-01-01, f: 12345678901234567890, __proto__: x}',
    );
    assert.deepEqual(labels, {
      a: 'true',
      b: '1.1',
      c: '8',
      d: '010',
      e: '2030-01-01',
      f: '12345678901234567890',
      ['__proto__']: 'x',
    });
  });

  it('are refused for an unknown key or an expression that cannot work', () => {
    assert.throws(() => parseCustomRules('[{name: a, matchFeature: []}]'), /\[0\].matchFeature$/);
    assert.throws(() => parseCustomRules('[{name: a, name: b}]'), /given again/);
    assert.throws(() => parseCustomRules('[{name: a, Name: b}]'), /given again/);
    for (const text of [
      '{op: Gt, value: x}',
      '{op: Exists, value: x}',
      '{value: x}',
      '[]',
      '{op: InRegexp, value: "("}',
    ]) {
      assert.throws(
        () => expressions(`{vendor: ${text}}`),
        /\[0\].matchFeatures\[0\].matchExpressions.vendor/,
        text,
      );
    }
  });
});

describe('rules in the matchOn format', () => {
  const features = {
    flags: { 'kernel.loadedmodule': new Set(['a', 'b']), 'cpu.cpuid': new Set(['VMX']) },
    attributes: { 'kernel.config': { KVM: 'm', HZ: '250' }, 'system.name': { nodename: 'gpu-7' } },
    instances: {
      'pci.device': [
        { class: '0200', vendor: '15b3', device: '1017' },
        { class: '0302', vendor: '10de', device: '2330' },
      ],
      'usb.device': [{ class: 'ff', vendor: '03e7', device: '2485', serial: 'A1' }],
    },
  };
  const labelsOf = (text) =>
    runRules(parseCustomRules(text).rules, { features, unknownFeatures: [], unknownElements: {} }).labels;

  for (const [matchOn, matches] of Object.entries({
    '{pciId: {class: [0200], vendor: [8086, 15b3], device: []}}': true,
    '{pciId: {class: [0200], vendor: [10de]}}': false,
    '{usbId: {vendor: [03e7], serial: [A1]}}': true,
    '{loadedKMod: [a, b], cpuId: [VMX]}': true,
    '{loadedKMod: [a, c]}': false,
    '{loadedKMod: [a], cpuId: [SVM]}': false,
    '{loadedKMod: [c]}, {cpuid: [VMX]}': true,
    '{kConfig: [KVM, HZ=250]}': true,
    '{kConfig: [HZ]}': false,
    '{nodename: [cpu-.*, pu-7]}': true,
    '{nodename: [^pu-7]}': false,
  })) {
    it(`${matches ? 'match' : 'do not match'} on ${matchOn}`, () => {
      assert.deepEqual(labelsOf(`[{name: x, matchOn: [${matchOn}]}]`), matches ? { 'custom-x': 'true' } : {});
    });
  }

  it('keep a name that has a domain, and take a value', () => {
    assert.deepEqual(labelsOf('[{name: vendor.io/x, value: 5, matchOn: []}]'), { 'vendor.io/x': '5' });
  });
});
