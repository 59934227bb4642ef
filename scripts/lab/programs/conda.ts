import { join } from 'node:path';
import { CACHE } from '../layout.ts';
import { run } from '../processes.ts';
import { findFile } from './search-path.ts';

export async function installFromConda(specs: string[], prefix: string): Promise<void> {
  const client = ['micromamba', 'mamba', 'conda'].map((name) => findFile(name)).find(Boolean);
  if (client === undefined) throw new Error('micromamba, mamba and conda are all missing from PATH');
  const env = {
    ...process.env,
    // Otherwise they keep these in the home folder.
    CONDA_PKGS_DIRS: join(CACHE, 'conda/pkgs'),
    XDG_CACHE_HOME: join(CACHE, 'conda/cache'),
    CONDA_REGISTER_ENVS: 'false',
  };
  const channel = ['--override-channels', '--channel', 'conda-forge'];
  await run([client, 'create', '--yes', '--quiet', '--prefix', prefix, ...channel, ...specs], { env });
}
