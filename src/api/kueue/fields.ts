// What several of Kueue's kinds have in common.
import type { V1PodTemplateSpec } from '@kubernetes/client-node';
import * as z from 'zod';
import { intOrString } from '../common.ts';
import type { Raw } from '../raw.ts';

export const quantity = intOrString as z.ZodType<string | number>;
export const resourceList = z.record(z.string(), quantity);
export type ResourceList = z.infer<typeof resourceList>;

export type PodTemplate = Raw<V1PodTemplateSpec>;
/** With a pod's whole schema, the API server would spend a quarter more on each Workload. */
export const podTemplate = z
  .unknown()
  .meta({ type: 'object', 'x-kubernetes-preserve-unknown-fields': true }) as z.ZodType<PodTemplate>;

export const toleration = z.object({
  key: z.string().optional(),
  operator: z.string().optional(),
  value: z.string().optional(),
  effect: z.string().optional(),
  tolerationSeconds: z.int().optional(),
});
export type Toleration = z.infer<typeof toleration>;

/** The API server fills the default in. The type stays optional, so that a writer can leave it out. */
export function defaulted<Schema extends z.ZodType>(
  schema: Schema,
  value: z.infer<Schema>,
): z.ZodOptional<Schema> {
  return schema.optional().meta({ default: value });
}
