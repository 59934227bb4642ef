import { createReadStream } from 'node:fs';
import { text } from 'node:stream/consumers';
import type { Host } from '../../host.ts';

/** Enough for the first CPU, even after the line per CPU that s390x puts before it. */
const HEAD_BYTES = 32 * 1024;

/** The first value of each field of /proc/cpuinfo. */
export type Cpuinfo = ReadonlyMap<string, string>;

/** Reads only the head: with hundreds of CPUs, the kernel formats a megabyte of repetition for the rest. */
export async function readCpuinfo(host: Host): Promise<Cpuinfo> {
  const fields = new Map<string, string>();
  host.requireProcfs();
  // Unlike `exists`, this throws if /proc is there but cannot be searched.
  if (!host.realPath('/proc/cpuinfo')) return fields;

  const head = await text(createReadStream(host.locate('/proc/cpuinfo'), { end: HEAD_BYTES - 1 })).catch(
    (error: NodeJS.ErrnoException) => {
      throw new Error(`cannot read /proc/cpuinfo: ${error.code}`, { cause: error });
    },
  );
  for (const [, paddedName = '', value = ''] of head.matchAll(/^([^:\n]+):(.*)$/gm)) {
    const name = paddedName.trim();
    if (!fields.has(name)) fields.set(name, value.trim());
  }
  return fields;
}

export function words(text = ''): string[] {
  return text.match(/\S+/g) ?? [];
}
