import { localQueueOf } from '../../../api/kueue/workload-state.ts';
import { subjectOf } from '../../../kube/objects.ts';
import { LIMIT_RANGES, RUNTIME_CLASSES } from '../../../kube/resources.ts';
import type { QueueContext } from '../context.ts';
import { type DeviceListeners, followDeviceQuota } from '../device-quota.ts';
import type { LedgerSurroundings } from './ledger.ts';

export interface Listeners extends DeviceListeners {
  limitRangeChanged(namespace: string): void;
}

export function watchSurroundings(context: QueueContext, listeners: Listeners): LedgerSurroundings {
  const { runner, config, localQueues, clusterQueues } = context;
  const limitRanges = runner.collect(LIMIT_RANGES, {
    indexes: { namespace: ({ metadata }) => [metadata?.namespace ?? ''] },
  });
  const runtimeClasses = runner.collect(RUNTIME_CLASSES);
  limitRanges.onChange((change) => listeners.limitRangeChanged(subjectOf(change).metadata?.namespace ?? ''));
  runtimeClasses.onChange(() => listeners.classChanged());
  return {
    config,
    limitRanges: (namespace) => limitRanges.byIndex('namespace', namespace),
    runtimeClass: (name) => runtimeClasses.get(name),
    deviceCatalog: followDeviceQuota(context, listeners),
    clusterQueueOf(workload) {
      const named = workload.status?.admission ?? localQueues.get(localQueueOf(workload))?.spec;
      return clusterQueues.get(named?.clusterQueue ?? '');
    },
  };
}
