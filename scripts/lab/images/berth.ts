import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { BIN, CACHE, LAB, nodePath, PROJECT } from '../layout.ts';
import { onNode } from '../node/namespaces.ts';
import { progress } from '../processes.ts';
import { NODE_IMAGE, nodeArchive } from './local.ts';

const IMAGES = join(CACHE, 'images');

/** Berth's image as an archive that nodes can read, built from the Dockerfile if an input has changed. */
export async function berthArchive(builder: string): Promise<string> {
  const hash = hashInputs();
  const cached = join(IMAGES, `berth-${hash}.tar`);
  if (fs.existsSync(cached)) return cached;

  progress("building Berth's image");
  const archive = await build(builder);
  // A file that was edited during the build may or may not be in the image.
  if (hashInputs() === hash) {
    for (const old of fs.readdirSync(IMAGES)) fs.rmSync(join(IMAGES, old), { force: true });
    const partial = `${cached}.partial`;
    fs.copyFileSync(archive, partial);
    fs.renameSync(partial, cached);
  }
  return archive;
}

/** Runs on a node, where Buildah can leave nothing on the host. */
async function build(node: string): Promise<string> {
  const { version } = JSON.parse(fs.readFileSync(join(PROJECT, 'package.json'), 'utf8')) as {
    version: string;
  };
  const image = `localhost/berth:${version}`;
  const archive = join(LAB, 'berth.tar');
  const policy = '/tmp/policy.json';
  fs.writeFileSync(nodePath(node, policy), JSON.stringify({ default: [{ type: 'insecureAcceptAnything' }] }));
  // Buildah will not start without finding its network helper, though a build on the node's network never runs it.
  fs.symlinkSync('/bin/false', nodePath(node, '/tmp/netavark'));
  const command = ['env', 'CONTAINERS_HELPER_BINARY_DIR=/tmp', 'buildah', '--storage-driver=overlay'];
  const buildah = (verb: string, ...args: string[]): Promise<string> =>
    onNode(node, ...command, verb, `--signature-policy=${policy}`, ...args);

  const base = await nodeArchive();
  await buildah('pull', `docker-archive:${base}`);
  fs.rmSync(base);
  await buildah(
    'build',
    '--isolation=chroot',
    '--network=host',
    '--pull=never',
    // The defaults are higher than a sandbox may allow.
    '--ulimit=nofile=4096:4096',
    '--ulimit=nproc=4096:4096',
    `--build-arg=BASE=${NODE_IMAGE}`,
    // Replaces the one stage that needs the network.
    `--build-context=packages=${join(PROJECT, 'node_modules')}`,
    `--tag=${image}`,
    PROJECT,
  );
  await buildah('push', image, `docker-archive:${archive}:${image}`);
  return archive;
}

function hashInputs(): string {
  // .dockerignore excludes everything, then lists what the build may read.
  const context = fs.readFileSync(join(PROJECT, '.dockerignore'), 'utf8').match(/(?<=^!).+/gm) ?? [];
  const files = ['Dockerfile', 'scripts/lab/images', ...context].flatMap(filesUnder);
  const hash = createHash('sha256').update(fs.realpathSync(join(BIN, 'node')));
  for (const file of files) hash.update(`\0${file}\0`).update(fs.readFileSync(join(PROJECT, file)));
  return hash.digest('hex').slice(0, 16);
}

function filesUnder(path: string): string[] {
  const stats = fs.statSync(join(PROJECT, path), { throwIfNoEntry: false });
  if (!stats?.isDirectory()) return stats ? [path] : [];
  const names = fs.readdirSync(join(PROJECT, path)).sort();
  return names.flatMap((name) => filesUnder(join(path, name)));
}
