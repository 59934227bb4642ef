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
