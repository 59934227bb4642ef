const PRIME_1 = 0x9e3779b185ebca87n;
const PRIME_2 = 0xc2b2ae3d27d4eb4fn;
const PRIME_3 = 0x165667b19e3779f9n;
const PRIME_4 = 0x85ebca77c2b2ae63n;
const PRIME_5 = 0x27d4eb2f165667c5n;
const STRIPE_BYTES = 32;
const LANE_ROTATIONS = [1n, 7n, 12n, 18n];

/** XXH64. Sums and products may run past 64 bits, since they are cut before any bit moves right. */
export function xxhash64(data: Buffer, seed = 0n): bigint {
  let at = data.length - (data.length % STRIPE_BYTES);
  let hash = (at > 0 ? hashStripes(data.subarray(0, at), seed) : seed + PRIME_5) + BigInt(data.length);
  for (; at + 8 <= data.length; at += 8)
    hash = rotate(hash ^ round(0n, data.readBigUInt64LE(at)), 27n) * PRIME_1 + PRIME_4;
  for (; at + 4 <= data.length; at += 4)
    hash = rotate(hash ^ (BigInt(data.readUInt32LE(at)) * PRIME_1), 23n) * PRIME_2 + PRIME_3;
  for (const byte of data.subarray(at)) hash = rotate(hash ^ (BigInt(byte) * PRIME_5), 11n) * PRIME_1;
  return fold(fold(fold(hash, 33n) * PRIME_2, 29n) * PRIME_3, 32n);
}

function hashStripes(stripes: Buffer, seed: bigint): bigint {
  const lanes = [seed + PRIME_1 + PRIME_2, seed + PRIME_2, seed, seed - PRIME_1].map((start, index) => {
    let lane = start;
    for (let at = 8 * index; at < stripes.length; at += STRIPE_BYTES)
      lane = round(lane, stripes.readBigUInt64LE(at));
    return lane;
  });
  const sum = LANE_ROTATIONS.reduce((total, bits, index) => total + rotate(lanes[index] ?? 0n, bits), 0n);
  return lanes.reduce((hash, lane) => (hash ^ round(0n, lane)) * PRIME_1 + PRIME_4, sum);
}

function round(lane: bigint, input: bigint): bigint {
  return rotate(lane + input * PRIME_2, 31n) * PRIME_1;
}

function rotate(value: bigint, bits: bigint): bigint {
  const word = BigInt.asUintN(64, value);
  return BigInt.asUintN(64, word << bits) | (word >> (64n - bits));
}

function fold(value: bigint, bits: bigint): bigint {
  const word = BigInt.asUintN(64, value);
  return word ^ (word >> bits);
}
