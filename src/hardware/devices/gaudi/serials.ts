import { execFile } from 'node:child_process';
import { dirname, extname } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Host } from '../../host.ts';

// The child lies beside this code, both as source and in the bundle.
const CHILD = fileURLToPath(new URL(`./hlml-child${extname(import.meta.url)}`, import.meta.url));
// Where Intel's packages put it, and a place for a copy on a host whose /usr cannot be written.
const LIBRARIES = ['/usr/lib/habanalabs/libhlml.so', '/etc/berth/libhlml.so'];
const DEADLINE_MS = 30_000;
const SERIAL = /^[\w.-]{1,63}$/;

export type Serial = { serial: string } | { failure: string };

/**
 * The cards' serial numbers, which Intel's plugin uses as IDs and only its library, HLML, can read. That may hang
 * or crash, so a child process loads it. A card is not asked again while its driver lists it.
 */
export class Serials {
  readonly #host: Host;
  readonly #closed = new AbortController();
  #known = new Map<string, Serial>();

  constructor(host: Host) {
    this.#host = host;
  }

  async of(addresses: readonly string[]): Promise<ReadonlyMap<string, Serial>> {
    const kept = [...this.#known].filter(
      ([address, answer]) => addresses.includes(address) && 'serial' in answer,
    );
    this.#known = new Map(kept);
    let unknown = addresses.filter((address) => !this.#known.has(address));
    while (unknown.length > 0) {
      const { output, failure } = await this.#ask(unknown);
      // A card that ends the child must not take those after it along. If HLML did not start, no card is to blame.
      const fatal = unknown.findIndex((address) => !findAnswer(output, address));
      const rest = fatal >= 0 && /^started$/m.test(output) ? unknown.splice(fatal + 1) : [];
      for (const address of unknown) this.#known.set(address, findAnswer(output, address) ?? { failure });
      unknown = rest;
    }
    return this.#known;
  }

  close(): void {
    this.#closed.abort();
  }

  async #ask(addresses: readonly string[]): Promise<{ output: string; failure: string }> {
    const found = LIBRARIES.find((path) => this.#host.exists(path));
    if (!found) return { output: '', failure: `there is no ${LIBRARIES.join(' or ')}` };

    const library = this.#host.locate(found);
    const options = {
      env: { ...process.env, LD_LIBRARY_PATH: dirname(library) },
      timeout: DEADLINE_MS,
      killSignal: 'SIGKILL',
      signal: this.#closed.signal,
    } as const;
    const args = [...process.execArgv, CHILD, library, ...addresses];
    return new Promise((resolve) => {
      execFile(process.execPath, args, options, (error, output, complaints) => {
        const ending = error?.killed
          ? `it did not answer within ${DEADLINE_MS / 1000} s`
          : error?.signal && `it was ended by ${error.signal}`;
        resolve({ output, failure: ending || complaints.trim().split('\n').at(-1) || 'it gave no answer' });
      });
    });
  }
}

function findAnswer(output: string, address: string): Serial | undefined {
  for (const [, kind, about, quoted = ''] of output.matchAll(/^(serial|failure) (\S+) (".*")$/gm)) {
    if (about !== address) continue;
    const text = JSON.parse(quoted) as string;
    if (kind === 'failure') return { failure: text };
    return SERIAL.test(text) ? { serial: text } : { failure: `it answered ${quoted}` };
  }
  return undefined;
}
