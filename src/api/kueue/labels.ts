// Kubernetes' rules for labels, annotations and selectors, which a CRD cannot apply to the keys of a map.
import * as z from 'zod';
import { labelKey, labelValue } from './fields.ts';

const MAX_ANNOTATION_BYTES = 256 * 1024;

export const labels = z.record(labelKey, labelValue);

/** What is left of the space that Kubernetes gives an object's annotations. */
export function roomBeside(entries: Readonly<Record<string, string>>): number {
  return MAX_ANNOTATION_BYTES - Buffer.byteLength(Object.entries(entries).flat().join(''));
}

const annotationKey = z.string().toLowerCase().pipe(labelKey);
export const annotations = z
  .record(annotationKey, z.string())
  .refine((entries) => roomBeside(entries) >= 0, `must have at most ${MAX_ANNOTATION_BYTES} bytes`);

const requirement = z
  .strictObject({
    key: labelKey,
    operator: z.enum(['In', 'NotIn', 'Exists', 'DoesNotExist']),
    values: z.array(labelValue).optional(),
  })
  .refine(({ operator, values = [] }) => operator.endsWith('In') === values.length > 0, {
    path: ['values'],
    error: 'In and NotIn need values, and Exists and DoesNotExist take none',
  });

export const validSelector = z.strictObject({
  matchLabels: labels.optional(),
  matchExpressions: z.array(requirement).optional(),
});
