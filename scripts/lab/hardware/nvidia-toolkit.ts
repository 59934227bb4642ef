import { basename, dirname } from 'node:path';
import { stringify } from 'yaml';
import { NVML_DIRECTORY } from './nvidia.ts';
import type { Tree } from './tree.ts';

export const OPERATOR_TOOLKIT = '/run/nvidia/toolkit';
export const TOOLKIT_SPEC = '/etc/cdi/nvidia.yaml';

export interface SpecDevice {
  /** Older toolkits name a device by its index alone. */
  uuid?: string;
  index: string;
  nodes: readonly string[];
}

/** Leaves the mark that the GPU operator's toolkit does. The lab has no NVIDIA runtime behind it. */
export function installOperatorToolkit(tree: Tree): void {
  tree.write(OPERATOR_TOOLKIT, { 'toolkit.pid': 1 });
}

/** Writes a spec of the shape that `nvidia-ctk cdi generate` gives, less its hooks, and the library that it mounts. */
export function writeToolkitSpec(
  tree: Tree,
  devices: readonly SpecDevice[],
  { path = TOOLKIT_SPEC, version = '570.124.06' } = {},
): void {
  const library = `libcuda.so.${version}`;
  tree.write(NVML_DIRECTORY, { [library]: 'simulated' });
  const edits = (nodes: readonly string[]): object => ({
    deviceNodes: nodes.map((node) => ({ path: node })),
  });
  const spec = {
    cdiVersion: '0.5.0',
    kind: 'nvidia.com/gpu',
    devices: [
      ...devices.flatMap(({ uuid, index, nodes }) =>
        (uuid ? [index, uuid] : [index]).map((name) => ({ name, containerEdits: edits(nodes) })),
      ),
      { name: 'all', containerEdits: edits([...new Set(devices.flatMap(({ nodes }) => nodes))]) },
    ],
    containerEdits: {
      ...edits(['/dev/nvidiactl', '/dev/nvidia-uvm', '/dev/nvidia-uvm-tools']),
      env: ['NVIDIA_VISIBLE_DEVICES=void'],
      mounts: [
        {
          hostPath: `${NVML_DIRECTORY}/${library}`,
          containerPath: `/usr/lib64/${library}`,
          options: ['ro', 'nosuid', 'nodev', 'bind'],
        },
      ],
    },
  };
  const text = path.endsWith('.json')
    ? JSON.stringify(spec)
    : `---\n${stringify(spec, { version: '1.1', indent: 4 })}`;
  tree.write(dirname(path), { [basename(path)]: text });
}
