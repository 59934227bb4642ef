import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

import { scratchDirectory } from './scratch.ts';

/** A new self-signed certificate, which can therefore be its own authority, and its key. Both are PEM. */
export function selfSigned(commonName, altNames = `DNS:${commonName}`) {
  const cwd = scratchDirectory();
  const fixed = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -keyout key -out cert';
  const names = ['-subj', `/CN=${commonName}`, '-addext', `subjectAltName=${altNames}`];
  execFileSync('openssl', [...fixed.split(' '), ...names], { cwd, stdio: 'pipe' });
  return { cert: readFileSync(join(cwd, 'cert'), 'utf8'), key: readFileSync(join(cwd, 'key'), 'utf8') };
}
