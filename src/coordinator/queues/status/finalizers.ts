import type { Reservation } from '../../../admission/model.ts';
import { FINALIZER } from '../../../api/kueue/names.ts';
import type { Collection } from '../../../kube/collection.ts';
import { nameOf, subjectOf } from '../../../kube/objects.ts';
import type { KubeObject } from '../../../kube/types.ts';
import type { Runner } from '../../runner.ts';
import { flavorsOf } from './quotas.ts';
import type { Standings } from './standings.ts';

/** One look serves all the changes of this long. */
const GATHER_MS = 250;

/** Keeps whatever is in use from vanishing. `promised` gives the admissions that are on their way. */
export function keepFinalizers({ context, tally }: Standings, promised: () => Reservation[]): void {
  const { runner, workloads, clusterQueues, cohorts, flavors, checks, topologies } = context;
  guard(
    runner,
    clusterQueues,
    [workloads],
    (name) => tally.ofClusterQueue(name).reserving.count > 0,
    (name) => promised().some(({ clusterQueue }) => clusterQueue === name),
  );
  guard(
    runner,
    flavors,
    [workloads, clusterQueues, cohorts],
    (name) =>
      tally.isHeld(name) ||
      [...clusterQueues.list(), ...cohorts.list()].some((owner) => flavorsOf(owner).includes(name)),
    (name) =>
      promised().some(({ podSets }) => podSets.some((each) => [...each.flavors.values()].includes(name))),
  );
  guard(runner, checks, [clusterQueues], (name) =>
    clusterQueues
      .list()
      .some(({ spec }) => spec?.admissionChecksStrategy?.admissionChecks.some((each) => each.name === name)),
  );
  guard(runner, topologies, [flavors], (name) =>
    flavors.list().some(({ spec }) => spec?.topologyName === name),
  );
}

function guard<T extends KubeObject>(
  runner: Runner,
  collection: Collection<T>,
  users: { onChange(handler: () => void): void }[],
  isInUse: (name: string) => boolean,
  isPromised: (name: string) => boolean = () => false,
): void {
  const leaving = new Set<string>();
  const enqueue = runner.control(`${collection.resource.kind.toLowerCase()}-finalizer`, async (name) => {
    const object = collection.get(name);
    if (!object) return;
    if (!leaving.has(name)) return collection.setFinalizer(object, FINALIZER.inUse, true);
    if (isInUse(name)) return;
    // A promise can be withdrawn with no change of any object.
    if (isPromised(name)) return enqueue(name, GATHER_MS);
    await collection.setFinalizer(object, FINALIZER.inUse, false);
  });
  collection.onChange((change) => {
    const name = nameOf(subjectOf(change));
    if (change.after?.metadata?.deletionTimestamp) leaving.add(name);
    else leaving.delete(name);
    enqueue(name, leaving.has(name) ? GATHER_MS : 0);
  });
  for (const each of users) each.onChange(() => leaving.forEach((name) => enqueue(name, GATHER_MS)));
}
