import { readdirSync } from 'node:fs';
import type { Host } from '../../hardware/host.ts';
import { messageOf } from '../../kube/errors.ts';
import { type Field, readDocument } from '../../rules/worker/document.ts';
import type { KubeletProcess } from './kubelet-process.ts';

// The kubelet's default comes first.
const POLICIES = ['none', 'best-effort', 'restricted', 'single-numa-node'] as const;
const SCOPES = ['container', 'pod'] as const;

export interface TopologyManager {
  policy: (typeof POLICIES)[number];
  scope: (typeof SCOPES)[number];
}

/** Flags override the drop-in files, which override the main one. Rejects if any of them cannot be read. */
export async function readTopologyManager(kubelet: KubeletProcess): Promise<TopologyManager> {
  const [main, dropIns] = [kubelet.path('config'), kubelet.path('config-dir')];
  const settings = new Map<string, Field>();
  for (const path of [...(main ? [main] : []), ...(dropIns ? dropInFiles(kubelet.files, dropIns) : [])]) {
    for (const [key, field] of await readSettings(kubelet.files, path)) settings.set(key, field);
  }

  function choose<T extends string>(flag: string, key: string, known: readonly T[]): T {
    const value = kubelet.flag(flag) ?? (settings.get(key)?.text() || known[0]);
    const choice = known.find((each) => each === value);
    if (!choice)
      throw new Error(`the kubelet's ${key} is "${value}", which is not one of ${known.join(', ')}`);
    return choice;
  }
  return {
    policy: choose('topology-manager-policy', 'topologyManagerPolicy', POLICIES),
    scope: choose('topology-manager-scope', 'topologyManagerScope', SCOPES),
  };
}

/** In the kubelet's order: by name, and depth first. */
function dropInFiles(files: Host, directory: string): string[] {
  if (!files.exists(directory)) throw new Error(`the kubelet's ${directory} is missing`);
  return readdirSync(files.locate(directory), { withFileTypes: true })
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .flatMap((entry) => {
      const path = `${directory}/${entry.name}`;
      return entry.isDirectory() ? dropInFiles(files, path) : path.endsWith('.conf') ? [path] : [];
    });
}

async function readSettings(files: Host, path: string): Promise<[string, Field][]> {
  const content = await files.bytes(path);
  if (!content) throw new Error(`the kubelet's ${path} is missing`);
  try {
    return readDocument(content.toString()).root.entries();
  } catch (error) {
    throw new Error(`the kubelet's ${path} is malformed: ${messageOf(error)}`, { cause: error });
  }
}
