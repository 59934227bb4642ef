import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { launch, requireLab } from '../components.ts';
import { LAB, LAB_ENV, nodePath } from '../layout.ts';
import { networkNamespace } from '../network.ts';
import { run, type Command } from '../processes.ts';
import { writeWrapper } from '../wrapper.ts';
import { settle, type Cgroup } from './cgroups.ts';

/** Becomes the node, says so by writing its ID, and stays to keep the namespaces alive. */
const HOLD = `
  cd "$1"
  pivot_root . .
  umount --lazy .
  cd /
  mount --make-rshared /
  echo "$0" > /proc/sys/kernel/hostname
  echo $$ > /run/holder.new
  mv /run/holder.new /run/holder.pid
  exec sleep infinity`;

const JOIN_CGROUPS = 'until [ "$1" = -- ]; do echo $$ > "$1"; shift; done; shift; exec "$@"';
const OWN_NAMESPACES = ['--mount', '--uts', '--ipc', '--cgroup'];

const entryFile = (node: string): string => join(LAB, node, 'enter');

/** Makes the namespaces that a node's programs share, with its assembled root as their root. */
export async function createNamespaces(node: string, cgroups: Cgroup[]): Promise<void> {
  const network = `--net=${networkNamespace(node)}`;
  const hold = [
    'nsenter',
    network,
    'unshare',
    ...OWN_NAMESPACES,
    'sh',
    '-ec',
    HOLD,
    node,
    nodePath(node, '/'),
  ];
  const tops = cgroups.map(({ directory }) => join(directory, 'cgroup.procs'));
  const pidFile = nodePath(node, '/run/holder.pid');
  await launch({ command: inCgroups(tops, hold), readyFile: pidFile }, 'namespaces', node);

  const pid = Number(readFileSync(pidFile, 'utf8'));
  const entry = inCgroups(settle(cgroups, pid), [
    'nsenter',
    `--target=${pid}`,
    '--net',
    ...OWN_NAMESPACES,
    '--',
  ]);
  writeWrapper(entryFile(node), entry);
}

/** A command line that runs the given one as a program of the node's. */
export function commandOn(node: string, command: string[]): Command {
  requireNode(node);
  return [entryFile(node), ...command];
}

/** Runs a command on a node and returns its output. */
export async function onNode(node: string, ...command: string[]): Promise<string> {
  return run(commandOn(node, command), { env: LAB_ENV });
}

export function requireNode(node: string): void {
  requireLab();
  if (!existsSync(entryFile(node))) throw new Error(`this lab has no node ${node}`);
}

function inCgroups(memberFiles: string[], command: string[]): Command {
  return ['sh', '-ec', JOIN_CGROUPS, 'sh', ...memberFiles, '--', ...command];
}
