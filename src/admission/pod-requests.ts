import type { PodTemplate } from '../api/kueue/fields.ts';
import { addTo, type Amounts, nanosOf, roundedUp } from './amounts.ts';

export type PodSpec = NonNullable<PodTemplate['spec']>;
type Nanos = Map<string, bigint>;

const SET_FOR_WHOLE_POD = /^(cpu$|memory$|hugepages-)/;

/** What the scheduler counts for a pod that has its defaults. Throws if a quantity is not valid. */
export function podRequests({ containers, initContainers = [], resources, overhead }: PodSpec): Amounts {
  const sidecars: Nanos = new Map();
  const peak: Nanos = new Map();
  for (const { restartPolicy, resources: own } of initContainers) {
    if (restartPolicy === 'Always') addTo(sidecars, inNanos(own?.requests));
    else raise(peak, addTo(inNanos(own?.requests), sidecars));
  }
  const total = containers.reduce((sum, each) => addTo(sum, inNanos(each.resources?.requests)), sidecars);
  raise(total, peak);
  for (const [name, nanos] of inNanos(resources?.requests)) {
    if (SET_FOR_WHOLE_POD.test(name)) total.set(name, nanos);
  }
  addTo(total, inNanos(overhead));
  return new Map([...total].map(([name, nanos]) => [name, roundedUp(name, nanos)]));
}

export function inNanos(list: Record<string, unknown> | undefined): Nanos {
  return new Map(Object.entries(list ?? {}).map(([name, value]) => [name, nanosOf(name, value)]));
}

function raise(amounts: Nanos, floor: Nanos): void {
  for (const [name, nanos] of floor) if (nanos >= (amounts.get(name) ?? 0n)) amounts.set(name, nanos);
}
