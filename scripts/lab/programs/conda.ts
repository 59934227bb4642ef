import { join } from 'node:path';
import { CACHE } from '../layout.ts';
import { run } from '../processes.ts';
import { findFile } from './search-path.ts';

export async function installFromConda(specs: string[], prefix: string): Promise<void> {
  const client = ['micromamba', 'mamba', 'conda'].map((name) => findFile(name)).find(Boolean);
  if (client === undefined) throw new Error('micromamba, mamba and conda are all missing from PATH');
  const env = {
    ...process.env,
    // Otherwise each of them keeps a cache and a list of environments in the home folder.
    CONDA_PKGS_DIRS: join(CACHE, 'conda/pkgs'),
    XDG_CACHE_HOME: join(CACHE, 'conda/cache'),
    CONDA_REGISTER_ENVS: 'false',
    MAMBA_REGISTER_ENVS: 'false',
  };
  const channel = ['--override-channels', '--channel', 'conda-forge'];
  await run([client, 'create', '--yes', '--quiet', '--prefix', prefix, ...channel, ...specs], { env });
}
