import { readlinkSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { Host } from '../../hardware/host.ts';
import { PLUGIN_DIRECTORY } from '../kubelet/kubelet.ts';

/** The files as one process sees them. That spares the agent a mount of the kubelet's root, with every pod's secrets. */
class ProcessView extends Host {
  override readonly root: string;

  constructor(link: string) {
    super(link);
    // Only the kernel can follow this link. Its text is just `/`.
    this.root = link;
  }
}

/** The running kubelet, as the host's /proc shows it. */
export class KubeletProcess {
  readonly files: Host;
  readonly #host: Host;
  readonly #directory: string;
  readonly #startedAt: string;
  readonly #words: readonly string[];

  private constructor(host: Host, directory: string, startedAt: string, commandLine: string) {
    this.files = new ProcessView(host.locate(`${directory}/root`));
    this.#host = host;
    this.#directory = directory;
    this.#startedAt = startedAt;
    this.#words = commandLine.split('\0');
  }

  static async find(host: Host): Promise<KubeletProcess> {
    let failure = '';
    for (const pid of host.list('/proc', /^\d+$/).sort((a, b) => Number(a) - Number(b))) {
      const directory = `/proc/${pid}`;
      if ((await host.poll(`${directory}/comm`)) !== 'kubelet') continue;
      try {
        const [startedAt, commandLine] = [
          await startTime(host, directory),
          await host.text(`${directory}/cmdline`),
        ];
        if (!startedAt || !commandLine) continue;
        const kubelet = new KubeletProcess(host, directory, startedAt, commandLine);
        // Any pod can run a program of that name, and one that holds a test cluster does.
        if (pluginDirectoryOf(kubelet.files) === pluginDirectoryOf(host)) return kubelet;
      } catch (error) {
        const { code } = error as NodeJS.ErrnoException;
        if (code !== 'ENOENT') failure = ` (${directory}: ${code ?? (error as Error).message})`;
      }
    }
    throw new Error(`found no process named kubelet that uses ${PLUGIN_DIRECTORY}${failure}`);
  }

  async isRunning(): Promise<boolean> {
    return (await startTime(this.#host, this.#directory)) === this.#startedAt;
  }

  /** As the kubelet reads flags: with `=` or a space, `_` for `-`, and the last one counts. Empty is unset. */
  flag(name: string): string | undefined {
    const values = this.#words.flatMap((word, index) => {
      const [, written, value] = /^--([^=]+)(?:=(.*))?$/s.exec(word) ?? [];
      return written?.replaceAll('_', '-') === name ? [value ?? this.#words[index + 1]] : [];
    });
    return values.at(-1) || undefined;
  }

  /** The absolute path that a flag names. */
  path(name: string): string | undefined {
    const path = this.flag(name);
    if (path === undefined || path.startsWith('/')) return path;
    return resolve(readlinkSync(this.#host.locate(`${this.#directory}/cwd`)), path);
  }
}

/** Tells a process from a later one with the same ID. */
async function startTime(host: Host, directory: string): Promise<string | undefined> {
  const stat = await host.optionalText(`${directory}/stat`);
  // The 22nd field. The second is the name, in brackets.
  return stat?.slice(stat.lastIndexOf(')')).split(' ')[20];
}

function pluginDirectoryOf(files: Host): string {
  const { dev, ino } = statSync(files.locate(PLUGIN_DIRECTORY), { bigint: true });
  return `${dev}:${ino}`;
}
