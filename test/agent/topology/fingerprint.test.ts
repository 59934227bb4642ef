import assert from 'node:assert/strict';
import { fingerprintOf } from '../../../src/agent/topology/fingerprint.ts';
import { xxhash64 } from '../../../src/agent/topology/xxhash.ts';

describe('the fingerprint of pods', () => {
  it("is the one in podfingerprint's own tests, in any order", () => {
    const pods = ['ns1/n1', 'ns1/n2', 'ns2/n1', 'ns3/n1', 'ns3/n2'].map((key) => {
      const [namespace, name] = key.split('/');
      return { namespace, name };
    });
    assert.equal(fingerprintOf(pods), 'pfp0v001b92008c14168b3a6');
    assert.equal(fingerprintOf(pods.reverse()), 'pfp0v001b92008c14168b3a6');
  });

  it('hashes as libxxhash does, for each kind of length and the extreme seeds', () => {
    for (const [length, unseeded, seeded] of [
      [0, 0xef46db3751d8e999n, 0x298f4c84b24f5380n],
      [1, 0x95634172a60b7544n, 0xb82e7b65e54900an],
      [4, 0x160da0c0e622d5cbn, 0x8d1cc4be7f2e5f32n],
      [8, 0x2a804731125a2919n, 0x88d6e4a789fdf4a3n],
      [31, 0xf459a0b3c9455c92n, 0x2430d3f58651cda9n],
      [32, 0xe8c04670de48e398n, 0x8f7c6882052c3998n],
      [63, 0xf6f5490cea7fa6e6n, 0x1e807dcfb7be903bn],
      [64, 0x56c138f8add8cac1n, 0xc7aa920c4e719f6dn],
      [253, 0x380e6dd366933656n, 0x4078cab84742d990n],
    ]) {
      const data = Buffer.from(Array.from({ length }, (_, index) => 255 - index));
      assert.deepEqual(
        [xxhash64(data), xxhash64(data, 2n ** 64n - 1n)],
        [unseeded, seeded],
        `${length} bytes`,
      );
    }
  });
});
