import type { Surroundings } from '../../../admission/demands.ts';
import { subjectOf } from '../../../kube/objects.ts';
import { LIMIT_RANGES, RUNTIME_CLASSES } from '../../../kube/resources.ts';
import type { QueueContext } from '../context.ts';
import { followDeviceQuota } from '../device-quota.ts';

/** `onChange` is given the namespace concerned, or none for all. */
export function watchSurroundings(
  context: QueueContext,
  onChange: (namespace?: string) => void,
): Surroundings {
  const { runner, config } = context;
  const limitRanges = runner.collect(LIMIT_RANGES, {
    indexes: { namespace: ({ metadata }) => [metadata?.namespace ?? ''] },
  });
  const runtimeClasses = runner.collect(RUNTIME_CLASSES);
  const devices = followDeviceQuota(context, onChange);
  limitRanges.onChange((change) => onChange(subjectOf(change).metadata?.namespace));
  runtimeClasses.onChange(() => onChange());
  return {
    config,
    limitRanges: (namespace) => limitRanges.byIndex('namespace', namespace),
    runtimeClass: (name) => runtimeClasses.get(name),
    withDevices: (namespace, spec, quota) => devices.chargeOf(namespace, spec, quota),
  };
}
