// The section `resources` of Kueue's configuration.
import * as z from 'zod';
import { strings } from '../common.ts';
import type { DeviceClassMapping } from './config.ts';
import { amount, dnsLabel, labelKey, objectName } from './fields.ts';

/** Refuses a list in which two items have a key in common. */
export function distinct<Item>(keysOf: (item: Item) => readonly string[]): z.core.$ZodCheck<Item[]> {
  return z.superRefine((items: Item[], context) => {
    const seen = new Set<string>();
    for (const [index, item] of items.entries()) {
      for (const key of keysOf(item)) {
        if (seen.has(key))
          context.addIssue({ code: 'custom', path: [index], message: `${key} is named twice` });
        seen.add(key);
      }
    }
  });
}

const transformation = z.strictObject({
  input: labelKey,
  strategy: z.enum(['Retain', 'Replace']).default('Retain'),
  multiplyBy: labelKey.optional(),
  outputs: z.record(labelKey, amount).default({}),
});

const source = z.strictObject({
  counter: z.strictObject({
    name: dnsLabel,
    driver: objectName.max(63),
    deviceSelector: z.strictObject({ cel: z.strictObject({ expression: z.string().min(1) }) }),
  }),
  capacity: z.never('Berth does not support capacity sources').optional(),
});

const mapping = z.strictObject({
  name: labelKey,
  deviceClassNames: z.array(labelKey).min(1).max(8),
  sources: z.array(source).max(1, 'Berth supports one source in a mapping').default([]),
});
type Mapping = z.infer<typeof mapping>;

function toMapping({ name, deviceClassNames, sources: [first] }: Mapping): DeviceClassMapping {
  if (!first) return { name, deviceClassNames };
  const { deviceSelector, ...counter } = first.counter;
  return { name, deviceClassNames, counter: { ...counter, selector: deviceSelector.cel.expression } };
}

export const resources = z
  .strictObject({
    quotaCheckStrategy: z.enum(['BlockUndeclared', 'IgnoreUndeclared']).optional(),
    excludeResourcePrefixes: strings.default([]),
    transformations: z
      .array(transformation)
      .check(distinct(({ input }: z.infer<typeof transformation>) => [input]))
      .default([]),
    deviceClassMappings: z
      .array(mapping)
      .max(16)
      .check(distinct(({ name }: Mapping) => [name]))
      .check(distinct(({ deviceClassNames }: Mapping) => deviceClassNames))
      .transform((mappings) => mappings.map(toMapping))
      .default([]),
  })
  .refine(
    (fields) =>
      fields.quotaCheckStrategy !== 'IgnoreUndeclared' || fields.excludeResourcePrefixes.length === 0,
    {
      path: ['excludeResourcePrefixes'],
      error: 'does not go with the quotaCheckStrategy IgnoreUndeclared',
    },
  );
