import { spawnSync } from 'node:child_process';
import type { Command } from './processes.ts';
import { findFile } from './programs/search-path.ts';

const SYSTEM_PROGRAMS = {
  unshare: 'util-linux',
  nsenter: 'util-linux',
  pivot_root: 'util-linux',
  lscpu: 'util-linux',
  mount: 'util-linux',
  ip: 'iproute2',
  tar: 'tar',
};

export const isRoot = (): boolean => process.getuid?.() === 0;

/** A command that runs as root, as the first process of new namespaces. */
export function sealed(...command: string[]): Command {
  const namespaces = ['--net', '--mount', '--pid', '--uts', '--ipc', '--fork', '--mount-proc'];
  const unshare: Command = ['unshare', ...namespaces, '--', ...command];
  return isRoot() ? unshare : ['sudo', '--', ...unshare];
}

/** Why no lab can run on this machine, and what does work on it; or nothing, if one can. */
export function whyNoLab(): string | undefined {
  const obstacle = findObstacle();
  if (obstacle === undefined) return undefined;
  return `the lab cannot run here: ${obstacle}.
These work without it:
  npm test -- unit
  npm run build && node dist/berth.js inspect`;
}

function findObstacle(): string | undefined {
  if (process.platform !== 'linux') return 'it needs Linux';
  for (const [program, source] of Object.entries(SYSTEM_PROGRAMS)) {
    if (findFile(program) === undefined) return `it needs ${program}, which comes with ${source}`;
  }
  if (!isRoot() && findFile('sudo') === undefined) return 'it needs root, and there is no sudo';

  const [program, ...args] = sealed('true');
  const { status, stderr } = spawnSync(program, args, { encoding: 'utf8' });
  return status === 0 ? undefined : `it needs root, with the right to make namespaces (${stderr.trim()})`;
}
