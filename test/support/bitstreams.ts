import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { scratchDirectory } from './scratch.ts';

/** An ELF file with these sections, as binutils writes it. */
export function elfFile(sections, bits = 32) {
  const cwd = scratchDirectory();
  writeFileSync(join(cwd, 'filler'), 'filler');
  const additions = Object.entries(sections).map(([name, bytes]) => {
    writeFileSync(join(cwd, name), bytes);
    return `--add-section=${name}=${name}`;
  });
  execFileSync('objcopy', ['-I', 'binary', '-O', `elf${bits}-little`, ...additions, 'filler', 'elf'], {
    cwd,
  });
  return readFileSync(join(cwd, 'elf'));
}

export function aocxFile(gbs, hash, bits) {
  const inner = elfFile({ '.acl.gbs.gz': gzipSync(gbs) }, bits);
  return elfFile({ '.acl.rand_hash': `${hash}\n`, '.acl.fpga.bin': inner }, bits);
}
