import type { ListStrategy, NvidiaConfig } from '../../../api/nvidia/config.ts';
import type { Grant } from '../device.ts';
import type { CdiDevice } from './cdi-spec.ts';
import type { GpuDirectFiles } from './gpudirect.ts';
import type { Unit } from './mig.ts';

const MOUNTED_LIST = '/var/run/nvidia-container-devices';
const ANNOTATION_NAME = 'nvidia-device-plugin_';
const UUID_LENGTH = 40;

export interface GrantFacts {
  unit: Unit;
  config: NvidiaConfig;
  /** Those of its device nodes that exist. */
  nodes: readonly string[];
  gpuDirect: GpuDirectFiles;
  /** The host's node behind each one that comes from the driver's container. */
  nodeTargets: Grant['nodeTargets'];
  /** Its entry in the toolkit's spec, if it has one that would work. */
  cdi: CdiDevice | undefined;
}

export function isCdi(strategy: ListStrategy): boolean {
  return strategy.startsWith('cdi-');
}

/**
 * Tells the container runtime of a device in each of the given ways. A CDI name that does not resolve would keep the
 * container from starting, so one is given only with an entry.
 *
 * The variable is set under every strategy. CUDA's images ask for all GPUs in it, and would get them from NVIDIA's
 * runtime wherever the CDI name is ignored. A spec that is applied voids it.
 */
export function grantOf(facts: GrantFacts, strategies: readonly ListStrategy[]): Grant {
  const { unit, config, nodeTargets, cdi } = facts;
  const uses = (strategy: ListStrategy): boolean => strategies.includes(strategy);
  const id = (config.deviceIDStrategy === 'index' && indexOf(unit)) || unit.uuid;
  const viaCdi = strategies.some(isCdi);
  // Another GPU's entry voids the list, and then nothing else would bring this one's nodes.
  const passesNodes = config.passDeviceSpecs !== false || (viaCdi && !cdi);
  const { nodes = [], readOnlyMounts = [] } = viaCdi && cdi ? facts.gpuDirect : {};
  // A key for each device, since the kubelet keeps one value for a key that two resources set.
  const key = `${config.cdiAnnotationPrefix ?? 'cdi.k8s.io/'}${ANNOTATION_NAME}${unit.uuid.slice(-UUID_LENGTH).replaceAll('/', '_')}`;
  return {
    nodes: [...(passesNodes ? facts.nodes : []), ...nodes],
    ...(nodeTargets && { nodeTargets }),
    ...(readOnlyMounts.length > 0 && { readOnlyMounts }),
    env: { NVIDIA_VISIBLE_DEVICES: uses('volume-mounts') ? MOUNTED_LIST : id, ...featureVariables(config) },
    ...(uses('volume-mounts') && {
      mounts: [{ hostPath: '/dev/null', containerPath: `${MOUNTED_LIST}/${id}`, readOnly: false }],
    }),
    ...(cdi && uses('cdi-annotations') && { annotations: { [key]: cdi.name } }),
    ...(cdi && uses('cdi-cri') && { cdi: [cdi.name] }),
  };
}

/** A claim is prepared anew after a reboot and needs CDI anyway, so it has no reason to pass the toolkit's spec over. */
export function claimGrantOf(facts: GrantFacts): Grant {
  const { cdi } = facts;
  const config = { ...facts.config, passDeviceSpecs: true };
  const lists = config.deviceListStrategy?.filter((strategy) => !isCdi(strategy)) ?? [];
  const grant = grantOf({ ...facts, config }, cdi ? ['cdi-cri'] : lists);
  // The claim's own spec is applied last, so a list in it would set NVIDIA's runtime to work again.
  return cdi?.disarmsRuntime ? { ...grant, env: featureVariables(config) } : grant;
}

function featureVariables({ gdsEnabled, mofedEnabled, gdrcopyEnabled }: NvidiaConfig): Grant['env'] {
  return {
    ...(gdsEnabled && { NVIDIA_GDS: 'enabled' }),
    ...(mofedEnabled && { NVIDIA_MOFED: 'enabled' }),
    ...(gdrcopyEnabled && { NVIDIA_GDRCOPY: 'enabled' }),
  };
}

function indexOf({ gpu: { index }, instance }: Unit): string | undefined {
  if (index === undefined) return undefined;
  return instance ? `${index}:${instance.index}` : String(index);
}
