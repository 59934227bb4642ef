import { posix } from 'node:path';
import { gunzipSync } from 'node:zlib';
import type { Attributes } from '../../rules/features.ts';
import type { Host } from '../host.ts';
import { HostMemo } from './host-memo.ts';
import { entryAt, readUserBytes } from './user-files.ts';

/** A distribution's is about 300 KB. */
const MAX_BYTES = 2 * 1024 * 1024;

const configs = new HostMemo<Attributes | undefined>();
const namedConfigs = new HostMemo<Attributes>();

/** The options set in the running kernel, without `CONFIG_`. Undefined if the host keeps no copy of them. */
export function readKernelConfig(host: Host, release: string | undefined): Promise<Attributes | undefined> {
  return configs.get(host, release ?? '', async () => {
    let failure: Error | undefined;
    for (const path of placesToLook(release)) {
      try {
        const bytes = await host.bytes(path);
        if (bytes) return parse(path, bytes);
      } catch (error) {
        failure ??= error as Error;
      }
    }
    if (failure) throw failure;
    return undefined;
  });
}

/** The options in the file that `kconfigFile` names. Rejects if there is no such file. */
export async function readNamedConfig(host: Host, kconfigFile: string): Promise<Attributes> {
  // NFD's pod has the host's /boot at /host-boot, and so on.
  const path = posix.resolve('/', kconfigFile).replace(/^\/host-(?=(boot|etc|lib|proc|sys|usr)\/)/, '/');
  const file = entryAt(host, path);
  return namedConfigs.get(host, `${path} ${file?.ino} ${file?.ctimeMs}`, async () => {
    const bytes = await readUserBytes(host, path, MAX_BYTES);
    if (!bytes) throw new Error(`${path} does not exist`);
    return parse(path, bytes);
  });
}

/** In NFD's order. */
function placesToLook(release: string | undefined): string[] {
  if (!release) return ['/proc/config.gz', '/usr/src/linux/.config'];
  return [
    '/proc/config.gz',
    `/usr/src/linux-${release}/.config`,
    `/usr/src/linux-rt-${release}/.config`,
    '/usr/src/linux/.config',
    `/usr/lib/modules/${release}/config`,
    `/usr/lib/ostree-boot/config-${release}`,
    `/usr/lib/kernel/config-${release}`,
    `/usr/src/linux-headers-${release}/.config`,
    `/lib/modules/${release}/build/.config`,
    `/usr/src/linux-rt-headers-${release}/.config`,
    `/boot/config-${release}`,
  ];
}

function parse(path: string, bytes: Buffer): Attributes {
  let text;
  try {
    text = (path.endsWith('.gz') ? gunzipSync(bytes, { maxOutputLength: MAX_BYTES }) : bytes).toString();
  } catch (error) {
    throw new Error(`cannot unpack ${path}: ${(error as Error).message}`, { cause: error });
  }
  const options: Record<string, string> = {};
  for (const [, name = '', value = ''] of text.matchAll(/^CONFIG_(\w+)="?(.*?)"?$/gm)) options[name] = value;
  // A long value is a slice of the text, and would keep all of it alive. A clone is not.
  return structuredClone(options);
}
