// Images made from this machine's files, since the lab reaches no registry.
import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { BIN, LAB } from '../layout.ts';
import { run } from '../processes.ts';
import { GO_ARCH } from '../programs.ts';

/** The pod sandbox, and a workload for tests. */
export const BUSYBOX_IMAGE = 'localhost/busybox:1';
/** Stands in for the Dockerfile's public base image. */
export const NODE_IMAGE = 'localhost/node:24';

export async function busyboxArchive(): Promise<string> {
  return pack(BUSYBOX_IMAGE, await busyboxRoot(), ['sleep', '2147483647']);
}

export async function nodeArchive(): Promise<string> {
  const root = await busyboxRoot();
  const node = fs.realpathSync(join(BIN, 'node'));
  const npm = fs.realpathSync(join(BIN, 'npm'));
  await addProgram(root, node);
  // systeminformation runs lscpu, which the public image has too.
  await addProgram(root, '/usr/bin/lscpu');
  const npmPackage = dirname(dirname(npm));
  fs.cpSync(npmPackage, join(root, npmPackage), { recursive: true, verbatimSymlinks: true });
  link(root, '/usr/local/bin/node', node);
  link(root, '/usr/local/bin/npm', npm);
  link(root, '/usr/bin/env', '/bin/busybox');
  return pack(NODE_IMAGE, root, ['node']);
}

async function busyboxRoot(): Promise<string> {
  const root = fs.mkdtempSync(join(LAB, 'image-'));
  fs.chmodSync(root, 0o755);
  fs.mkdirSync(join(root, 'tmp'));
  fs.chmodSync(join(root, 'tmp'), 0o1777);
  await addProgram(root, join(BIN, 'busybox'), '/bin/busybox');
  for (const applet of (await run(['busybox', '--list'])).trim().split('\n'))
    link(root, `/bin/${applet}`, 'busybox');
  return root;
}

/** Copies a program, and its libraries to the paths where it looks for them. */
async function addProgram(root: string, program: string, destination = program): Promise<void> {
  // ldd fails on a static program, which needs none.
  const listing = await run(['ldd', program]).catch(() => '');
  const libraries = listing.match(/(?<=^\t|=> )\/.*(?= \(0x)/gm) ?? [];
  copy(program, join(root, destination));
  for (const library of libraries) copy(library, join(root, library));
}

/** Not cpSync, which on Node.js 24 takes a link to a file for a folder. */
function copy(source: string, destination: string): void {
  fs.mkdirSync(dirname(destination), { recursive: true });
  fs.copyFileSync(source, destination);
}

function link(root: string, path: string, target: string): void {
  fs.mkdirSync(dirname(join(root, path)), { recursive: true });
  if (!fs.existsSync(join(root, path))) fs.symlinkSync(target, join(root, path));
}

/** Turns a folder into an image of one layer, in the format of `docker save`. */
async function pack(image: string, root: string, command: string[]): Promise<string> {
  const parts = fs.mkdtempSync(join(LAB, 'image-'));
  const layer = join(parts, 'layer.tar');
  await run(['tar', '-cf', layer, '-C', root, '.']);
  const config = {
    os: 'linux',
    architecture: GO_ARCH,
    config: { Env: ['PATH=/usr/local/bin:/usr/bin:/bin'], Cmd: command },
    rootfs: {
      type: 'layers',
      diff_ids: [`sha256:${createHash('sha256').update(fs.readFileSync(layer)).digest('hex')}`],
    },
  };
  const manifest = [{ Config: 'config.json', RepoTags: [image], Layers: ['layer.tar'] }];
  fs.writeFileSync(join(parts, 'config.json'), JSON.stringify(config));
  fs.writeFileSync(join(parts, 'manifest.json'), JSON.stringify(manifest));

  const archive = `${root}.tar`;
  await run(['tar', '-cf', archive, '-C', parts, ...fs.readdirSync(parts)]);
  for (const directory of [root, parts]) fs.rmSync(directory, { recursive: true });
  return archive;
}
