import type { ListStrategy, NvidiaConfig } from '../../../api/nvidia/config.ts';
import { isCdi } from './grant.ts';
import type { Runtime } from './runtime.ts';

/**
 * Left to itself, Berth adds CDI only where nothing else would bring the driver's libraries. The kubelet gives a
 * restarted container the same CDI name, so elsewhere a spec that later goes stale or missing would stop pods that work.
 */
export function strategiesOf(
  { deviceListStrategy }: NvidiaConfig,
  runtime: Runtime,
): readonly ListStrategy[] {
  return deviceListStrategy ?? (runtime.mayBeNvidias ? ['envvar'] : ['envvar', 'cdi-cri']);
}

/** `lack` is why the toolkit's spec is of no use for some device, and what to do about it. */
export function injectionProblem(
  config: NvidiaConfig,
  runtime: Runtime,
  lack: string | undefined,
): string | undefined {
  const viaCdi = strategiesOf(config, runtime).some(isCdi);
  if (runtime.mayBeNvidias)
    return viaCdi && lack ? `some GPUs are given to NVIDIA's runtime instead of CDI: ${lack}` : undefined;

  const cause = !viaCdi
    ? 'deviceListStrategy leaves CDI out'
    : runtime.ignoresCdi
      ? "containerd's enable_cdi is false"
      : lack;
  return (
    cause &&
    `nothing would add the driver's libraries to containers, so CUDA would fail: NVIDIA's container runtime is not set up for it, and ${cause}`
  );
}
