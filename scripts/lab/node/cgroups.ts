// Each node gets a cgroup that it sees as the root, so that whatever its runtime creates can be removed
// without touching a cgroup of the host's or of another lab's.
import { randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { basename, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';

const MOUNT = '/sys/fs/cgroup';
const PREFIX = 'berth-lab-';
/** Holds a node's own programs: cgroup v2 allows no process in a cgroup whose children have limits. */
const LEAF = 'system';
/** Longer than any node takes to get its leaf. */
const STARTING_MS = 300_000;
const NEEDED_CONTROLLERS = ['cpu', 'memory', 'pids'];

export interface Cgroup {
  /** Where its hierarchy is mounted. Version 1 has several, and version 2 only /sys/fs/cgroup itself. */
  mount: string;
  directory: string;
}

const created: string[] = [];
const enabledOnHost: string[] = [];

const isVersion2 = (): boolean => fs.existsSync(join(MOUNT, 'cgroup.controllers'));
const words = (file: string): string[] => fs.readFileSync(file, 'utf8').match(/\S+/g) ?? [];

export function createCgroups(): Cgroup[] {
  const name = `${PREFIX}${Date.now()}-${randomUUID().slice(0, 8)}`;
  if (isVersion2()) enableHostControllers();
  return parents().map(({ mount, directory: parent }) => {
    removeAbandoned(parent);
    const directory = makeChild(parent, name);
    created.push(directory);
    return { mount, directory };
  });
}

/** Moves a node's first process down into its leaf, and returns the files that others join it through. */
export function settle(cgroups: Cgroup[], pid: number): string[] {
  return cgroups.map(({ directory }) => {
    const members = join(makeChild(directory, LEAF), 'cgroup.procs');
    fs.writeFileSync(members, String(pid));
    if (isVersion2()) {
      for (const name of words(join(directory, 'cgroup.controllers'))) setController(directory, `+${name}`);
    }
    return members;
  });
}

/** Kills everything on the nodes and removes their cgroups, which no namespace takes with it. */
export async function removeCgroups(): Promise<void> {
  const deadline = performance.now() + 30_000;
  for (const directory of created) {
    while (!attempt(() => removeTree(directory))) {
      if (performance.now() > deadline) throw new Error(`could not remove the cgroup ${directory}`);
      attempt(() => killMembers(directory));
      await setTimeout(20);
    }
  }
  // Refused if something else has come to use the controller, and then it should stay.
  for (const name of enabledOnHost) attempt(() => setController(MOUNT, `-${name}`));
}

function parents(): Cgroup[] {
  if (isVersion2()) return [{ mount: MOUNT, directory: MOUNT }];
  // Under our own cgroups, so that the caller's limits still hold.
  return words('/proc/self/cgroup').flatMap((line) => {
    const [, controllers = '', path = ''] = /^\d+:(?:name=)?([^:]*):(.*)$/.exec(line) ?? [];
    const mount = join(MOUNT, controllers || 'unified');
    // In a container, the mount may already start at our cgroup.
    const directory = [join(mount, path), mount].find((candidate) => fs.existsSync(candidate));
    return directory === undefined ? [] : [{ mount, directory }];
  });
}

function enableHostControllers(): void {
  const enabled = words(join(MOUNT, 'cgroup.subtree_control'));
  for (const name of NEEDED_CONTROLLERS.filter((needed) => !enabled.includes(needed))) {
    if (!attempt(() => setController(MOUNT, `+${name}`))) {
      throw new Error(`nodes need the ${name} controller, and ${MOUNT} does not delegate it. Try --no-nodes`);
    }
    enabledOnHost.push(name);
  }
}

function setController(directory: string, change: string): void {
  fs.writeFileSync(join(directory, 'cgroup.subtree_control'), change);
}

function makeChild(parent: string, name: string): string {
  const directory = join(parent, name);
  fs.mkdirSync(directory);
  if (!isVersion2() && fs.existsSync(join(parent, 'cpuset.cpus'))) {
    // A version 1 cpuset starts with no CPUs, and takes no process until it has some.
    for (const file of ['cpuset.cpus', 'cpuset.mems']) {
      fs.writeFileSync(join(directory, file), fs.readFileSync(join(parent, file)));
    }
  }
  return directory;
}

/**
 * Clears up after labs that were killed outright. A live node's leaf is never empty, so it cannot be removed.
 * A node without a leaf is still starting or was killed as it did, and only the time in its name tells which.
 */
export function removeAbandoned(parent: string): void {
  for (const directory of children(parent).filter((child) => basename(child).startsWith(PREFIX))) {
    const leaf = join(directory, LEAF);
    const age = Date.now() - parseInt(basename(directory).slice(PREFIX.length));
    const abandoned = fs.existsSync(leaf) ? attempt(() => fs.rmdirSync(leaf)) : age > STARTING_MS;
    if (abandoned) attempt(() => removeTree(directory));
  }
}

function children(directory: string): string[] {
  const entries = fs.readdirSync(directory, { withFileTypes: true });
  return entries.filter((entry) => entry.isDirectory()).map((entry) => join(directory, entry.name));
}

function removeTree(directory: string): void {
  children(directory).forEach(removeTree);
  fs.rmdirSync(directory);
}

function killMembers(directory: string): void {
  // A process outside our PID namespace is listed as 0, which to kill(2) means our own process group.
  const pids = words(join(directory, 'cgroup.procs')).map(Number);
  for (const pid of pids.filter(Boolean)) attempt(() => process.kill(pid, 'SIGKILL'));
  children(directory).forEach(killMembers);
}

function attempt(action: () => unknown): boolean {
  try {
    action();
    return true;
  } catch {
    return false;
  }
}
