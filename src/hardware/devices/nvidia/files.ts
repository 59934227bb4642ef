import { statSync } from 'node:fs';
import type { Host } from '../../host.ts';

/** Changes when the file or folder does. Empty if it is absent or out of reach. */
export function stampOf(host: Host, path: string): string {
  try {
    const stats = statSync(host.locate(path), { throwIfNoEntry: false });
    return stats ? `${stats.ino}:${stats.size}:${stats.ctimeMs}` : '';
  } catch {
    return '';
  }
}

/** The paths in a folder, or undefined if it cannot be listed. Other programs' folders must not keep GPUs from being served. */
export function filesIn(host: Host, folder: string, names: RegExp): string[] | undefined {
  try {
    return host.list(folder, names).map((name) => `${folder}/${name}`);
  } catch {
    return undefined;
  }
}
