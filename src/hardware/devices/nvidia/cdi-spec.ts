import { statSync } from 'node:fs';
import { parse } from 'yaml';
import type { Host } from '../../host.ts';
import { filesIn, stampOf } from './files.ts';

const KIND = 'nvidia.com/gpu';
const DECLARES_KIND = /\bkind["']?\s*:\s*["']?nvidia\.com\\?\/gpu(?![\w.-])/;
/** A runtime lets the first of these win. */
const FOLDERS = ['/var/run/cdi', '/etc/cdi'];
const SPEC_FILE = /\.(json|yaml)$/;
const MAX_BYTES = 512 * 1024;
const OWN_NODE = /^\/dev\/nvidia(\d+|-caps\/nvidia-cap\d+)$/;
const CUDA_LIBRARY = /\/libcuda\.so\.(\d+\.[\d.]+)$/;
/** The agent's pod has no other part of the host that a spec is likely to name. */
const IN_SIGHT = /^\/(dev|etc|lib|usr|run\/nvidia)(?=\/)/;

export interface CdiDevice {
  /** Qualified. */
  name: string;
  /** Its spec keeps NVIDIA's runtime from adding devices of its own choosing. */
  disarmsRuntime: boolean;
}

/** What has to be on the host for a set of edits to apply. */
interface Needs {
  paths: string[];
  nodes: { path: string; hostPath: string; major: number }[];
}

interface Spec {
  path: string;
  common: Needs;
  devices: (Needs & { name: string })[];
  disarmsRuntime: boolean;
}

type Reading = { spec?: Spec; fault?: string };

/** The CDI specs that NVIDIA's container toolkit has written. Each is parsed once, and only an outline is kept. */
export class ToolkitSpecs {
  readonly #host: Host;
  #read = new Map<string, Reading & { stamp: string }>();
  /** Why what a spec gives to all its devices no longer fits the host. */
  #staleness = new Map<Spec, string | undefined>();

  constructor(host: Host) {
    this.#host = host;
  }

  /** Goes by the files' names, since DRA drivers write to these folders for every claim. */
  get signature(): string {
    return this.#files()
      .filter((path) => /nvidia[^/]*$/i.test(path))
      .map((path) => stampOf(this.#host, path))
      .join();
  }

  async refresh(driverVersion: string | undefined): Promise<void> {
    const read = new Map<string, Reading & { stamp: string }>();
    for (const path of this.#files()) {
      const [stamp, known] = [stampOf(this.#host, path), this.#read.get(path)];
      read.set(path, known?.stamp === stamp ? known : { ...(await this.#readFile(path)), stamp });
    }
    this.#read = read;
    const specs = [...read.values()].flatMap(({ spec }) => spec ?? []);
    this.#staleness = new Map(specs.map((spec) => [spec, this.#whyStale(spec.common, driverVersion)]));
  }

  /**
   * The entry that gives exactly these device nodes, or why there is none. Its name alone proves nothing: minors
   * and indexes can change with a reboot, and a spec in /etc outlives that and the driver that it was made for.
   */
  find(uuid: string, ownNodes: readonly string[]): CdiDevice | { lack: string } {
    const specs = [...this.#staleness.keys()];
    const fault = [...this.#read.values()].find((reading) => reading.fault)?.fault;
    if (specs.length === 0)
      return { lack: fault ?? `there is no CDI spec of ${KIND} in ${FOLDERS.join(' or ')}` };

    const entries = specs.flatMap((spec) => spec.devices.map((device) => ({ ...device, spec })));
    const wanted = [...ownNodes].sort().join();
    const fitting = entries.filter(({ name, nodes }) => {
      const own = nodes.map(({ path }) => path).filter((path) => OWN_NODE.test(path));
      return (name === uuid || /^(gpu|mig)?[\d:]+$/.test(name)) && own.sort().join() === wanted;
    });
    let lack;
    for (const entry of fitting.toSorted((a, b) => Number(b.name === uuid) - Number(a.name === uuid))) {
      const { name, spec } = entry;
      const [winner, second] = entries.filter((other) => other.name === name);
      if (winner !== entry) continue;
      const clash = second && folderOf(second.spec) === folderOf(spec) && second.spec.path;
      const stale = this.#staleness.get(spec) ?? this.#whyStale(entry);
      if (!clash && !stale) return { name: `${KIND}=${name}`, disarmsRuntime: spec.disarmsRuntime };
      lack ??= clash
        ? `${spec.path} and ${clash} name the same devices`
        : `${spec.path} is out of date: ${stale}`;
    }
    return { lack: lack ?? fault ?? `${specs[0]?.path} is out of date: its devices are not the node's` };
  }

  #files(): string[] {
    return FOLDERS.flatMap((folder) => filesIn(this.#host, folder, SPEC_FILE) ?? []);
  }

  async #readFile(path: string): Promise<Reading> {
    try {
      if (statSync(this.#host.locate(path)).size > MAX_BYTES)
        throw new Error(`it is over ${MAX_BYTES} bytes`);
      const text = (await this.#host.text(path)) ?? '';
      if (!DECLARES_KIND.test(text)) return {};
      return {
        spec: outline(path, path.endsWith('.json') ? JSON.parse(text) : parse(text, { schema: 'failsafe' })),
      };
    } catch (error) {
      return { fault: `${path} cannot be read: ${(error as Error).message.split('\n')[0]}` };
    }
  }

  #whyStale({ paths, nodes }: Needs, driverVersion?: string): string | undefined {
    const version = paths.flatMap((path) => CUDA_LIBRARY.exec(path)?.[1] ?? [])[0];
    if (version && driverVersion && version !== driverVersion)
      return `it is for driver ${version}, and ${driverVersion} is loaded`;
    const missing = [...paths, ...nodes.map(({ hostPath }) => hostPath)].find((path) => {
      const top = IN_SIGHT.exec(path)?.[0];
      return top && !this.#host.exists(path) && this.#host.exists(top);
    });
    if (missing) return `${missing} does not exist`;
    const moved = nodes.find(({ hostPath, major }) => major && major !== (this.#majorOf(hostPath) ?? major));
    return moved && `${moved.hostPath} no longer has the major number ${moved.major}`;
  }

  #majorOf(path: string): number | undefined {
    const stats = this.#host.exists(path) ? statSync(this.#host.locate(path)) : undefined;
    return stats?.isCharacterDevice() ? (stats.rdev >> 8) & 0xfff : undefined;
  }
}

function folderOf({ path }: Spec): string | undefined {
  return FOLDERS.find((folder) => path.startsWith(folder));
}

function outline(path: string, document: unknown): Spec | undefined {
  if (textAt(document, 'kind') !== KIND) return undefined;
  const edits = at(document, 'containerEdits');
  return {
    path,
    common: needsOf(edits),
    devices: listAt(document, 'devices').map((device) => ({
      name: textAt(device, 'name'),
      ...needsOf(at(device, 'containerEdits')),
    })),
    disarmsRuntime: listAt(edits, 'env').includes('NVIDIA_VISIBLE_DEVICES=void'),
  };
}

function needsOf(edits: unknown): Needs {
  return {
    paths: [
      ...listAt(edits, 'mounts').map((mount) => textAt(mount, 'hostPath')),
      ...listAt(edits, 'hooks').map((hook) => textAt(hook, 'path')),
    ],
    nodes: listAt(edits, 'deviceNodes').map((node) => ({
      path: textAt(node, 'path'),
      hostPath: textAt(node, 'hostPath') || textAt(node, 'path'),
      major: Number(at(node, 'major') ?? 0),
    })),
  };
}

function at(map: unknown, key: string): unknown {
  return (map as Record<string, unknown> | null | undefined)?.[key];
}

function textAt(map: unknown, key: string): string {
  const value = at(map, key);
  return typeof value === 'string' ? value : '';
}

function listAt(map: unknown, key: string): unknown[] {
  const value = at(map, key);
  return Array.isArray(value) ? value : [];
}
