import { fstatSync, readSync } from 'node:fs';

/** Bytes that are read only when asked for, since a bitstream's file can be larger than the agent's memory. */
export interface Span {
  size: number;
  read(offset: number, length: number): Buffer;
}

export function spanOfFile(descriptor: number): Span {
  return bounded(fstatSync(descriptor).size, (offset, length) => {
    const bytes = Buffer.allocUnsafe(length);
    for (let done = 0, count; done < length; done += count) {
      count = readSync(descriptor, bytes, done, length - done, offset + done);
      if (count === 0) throw new Error('it shrank while it was being read');
    }
    return bytes;
  });
}

export function spanOfBytes(bytes: Buffer): Span {
  return bounded(bytes.length, (offset, length) => bytes.subarray(offset, offset + length));
}

function bounded(size: number, read: Span['read']): Span {
  return {
    size,
    read(offset, length) {
      if (offset < 0 || offset + length > size) throw new Error('it is cut short');
      return read(offset, length);
    },
  };
}

const LITTLE_ENDIAN = 1;
/** By the file's class: where the fields are in its header, and in a section's header. */
const FIELDS = new Map([
  [1, { wordBytes: 4, table: 0x20, entryBytes: 0x2e, offset: 0x10, size: 0x14 }],
  [2, { wordBytes: 8, table: 0x28, entryBytes: 0x3a, offset: 0x18, size: 0x20 }],
]);

export function findSection(file: Span, name: string): Span | undefined {
  const identity = file.read(0, 6);
  const fields = FIELDS.get(identity.readUInt8(4));
  if (identity.toString('latin1', 0, 4) !== '\x7fELF' || identity[5] !== LITTLE_ENDIAN || !fields) {
    throw new Error('it is not in the ELF format of an .aocx file');
  }
  const word = (at: number): number => {
    const bytes = file.read(at, fields.wordBytes);
    return fields.wordBytes === 4 ? bytes.readUInt32LE() : Number(bytes.readBigUInt64LE());
  };
  const counts = file.read(fields.entryBytes, 6);
  const table = word(fields.table);
  const entry = (index: number): number => table + index * counts.readUInt16LE(0);
  const section = (index: number): Span => {
    const start = word(entry(index) + fields.offset);
    const size = word(entry(index) + fields.size);
    if (start + size > file.size) throw new Error('it is cut short');
    return bounded(size, (offset, length) => file.read(start + offset, length));
  };

  const names = section(counts.readUInt16LE(4));
  const wanted = Buffer.from(`${name}\0`);
  for (let index = 0; index < counts.readUInt16LE(2); index++) {
    const at = file.read(entry(index), 4).readUInt32LE();
    if (at + wanted.length <= names.size && names.read(at, wanted.length).equals(wanted))
      return section(index);
  }
  return undefined;
}
