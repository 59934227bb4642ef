import type { NvidiaConfig } from '../../../api/nvidia/config.ts';
import type { Host } from '../../host.ts';
import { filesIn, isMissing } from './files.ts';

const STORAGE_FILES = ['/run/udev', '/etc/cufile.json'];

export interface GpuDirectFiles {
  nodes: string[];
  readOnlyMounts: string[];
}

/** What NVIDIA's runtime adds for GDS, MOFED and GDRCopy. It does nothing for a GPU that comes through CDI. */
export function findGpuDirectFiles(host: Host, config: NvidiaConfig): GpuDirectFiles {
  const nodesIn = (folder: string, names: RegExp): string[] =>
    ['', config.devRoot ?? ''].flatMap((root) =>
      (filesIn(host, root + folder, names) ?? []).map((path) => path.slice(root.length)),
    );
  const storage = config.gdsEnabled ? nodesIn('/dev', /^nvidia-fs\d+$/) : [];
  const network = config.mofedEnabled ? nodesIn('/dev/infiniband', /^(uverbs\d+|rdma_cm)$/) : [];
  const copy = config.gdrcopyEnabled ? nodesIn('/dev', /^gdrdrv$/) : [];
  return {
    nodes: [...new Set([...storage, ...network, ...copy])],
    readOnlyMounts: storage.length > 0 ? STORAGE_FILES.filter((path) => !isMissing(host, path)) : [],
  };
}
