import assert from 'node:assert/strict';
import { chargeDevices } from '../../src/admission/devices/charge.ts';
import { PriceList } from '../../src/admission/devices/prices.ts';

const GI = 2n ** 30n;
const DRIVER = 'gpu.example.com';
const A = `device.attributes['${DRIVER}']`;
const COUNTED = {
  name: 'gpu.memory',
  deviceClassNames: ['mig'],
  counter: { name: 'memory', driver: DRIVER, selector: `device.driver == '${DRIVER}'` },
};
const device = (profile, gibibytes) => ({
  attributes: {
    profile: { string: profile },
    slices: { int: gibibytes / 10 },
    version: { version: '1.0.0' },
    'pci.example.com/root': { string: `Root${gibibytes}` },
  },
  capacity: { memory: { value: `${gibibytes}Gi` } },
  consumesCounters: [{ counters: { memory: { value: `${gibibytes}Gi` } } }],
});
const pricesOf = (devices) => new PriceList(COUNTED, [{ spec: { driver: DRIVER, devices } }]);
const PRICES = pricesOf([device('1g', 10), device('7g', 80), device('2g', 20), { name: 'uncounted' }]);
const backing = (name, creationTimestamp) => ({ metadata: { name, creationTimestamp }, spec: {} });

function charge({ claimed = [], requests = {}, claims, classes = [], mappings }) {
  const catalog = {
    mappings: mappings ?? [{ name: 'gpus', deviceClassNames: ['a100', 'h100'] }, COUNTED],
    template: (namespace, name) =>
      `${namespace}/${name}` === 'ns/t' ? { spec: { spec: { devices: { requests: claimed } } } } : undefined,
    deviceClass: () => ({ spec: { selectors: [{ cel: { expression: `${A}.profile != '7g'` } }] } }),
    classesBacking: (resource) => (resource === 'example.com/gpu' ? [...classes] : []),
    priceOf: (_, expressions) => PRICES.priceOf(expressions),
  };
  const resourceClaims = claims ?? [{ name: 'c', resourceClaimTemplateName: 't' }];
  const result = chargeDevices(catalog, 'ns', { resourceClaims }, new Map(Object.entries(requests)));
  return result.quota ? Object.fromEntries(result.quota) : result.inadmissible;
}

const exactly = (deviceClassName, fields) => ({ name: 'r', exactly: { deviceClassName, ...fields } });

describe("the charge for a pod's devices", () => {
  it('adds each request to its mapped resource', () => {
    const claimed = [exactly('a100'), exactly('h100', { count: 2 }), exactly('mig', { count: 3 })];
    assert.deepEqual(charge({ claimed, requests: { cpu: 1n } }), {
      cpu: 1n,
      gpus: 3n,
      'gpu.memory': 60n * GI,
    });
  });

  it('counts an extended resource once, under the class that the scheduler would take', () => {
    const requests = { 'example.com/gpu': 2n };
    const [early, late] = ['2026-01-01T00:00:00Z', '2026-01-02T00:00:00Z'];
    assert.deepEqual(charge({ requests, classes: [backing('a', early), backing('h100', late)] }), {
      gpus: 2n,
    });
    assert.deepEqual(charge({ requests, classes: [backing('h100', late), backing('a', late)] }), requests);
    assert.deepEqual(charge({ requests: { 'deviceclass.resource.kubernetes.io/a100': 1n } }), { gpus: 1n });
  });

  it('is refused by name for what cannot be counted', () => {
    const selectors = [{ cel: { expression: `${A}.profile == '7g'` } }];
    for (const [pod, reason] of [
      [{ claims: [{ name: 'c', resourceClaimName: 'shared' }] }, /shared ResourceClaim/],
      [{ claims: [{ name: 'c', resourceClaimTemplateName: 'typo' }] }, /typo does not exist/],
      [{ mappings: [] }, /no deviceClassMappings/],
      [{ claimed: [{ name: 'r', firstAvailable: [] }] }, /firstAvailable/],
      [{ claimed: [exactly('a100', { allocationMode: 'All' })] }, /allocationMode All/],
      [{ claimed: [exactly('a100', { adminAccess: true })] }, /adminAccess/],
      [{ claimed: [exactly('tpu')] }, /tpu, which is not in deviceClassMappings/],
      [{ claimed: [exactly('mig', { selectors })] }, /selects no device/],
      [{ claimed: Array(65).fill(exactly('a100')) }, /more than 64 requests/],
      [{ requests: { 'example.com/gpu': 1n }, classes: [backing('mig')] }, /whose quota is a counter/],
    ]) {
      assert.match(charge(pod), reason);
    }
  });
});

describe('the price of a selector', () => {
  const memory = `device.capacity['${DRIVER}'].memory`;

  it('is that of the dearest device that it selects', () => {
    for (const [expression, gibibytes] of [
      [`${A}.profile == '1g'`, 10n],
      [`${A}.profile in ['1g', '2g']`, 20n],
      [`${A}.profile.startsWith('1') || ${A}['profile'].contains('2')`, 20n],
      [`!(${A}.slices > 1) && 'version' in ${A}`, 10n],
      [`${A}.slices <= 2 && ${A}.slices >= -1`, 20n],
      [`${memory}.compareTo(quantity('20Gi')) < 0`, 10n],
      [`${memory}.isLessThan(quantity('21Gi')) && ${memory}.isGreaterThan(quantity('1'))`, 20n],
      [`${memory} == quantity('20480Mi')`, 20n],
      ["device.attributes['pci.example.com'].root.lowerAscii().endsWith('root10')", 10n],
      [`${A}.version.isGreaterThan(semver('0.1.0')) && ${A}.profile == '1g'`, 10n],
    ]) {
      assert.equal(PRICES.priceOf([expression]), gibibytes * GI, expression);
    }
  });

  it('is the highest where it cannot be worked out', () => {
    for (const expression of [
      `${A}.profile == '1g' || ${A}.profile.matches('^(7+)+g$')`,
      `${A}.profile == '1g' || !(${A}.version == semver('2.0.0'))`,
      `${A}.profile == '1g' || ${A}.slices == 8.0`,
      `${A}.profile == '1g' || !(${A}.slices in [1u])`,
      `['7g'].exists(each, each == ${A}.profile)`,
      `${A}.constructor != 'x'`,
      'not CEL',
      `${'('.repeat(5000)}false${')'.repeat(5000)}`,
    ]) {
      assert.equal(PRICES.priceOf([expression]), 80n * GI, expression.slice(0, 80));
    }
  });

  it('errs on the high side rather than search for long', () => {
    const prices = pricesOf([...Array(300).fill(device('7g', 80)), device('1g', 10)]);
    const small = `${A}.profile == '1g'`;
    assert.equal(prices.priceOf([small]), 10n * GI);
    assert.equal(prices.priceOf([small.padEnd(10_000)]), 80n * GI);
  });
});
