import { constants, gunzipSync } from 'node:zlib';
import { canonicalId } from '../../../../api/intel/fpga-names.ts';
import { findSection, type Span, spanOfBytes } from './elf.ts';

export interface Bitstream {
  interfaceId: string;
  /** What a port reads once it holds the image. */
  afuId: string;
  /** Tells OpenCL bitstreams apart, which all have one AFU ID. */
  hash?: string;
  image: Buffer;
}

interface Metadata {
  'afu-image'?: {
    'interface-uuid'?: unknown;
    'accelerator-clusters'?: ({ 'accelerator-type-uuid'?: unknown } | null)[];
  };
}

const MAGIC = Buffer.from('XeonFPGA\xb7GBSv001', 'latin1');
const HEADER_BYTES = MAGIC.length + 4;
const MAX_METADATA_BYTES = 65_536;
const MAX_HASH_BYTES = 128;
// The driver takes an image in one piece, and it has to fit beside the agent under their memory limit.
const MAX_MIB = 200;

/** The magic, the metadata's length, the metadata as JSON, and then the image. */
export function readGbs(file: Span): Bitstream {
  checkSize(file.size);
  const header = file.read(0, HEADER_BYTES);
  if (!header.subarray(0, MAGIC.length).equals(MAGIC))
    throw new Error('it does not start as a GBS file does');
  const length = header.readUInt32LE(MAGIC.length);
  if (length > MAX_METADATA_BYTES) throw new Error(`it claims ${length} bytes of metadata`);

  const described = parseMetadata(file.read(HEADER_BYTES, length))?.['afu-image'];
  const clusters = described?.['accelerator-clusters'];
  const interfaceId = described?.['interface-uuid'];
  const afuId = clusters?.[0]?.['accelerator-type-uuid'];
  if (typeof interfaceId !== 'string') throw new Error('its metadata names no interface');
  if (typeof afuId !== 'string' || clusters?.length !== 1) {
    throw new Error('its metadata does not name exactly one function');
  }
  const start = HEADER_BYTES + length;
  if (start === file.size) throw new Error('it holds no image');
  const image = file.read(start, file.size - start);
  return { interfaceId: canonicalId(interfaceId), afuId: canonicalId(afuId), image };
}

/** An ELF file that holds an ELF file that holds a compressed GBS file. */
export function readAocx(file: Span): Bitstream {
  const packed = requireSection(requireSection(file, '.acl.fpga.bin'), '.acl.gbs.gz');
  const hash = findSection(file, '.acl.rand_hash');
  return {
    ...readGbs(spanOfBytes(unpack(packed))),
    hash: hash && canonicalId(textOf(hash.read(0, Math.min(hash.size, MAX_HASH_BYTES)))),
  };
}

function requireSection(file: Span, name: string): Span {
  const section = findSection(file, name);
  if (!section) throw new Error(`it has no section ${name}`);
  return section;
}

function unpack(packed: Span): Buffer {
  // Gzip ends with the unpacked size. Given one chunk that holds it all, zlib makes no second copy.
  const size = packed.read(packed.size - 4, 4).readUInt32LE();
  checkSize(packed.size + size);
  const room = size + constants.Z_MIN_CHUNK;
  try {
    return gunzipSync(packed.read(0, packed.size), { chunkSize: room, maxOutputLength: room });
  } catch (error) {
    throw new Error(`its GBS file cannot be unpacked: ${(error as Error).message}`, { cause: error });
  }
}

function checkSize(bytes: number): void {
  if (bytes > MAX_MIB * 2 ** 20) throw new Error(`it takes more than ${MAX_MIB} MiB to load`);
}

function parseMetadata(bytes: Buffer): Metadata | null {
  try {
    return JSON.parse(textOf(bytes)) as Metadata | null;
  } catch {
    throw new Error('its metadata is not JSON');
  }
}

function textOf(bytes: Buffer): string {
  return bytes.toString().split('\0', 1).join('').trim();
}
