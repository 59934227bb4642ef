import { statSync } from 'node:fs';
import type { Host } from '../../host.ts';

/** The parts of the host that the agent's pod mounts. */
const MOUNTED = /^\/(dev|etc|lib|usr|run\/nvidia)(?=\/)/;
/** Daemons' folders, seen through the host's first process. Others in /run may be links, which would lead astray there. */
const TRANSIENT = /^\/(run|tmp)(?=\/(nvidia-|udev$))/;

/** False where the agent cannot tell. */
export function isMissing(host: Host, path: string): boolean {
  const [root, top] = MOUNTED.test(path) ? ['', MOUNTED.exec(path)] : ['/proc/1/root', TRANSIENT.exec(path)];
  return top !== null && !host.exists(root + path) && host.exists(root + top[0]);
}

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
