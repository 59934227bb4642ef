import type { ListStrategy, NvidiaConfig } from '../../../api/nvidia/config.ts';
import type { Grant } from '../device.ts';
import type { CdiDevice } from './cdi-spec.ts';
import type { Unit } from './mig.ts';

const MOUNTED_LIST = '/var/run/nvidia-container-devices';
const ANNOTATION_NAME = 'nvidia-device-plugin_';
const UUID_LENGTH = 40;

export interface GrantFacts {
  unit: Unit;
  config: NvidiaConfig;
  /** Those of its device nodes that exist. */
  files: Pick<Grant, 'nodes' | 'nodeTargets'>;
  /** Its entry in the toolkit's spec, if it has one that would work. */
  cdi: CdiDevice | undefined;
}

export function isCdi(strategy: ListStrategy): boolean {
  return strategy.startsWith('cdi-');
}

/**
 * Tells the container runtime of a device in each of the given ways. One that the toolkit's spec lacks is named as
 * NVIDIA's runtime expects instead, since a CDI name that does not resolve would keep the container from starting.
 */
export function grantOf(
  { unit, config, files, cdi }: GrantFacts,
  strategies: readonly ListStrategy[],
): Grant {
  const uses = (strategy: ListStrategy): boolean => strategies.includes(strategy);
  const id = (config.deviceIDStrategy === 'index' && indexOf(unit)) || unit.uuid;
  // CUDA's images ask for all GPUs, and only the newer specs overrule that.
  const listed = uses('envvar') || !cdi?.disarmsRuntime;
  const key = `${config.cdiAnnotationPrefix ?? 'cdi.k8s.io/'}${ANNOTATION_NAME}${unit.uuid.slice(-UUID_LENGTH).replaceAll('/', '_')}`;
  return {
    ...(config.passDeviceSpecs === false ? { nodes: [] } : files),
    env: {
      ...(listed && { NVIDIA_VISIBLE_DEVICES: id }),
      ...(uses('volume-mounts') && { NVIDIA_VISIBLE_DEVICES: MOUNTED_LIST }),
      ...(config.gdsEnabled && { NVIDIA_GDS: 'enabled' }),
      ...(config.mofedEnabled && { NVIDIA_MOFED: 'enabled' }),
      ...(config.gdrcopyEnabled && { NVIDIA_GDRCOPY: 'enabled' }),
    },
    ...(uses('volume-mounts') && {
      mounts: [{ hostPath: '/dev/null', containerPath: `${MOUNTED_LIST}/${id}`, readOnly: false }],
    }),
    // A key for each device, since the kubelet keeps one value for a key that two resources set.
    ...(cdi && uses('cdi-annotations') && { annotations: { [key]: cdi.name } }),
    ...(cdi && uses('cdi-cri') && { cdi: [cdi.name] }),
  };
}

/** A claim is prepared anew after a reboot and needs CDI anyway, so it has no reason to pass the toolkit's spec over. */
export function claimGrantOf(facts: GrantFacts): Grant {
  const lists = facts.config.deviceListStrategy?.filter((strategy) => !isCdi(strategy)) ?? [];
  const config = { ...facts.config, passDeviceSpecs: true };
  return grantOf({ ...facts, config }, facts.cdi ? ['cdi-cri'] : lists);
}

function indexOf({ gpu: { index }, instance }: Unit): string | undefined {
  if (index === undefined) return undefined;
  return instance ? `${index}:${instance.index}` : String(index);
}
