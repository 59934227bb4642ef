import { statSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';

/** PATH, and the folders that distributions leave out of it for users other than root. */
export const searchPath = (): string[] => [
  ...(process.env.PATH?.split(delimiter) ?? []),
  '/usr/sbin',
  '/sbin',
];

export function findFile(name: string, directories: string[] = searchPath()): string | undefined {
  return directories.map((directory) => resolve(directory, name)).find(isFile);
}

function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    // As for a shell, a folder that cannot be searched holds nothing.
    return false;
  }
}
