import { dirname } from 'node:path';
import type { Host } from '../../host.ts';
import { filesIn, stampOf } from './files.ts';

/** The GPU operator's toolkit, which configures whatever runtime it finds. */
const OPERATOR_FILES = ['/usr/local/nvidia/toolkit', '/run/nvidia/toolkit/toolkit.pid'];
const OPERATOR_CONFIG = '/usr/local/nvidia/toolkit/.config/nvidia-container-runtime/config.toml';
const HOOK_FOLDERS = ['/usr/share/containers/oci/hooks.d', '/etc/containers/oci/hooks.d'];
const CONTAINERD_CONFIG = '/etc/containerd/config.toml';
const CONFIG_FOLDERS = ['/etc/containerd', '/etc/containerd/conf.d', '/etc/crio', '/etc/crio/crio.conf.d'];
const PROGRAMS = ['/usr/bin', '/usr/local/bin', '/usr/sbin'].flatMap((folder) => [
  `${folder}/nvidia-container-runtime`,
  `${folder}/nvidia-container-runtime-hook`,
]);
/** k3s, RKE2, k0s, MicroK8s and Talos run a containerd of their own, configured out of the agent's sight. */
const OWN_CONTAINERD = [
  '/etc/rancher',
  '/etc/k0s',
  '/etc/systemd/system/snap.microk8s.daemon-containerd.service',
  '/etc/cri',
];
const NAMES_NVIDIA = /^[^#\n]*nvidia-(container|ctk|oci)/m;
const DISABLES_CRI = /^\s*disabled_plugins\s*=[^\]]*cri["']/m;

export interface Runtime {
  /** NVIDIA's runtime or hook acts on a list of GPUs, or may. */
  mayBeNvidias: boolean;
  /** containerd's configuration switches CDI off. */
  ignoresCdi: boolean;
}

export function runtimeSignature(host: Host): string {
  return [...OPERATOR_FILES, OPERATOR_CONFIG, ...HOOK_FOLDERS, CONTAINERD_CONFIG, ...CONFIG_FOLDERS]
    .map((path) => stampOf(host, path))
    .join();
}

/**
 * Looks for signs of what starts the node's containers. Having NVIDIA's programs is no sign where the runtime's own
 * configuration can be read and does not name them, since they come in one package with the writer of CDI specs.
 */
export async function examineRuntime(host: Host): Promise<Runtime> {
  const exists = (path: string): boolean => host.exists(path);
  const configs = await readAll(host, CONFIG_FOLDERS, /\.(toml|conf)$|^\d+-[^.]*$/);
  const hooks = await readAll(host, HOOK_FOLDERS, /\.json$/);
  const texts = configs.filter((text) => text !== undefined);
  const conclusive =
    texts.length > 0 &&
    texts.length === configs.length &&
    !texts.some((text) => DISABLES_CRI.test(text) || importsFromElsewhere(text)) &&
    !OWN_CONTAINERD.some(exists);
  const named =
    OPERATOR_FILES.some(exists) ||
    [...texts, ...hooks].some((text) => text === undefined || NAMES_NVIDIA.test(text)) ||
    // An install can leave /usr unmounted.
    (!conclusive && (PROGRAMS.some(exists) || !exists('/usr')));
  return {
    mayBeNvidias: named && !servesOperatorAlone((await host.optionalText(OPERATOR_CONFIG)) ?? ''),
    ignoresCdi:
      conclusive &&
      texts.some((text) => /^\s*enable_cdi\s*=\s*false/m.test(text)) &&
      !texts.some((text) => /^\s*enable_cdi\s*=\s*true/m.test(text)),
  };
}

/** With the operator's `cdi.enabled`, its runtime looks GPUs up in a spec whose only device is `all`. */
function servesOperatorAlone(config: string): boolean {
  return /^\s*mode\s*=\s*"cdi"/m.test(config) && /^\s*default-kind\s*=\s*"management\./m.test(config);
}

function importsFromElsewhere(config: string): boolean {
  const list = /^\s*imports\s*=([^\]]*)/m.exec(config)?.[1] ?? '';
  return [...list.matchAll(/["'](.*?)["']/g)].some(
    ([, path = '']) => !CONFIG_FOLDERS.includes(dirname(path)),
  );
}

/** Undefined for a file or folder that cannot be read. */
async function readAll(
  host: Host,
  folders: readonly string[],
  names: RegExp,
): Promise<(string | undefined)[]> {
  const texts = [];
  for (const path of folders.flatMap((folder) => filesIn(host, folder, names) ?? [undefined]))
    texts.push(path && (await host.optionalText(path)));
  return texts;
}
