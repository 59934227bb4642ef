import { GATE } from '../../api/kueue/names.ts';
import type { Pod } from '../../kube/types.ts';
import { type Additions, applyChanges } from '../templates.ts';
import { specOf } from './roles.ts';

/** The pod as it is let through. It keeps the topology gate if it is yet to be placed. Throws a `StartConflict`. */
export function started(pod: Pod, { schedulingGates: toKeep = [], ...changes }: Additions): Pod {
  const isLifted = (gate: string): boolean =>
    gate === GATE.admission || (gate === GATE.topology && !toKeep.some(({ name }) => name === gate));
  const schedulingGates = pod.spec?.schedulingGates?.filter(({ name }) => !isLifted(name));
  const copy = { metadata: pod.metadata, spec: { ...specOf(pod), schedulingGates } };
  applyChanges(copy, changes);
  return copy;
}
