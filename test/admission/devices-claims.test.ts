import assert from 'node:assert/strict';
import { checkClaims } from '../../src/admission/devices/claims.ts';
import { DEFAULT_QUEUE_CONFIG } from '../../src/api/kueue/config.ts';

const [EARLIER, RESERVED] = ['2026-01-01T00:00:00Z', '2026-01-01T00:00:01Z'];
const asking = (count, deviceClassName = 'gpu') => ({
  devices: { requests: [{ name: 'gpu', exactly: { deviceClassName, count } }] },
});
const templateOf = (count, creationTimestamp) => ({
  metadata: { creationTimestamp },
  spec: { spec: asking(count) },
});

/** One of two pods that are charged 2 each. */
function check(spec, { limits, current, templates, named = 'made', resources } = {}) {
  const pod = {
    metadata: { name: 'a', namespace: 'team' },
    spec: {
      containers: [{ name: 'main', resources: { requests: limits, limits } }],
      resourceClaims: [{ name: 'gpu', resourceClaimTemplateName: 'gpus' }],
    },
    status: { resourceClaimStatuses: [{ name: 'gpu', resourceClaimName: named }] },
  };
  const status = {
    admission: { podSetAssignments: [{ name: 'main', count: 2, resourceUsage: { gpus: '4' } }] },
    conditions: [{ type: 'QuotaReserved', status: 'True', lastTransitionTime: RESERVED }],
  };
  const catalog = {
    mappings: [{ name: 'gpus', deviceClassNames: ['gpu'] }],
    template: () => current,
    claimsOf: () => [{ metadata: { name: 'made' }, spec }],
    classesBacking: () => [],
  };
  const seat = { workload: { status }, podSet: 'main', templates };
  return checkClaims(pod, seat, catalog, { ...DEFAULT_QUEUE_CONFIG.resources, ...resources });
}

describe("a pod's real claims", () => {
  it("may cost the pod's share, less what its extended resources take", () => {
    assert.deepEqual(check(asking(2)), { known: true });
    assert.match(check(asking(3)).excess, /3 of gpus instead of 2/);
    const limits = { 'deviceclass.resource.kubernetes.io/gpu': '1' };
    assert.match(check(asking(2), { limits }).excess, /3 of gpus instead of 2/);
  });

  it('do not pass if they cannot be charged', () => {
    assert.match(check(asking(1, 'other')).excess, /request gpu of claim gpu names DeviceClass other/);
  });

  it('are only those that its status names', () => {
    assert.deepEqual(check(asking(8), { named: 'gone' }), { known: false });
  });

  it('pass at any price if they are what was charged', () => {
    const current = templateOf(8, EARLIER);
    assert.equal(check(asking(8), { templates: new Map([['gpus', current]]) }).excess, undefined);
    assert.equal(check(asking(8), { current }).excess, undefined);
    assert.ok(check(asking(8), { current: templateOf(8, RESERVED) }).excess);
    assert.ok(check(asking(8), { current, templates: new Map([['gpus', templateOf(2)]]) }).excess);
  });

  it('are free where the queue ignores their resource', () => {
    assert.equal(check(asking(8), { resources: { ignoreUndeclared: true } }).excess, undefined);
  });
});
