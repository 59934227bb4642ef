import { writeFileSync } from 'node:fs';
import type { Command } from './processes.ts';

/** Writes a script that runs the command with the script's arguments added. */
export function writeWrapper(path: string, command: Command): void {
  const quoted = command.map((word) => `'${word.replaceAll("'", `'\\''`)}'`);
  writeFileSync(path, `#!/bin/sh\nexec ${quoted.join(' ')} "$@"\n`, { mode: 0o755 });
}
