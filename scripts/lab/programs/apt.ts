import { mkdir, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { parseEnv } from 'node:util';
import { run } from '../processes.ts';
import { findFile } from './search-path.ts';

/** Unpacks a package under a prefix. It needs no root, and the machine's own apt state is neither used nor changed. */
export async function unpackFromApt(name: string, prefix: string): Promise<void> {
  if (findFile('apt-get') === undefined) throw new Error('apt-get is missing from PATH');
  const cwd = join(prefix, 'apt');
  await mkdir(join(cwd, 'lists/partial'), { recursive: true });
  await writeFile(join(cwd, 'sources.list'), await source());
  await writeFile(join(cwd, 'apt.conf'), '#clear APT::Update;\n');
  const options = [
    '--config-file=apt.conf',
    `--option=Dir::Etc::SourceList=${join(cwd, 'sources.list')}`,
    '--option=Dir::Etc::SourceParts=-',
    `--option=Dir::State::Lists=${join(cwd, 'lists')}`,
    `--option=Dir::Cache=${cwd}`,
    '--option=Acquire::Languages=none',
  ];
  await run(['apt-get', ...options, 'update', '--error-on=any'], { cwd });
  await run(['apt-get', ...options, 'download', name], { cwd });
  for (const file of await readdir(cwd)) {
    if (file.endsWith('.deb')) await run(['dpkg', '--extract', file, prefix], { cwd });
  }
  await rm(cwd, { recursive: true });
}

/** A line for sources.list that names the mirror this machine already uses. */
async function source(): Promise<string> {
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
  return `deb [signed-by=/usr/share/keyrings/${os.ID}-archive-keyring.gpg] ${mirror} ${suite} main\n`;
}
