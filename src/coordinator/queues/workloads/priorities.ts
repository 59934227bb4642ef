import { WORKLOAD_PRIORITY_CLASSES, type Workload } from '../../../api/kueue/kinds.ts';
import { is } from '../../../api/kueue/workload-state.ts';
import { unlessNotFound } from '../../../kube/errors.ts';
import { nameOf, qualifiedName, unchangedSince } from '../../../kube/objects.ts';
import type { QueueContext } from '../context.ts';

/** Passes a WorkloadPriorityClass's new value on. Until then, a priority that an admin has set by hand stands. */
export function followPriorityClasses({
  runner,
  workloads,
  workloadPriorityClasses: classes,
}: QueueContext): void {
  const classOf = ({ spec }: Workload): string =>
    spec?.priorityClassRef?.kind === WORKLOAD_PRIORITY_CLASSES.kind ? spec.priorityClassRef.name : '';

  const update = runner.control('workload-priorities', async (key) => {
    const workload = workloads.get(key);
    const priority = workload && classes.get(classOf(workload))?.value;
    if (!workload || priority === undefined || priority === workload.spec?.priority) return;
    const body = { metadata: unchangedSince(workload), spec: { priority } };
    await workloads.patch(workload, { type: 'merge', body }).catch(unlessNotFound);
  });

  const follow = (workload: Workload): void => {
    const { metadata, value } = classes.get(classOf(workload)) ?? {};
    if (!metadata || value === workload.spec?.priority || is(workload, 'Finished')) return;
    const { creationTimestamp = '', generation = 1 } = metadata;
    const mayBeStale = generation > 1 || creationTimestamp >= (workload.metadata?.creationTimestamp ?? '');
    if (mayBeStale) update(qualifiedName(workload));
  };
  const passOn = runner.control('priority-classes', (name) => {
    for (const workload of workloads.list()) if (classOf(workload) === name) follow(workload);
  });
  // Its creation may have been under way when the class changed.
  workloads.onChange(({ before, after }) => after && !before && follow(after));
  classes.onChange(({ before, after }) => {
    if (after && after.value !== before?.value) passOn(nameOf(after));
  });
}
