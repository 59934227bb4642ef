import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { gbsFile, imageOf, NLB0 } from '../../../scripts/lab/hardware/fpga.ts';
import { readAocx, readGbs } from '../../../src/hardware/devices/intel/fpga/bitstream.ts';
import { spanOfBytes } from '../../../src/hardware/devices/intel/fpga/elf.ts';
import { aocxFile, elfFile } from '../../support/bitstreams.ts';
import { describeWithShared, sharedPath } from '../../support/captures.ts';

const HASH = '0123456789abcdef0123456789abcdef01234567';
const { interfaceId, afuId } = NLB0;

function withMetadata(text) {
  const file = Buffer.from(`XeonFPGA\xb7GBSv001size${text}image`, 'latin1');
  file.writeUInt32LE(text.length, 16);
  return file;
}

describeWithShared("A bitstream from Intel's own tools", () => {
  it("names the function and interface of Intel's sample objects", () => {
    const found = readGbs(spanOfBytes(readFileSync(sharedPath(`hardware/fpga/${afuId}.gbs`))));
    assert.deepEqual([found.interfaceId, found.afuId], [interfaceId, afuId]);
  });
});

describe('A bitstream', () => {
  it('is found inside an OpenCL file of either ELF class', () => {
    for (const bits of [32, 64]) {
      assert.deepEqual(readAocx(spanOfBytes(aocxFile(gbsFile(NLB0), HASH, bits))), {
        interfaceId,
        afuId,
        hash: HASH,
        image: Buffer.from(imageOf(afuId)),
      });
    }
  });

  it('is refused with the reason if it is no whole GBS file', () => {
    const cluster = { 'accelerator-type-uuid': afuId };
    const described = (clusters) =>
      withMetadata(
        JSON.stringify({ 'afu-image': { 'interface-uuid': interfaceId, 'accelerator-clusters': clusters } }),
      );
    for (const [file, reason] of [
      [Buffer.alloc(0), /cut short/],
      [gbsFile(NLB0).subarray(0, 40), /cut short/],
      [Buffer.from('<html>404 Not Found</html>'), /does not start as a GBS file/],
      [gbsFile(NLB0).fill(0xff, 16, 20), /claims 4294967295 bytes/],
      [withMetadata('{'), /not JSON/],
      [withMetadata('null'), /names no interface/],
      [described([]), /exactly one function/],
      [described([null]), /exactly one function/],
      [described([cluster, cluster]), /exactly one function/],
      [gbsFile(NLB0, ''), /holds no image/],
    ]) {
      assert.throws(() => readGbs(spanOfBytes(file)), reason);
    }
    assert.throws(() => readGbs({ size: 2 ** 30, read: assert.fail }), /more than 200 MiB/);
  });

  it('is refused with the reason if it is no whole OpenCL file', () => {
    const packed = () => gzipSync(gbsFile(NLB0));
    const around = (bytes) => elfFile({ '.acl.fpga.bin': elfFile({ '.acl.gbs.gz': bytes }) });
    for (const [file, reason] of [
      [gbsFile(NLB0), /not in the ELF format/],
      [around(packed()).subarray(0, -60), /cut short/],
      [elfFile({ '.acl.fpga.binary': 'x' }), /no section .acl.fpga.bin$/],
      [around(packed().fill(0, 0, 2)), /cannot be unpacked/],
      [around(Buffer.concat([packed().subarray(0, -4), Buffer.alloc(4)])), /cannot be unpacked/],
      [around(Buffer.alloc(8, 0xff)), /more than 200 MiB/],
    ]) {
      assert.throws(() => readAocx(spanOfBytes(file)), reason);
    }
  });
});
