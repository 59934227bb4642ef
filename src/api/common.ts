import * as z from 'zod';

export const strings = z.array(z.string());
export const stringMap = z.record(z.string(), z.string());
export const time = z.string().meta({ format: 'date-time' });

export const intOrString = z.unknown().meta({ 'x-kubernetes-int-or-string': true });

export const labelSelector = z.object({
  matchLabels: stringMap.optional(),
  matchExpressions: z
    .array(
      z.object({
        key: z.string(),
        operator: z.enum(['In', 'NotIn', 'Exists', 'DoesNotExist']),
        values: strings.optional(),
      }),
    )
    .optional(),
});
export type LabelSelector = z.infer<typeof labelSelector>;

export const condition = z.object({
  type: z.string(),
  status: z.string(),
  reason: z.string().optional(),
  message: z.string().optional(),
  observedGeneration: z.int().optional(),
  lastTransitionTime: time.optional(),
});
export type Condition = z.infer<typeof condition>;

/** One line that names each faulty field by its path. */
export function describeIssues({ issues }: z.ZodError): string {
  return issues
    .map(({ path, message }) => (path.length > 0 ? `${z.core.toDotPath(path)}: ${message}` : message))
    .join('; ');
}
