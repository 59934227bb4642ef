import { mkdir, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { machine } from 'node:os';
import { join } from 'node:path';
import { parseEnv } from 'node:util';
import { run } from '../processes.ts';
import { findFile } from './search-path.ts';

export interface AptPackage {
  name: string;
  /** Its program, of the same name, needs libraries that the machine may lack. */
  withLibraries?: boolean;
}

/** Unpacks a package under a prefix. It needs no root, and the machine's own apt state is not changed. */
export async function unpackFromApt({ name, withLibraries }: AptPackage, prefix: string): Promise<void> {
  if (findFile('apt-get') === undefined) throw new Error('apt-get is missing from PATH');
  const cwd = join(prefix, 'apt');
  for (const folder of ['lists', 'archives']) await mkdir(join(cwd, folder, 'partial'), { recursive: true });
  await writeFile(join(cwd, 'apt.conf'), '#clear APT::Update;\n');
  const options = [
    '--config-file=apt.conf',
    // Libraries have to match the machine's, so they come from its own sources.
    ...(withLibraries ? [] : await singleSource(join(cwd, 'sources.list'))),
    `--option=Dir::State::Lists=${join(cwd, 'lists')}`,
    `--option=Dir::Cache=${cwd}`,
    '--option=Debug::NoLocking=true',
    '--option=Acquire::Languages=none',
  ];
  await run(['apt-get', ...options, 'update', '--error-on=any'], { cwd });
  const download = withLibraries
    ? ['install', '--download-only', '--reinstall', '--yes', '--no-install-recommends', name, 'patchelf']
    : ['download', name];
  await run(['apt-get', ...options, ...download], { cwd });
  for (const file of await readdir(cwd, { recursive: true })) {
    if (file.endsWith('.deb')) await run(['dpkg', '--extract', file, prefix], { cwd });
  }
  await rm(cwd, { recursive: true });
  if (withLibraries) await pointAtLibraries(name, prefix);
}

/** LD_LIBRARY_PATH would not do: Buildah runs itself again with an empty environment. */
async function pointAtLibraries(program: string, prefix: string): Promise<void> {
  const folders = ['usr/lib', 'lib'].map((folder) => join(prefix, folder, `${machine()}-linux-gnu`));
  const bin = join(prefix, 'usr/bin');
  await run([join(bin, 'patchelf'), '--force-rpath', '--set-rpath', folders.join(':'), join(bin, program)]);
}

/** Writes a sources.list that names the mirror this machine already uses, and returns the options to use it. */
async function singleSource(file: string): Promise<string[]> {
  const os = parseEnv(await readFile('/etc/os-release', 'utf8')) as NodeJS.Dict<string>;
  const release = os.VERSION_CODENAME;
  const filters = [`Release: ${release}`, 'Component: main'];
  const mirrors = await run([
    'apt-get',
    'indextargets',
    '--no-release-info',
    '--format=$(REPO_URI)',
    ...filters,
  ]);
  const [mirror] = mirrors.split('\n');
  if (!mirror) throw new Error(`apt has no source for ${release}`);
  // Debian 12's containerd predates CDI. Debian 13's has it, and runs on 12.
  const suite = release === 'bookworm' ? 'trixie' : release;
  const keyring = `/usr/share/keyrings/${os.ID}-archive-keyring.gpg`;
  await writeFile(file, `deb [signed-by=${keyring}] ${mirror} ${suite} main\n`);
  return [`--option=Dir::Etc::SourceList=${file}`, '--option=Dir::Etc::SourceParts=-'];
}
