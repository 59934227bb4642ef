import assert from 'node:assert/strict';
import { loadPolicy, savePolicy } from '../../../src/agent/policy/saved.ts';
import { Host } from '../../../src/hardware/host.ts';
import { scratchDirectory } from '../../support/scratch.ts';

const hostWith = (text) => new Host(scratchDirectory({ 'var/lib/berth/policy.json': text }));

describe('the saved policy', () => {
  it('is absent on a new node, and comes back as it was saved', () => {
    const host = new Host(scratchDirectory());
    assert.equal(loadPolicy(host), undefined);
    for (const policy of [{ devices: {} }, {}]) {
      savePolicy(host, policy);
      assert.deepEqual(loadPolicy(host), policy);
    }
  });

  it('opens in format 1', () => {
    assert.deepEqual(loadPolicy(hostWith('{"format":1,"devices":{}}\n')), { devices: {} });
    assert.deepEqual(loadPolicy(hostWith('{"format":1}\n')), {});
  });

  it('is refused when damaged or from a later release', () => {
    assert.throws(() => loadPolicy(hostWith('{"format":2,"devices":{}}')), /format is 2/);
    for (const text of ['', '{"format":1,"dev', 'null', '{"format":1,"devices":"yes"}']) {
      assert.throws(() => loadPolicy(hostWith(text)), text);
    }
  });
});
