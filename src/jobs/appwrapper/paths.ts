// Paths such as `template.spec.replicatedJobs[0].template`, which lead into a component that no schema has checked.
import * as z from 'zod';
import type { Template } from '../../api/appwrapper.ts';
import { describeIssues, stringMap } from '../../api/common.ts';
import type { PodTemplate } from '../../api/kueue/fields.ts';

const PATH = /^template(\.[^.[\]]+|\[\d+\])*$/;
const MAX_COUNT = 2 ** 31 - 1;

const objects = z.array(z.object({}));
const amounts = z.record(z.string(), z.union([z.string(), z.number()])).nullish();
const resources = z.object({ requests: amounts, limits: amounts }).nullish();
const containers = z.array(z.object({ resources }));
const terms = z.array(z.object({ matchExpressions: objects.nullish() }));
const nodeAffinity = z.object({
  requiredDuringSchedulingIgnoredDuringExecution: z.object({ nodeSelectorTerms: terms.nullish() }).nullish(),
  preferredDuringSchedulingIgnoredDuringExecution: objects.nullish(),
});

/** The fields that Berth reads or adds to. The API server judges the rest when the component is created. */
const podTemplate = z.object({
  metadata: z.object({ labels: stringMap.nullish(), annotations: stringMap.nullish() }).nullish(),
  spec: z.object({
    containers: containers.min(1),
    initContainers: containers.nullish(),
    resources,
    nodeSelector: stringMap.nullish(),
    tolerations: objects.nullish(),
    schedulingGates: objects.nullish(),
    affinity: z.object({ nodeAffinity: nodeAffinity.nullish() }).nullish(),
  }),
});

/** Undefined if nothing is there, or null. Throws if the text is no path. */
export function valueAt(template: Template, path: string): unknown {
  if (!PATH.test(path))
    throw new Error(`${JSON.stringify(path)} is not a path such as template.spec.template`);
  const steps = path.match(/[^.[\]]+/g)?.slice(1) ?? [];
  return steps.reduce<unknown>(fieldOf, template) ?? undefined;
}

function fieldOf(value: unknown, name: string): unknown {
  return value && typeof value === 'object' && Object.hasOwn(value, name)
    ? Reflect.get(value, name)
    : undefined;
}

export function countAt(template: Template, path: string): number | undefined {
  const value = valueAt(template, path);
  if (value === undefined) return undefined;
  if (typeof value === 'number' && Number.isInteger(value) && value >= 0 && value <= MAX_COUNT) return value;
  throw new Error(`${path} is not a whole number of 0 or more`);
}

/** The paths of a list's items. */
export function itemsAt(template: Template, path: string): string[] {
  const value = valueAt(template, path) ?? [];
  if (!Array.isArray(value)) throw new Error(`${path} is not a list`);
  return value.map((_, index) => `${path}[${index}]`);
}

/** The part itself, and no copy. */
export function podTemplateAt(template: Template, path: string): PodTemplate {
  const value = valueAt(template, path);
  const { error } = podTemplate.safeParse(value);
  if (error) throw new Error(`${path} is not a pod template: ${describeIssues(error)}`);
  return value as PodTemplate;
}
