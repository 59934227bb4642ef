// What several of Kueue's kinds have in common.
import type { V1PodTemplateSpec } from '@kubernetes/client-node';
import * as z from 'zod';
import { type Condition, time } from '../common.ts';
import { parseQuantity } from '../quantity.ts';
import type { Raw } from '../raw.ts';

const LABEL = '[a-z0-9]([-a-z0-9]*[a-z0-9])?';
const SUBDOMAIN = `${LABEL}(\\.${LABEL})*`;
const SHORT_NAME = '[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?';
const LABEL_KEY = `(${SUBDOMAIN}/)?${SHORT_NAME}`;
const NUMBER = '(\\+|-)?(([0-9]+(\\.[0-9]*)?)|(\\.[0-9]+))';

const matching = (maxLength: number, pattern: string, what: string): z.ZodString =>
  z
    .string()
    .max(maxLength, `must have at most ${maxLength} characters`)
    .regex(new RegExp(`^${pattern}$`), `must be ${what}`);

export const dnsLabel = matching(63, LABEL, 'a DNS label, such as my-name');
export const objectName = matching(253, SUBDOMAIN, 'a DNS subdomain, such as my-name or example.com');
export const labelKey = matching(
  317,
  LABEL_KEY,
  'a name of up to 63 letters, digits and inner -_. with an optional prefix, such as example.com/gpu',
);
export const labelValue = matching(63, `(${SHORT_NAME})?`, 'empty, or letters, digits and inner -_.');
export const qualifiedName = matching(
  316,
  `(${SUBDOMAIN}/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])`,
  'a name with an optional prefix',
);
export const checkName = z.string().min(1).max(316);

export const int32 = z.int().meta({ format: 'int32' });
export const int64 = z.int().meta({ format: 'int64' });
export const atLeast = (least: number): z.ZodInt => z.int().min(least).meta({ format: 'int32' });

export const quantity = z.unknown().meta({
  'x-kubernetes-int-or-string': true,
  pattern: `^${NUMBER}(([KMGTPE]i)|[numkMGTPE]|([eE]${NUMBER}))?$`,
}) as z.ZodType<string | number>;

export function nanosIn(value: unknown): bigint | undefined {
  return typeof value === 'string' || typeof value === 'number'
    ? parseQuantity(String(value))?.nanos
    : undefined;
}

/** For Berth's own checks. A CRD has no way to compare a quantity cheaply. */
export const amount = quantity.refine((value) => (nanosIn(value) ?? -1n) >= 0n, {
  error: ({ input }) => `${JSON.stringify(input)} is not a quantity of 0 or more`,
});

export const resourceList = z.record(z.string(), quantity);
export type ResourceList = z.infer<typeof resourceList>;

export type PodTemplate = Raw<V1PodTemplateSpec>;
/** With a pod's whole schema, the API server would spend a quarter more on each Workload. */
export const podTemplate = atomic(
  z.unknown().meta({ type: 'object', 'x-kubernetes-preserve-unknown-fields': true }),
) as z.ZodType<PodTemplate>;

/** The API server fills the default in. The type stays optional, so that a writer can leave it out. */
export function defaulted<Schema extends z.ZodType>(
  schema: Schema,
  value: z.infer<Schema>,
): z.ZodOptional<Schema> {
  return schema.optional().meta({ default: value });
}

/** In CEL, for the API server to apply. */
export interface Rule {
  rule: string;
  message: string;
  fieldPath?: string;
}

export function ruled<Schema extends z.ZodType>(schema: Schema, ...rules: Rule[]): Schema {
  return schema.meta({ 'x-kubernetes-validations': rules });
}

export const IMMUTABLE: Rule = { rule: 'self == oldSelf', message: 'field is immutable' };

/** CEL for: an update neither sets, clears nor changes this field. */
export function unchanged(path: string): string {
  const [now, before] = [`self.${path}`, `oldSelf.${path}`];
  return `(has(${now}) ? has(${before}) && ${now} == ${before} : !has(${before}))`;
}

/** A list whose items are unique in these keys, and can each have their own manager. */
export function keyed<List extends z.ZodArray>(list: List, keys = ['name']): List {
  return list.meta({ 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': keys });
}

export function setOf<List extends z.ZodArray>(list: List): List {
  return list.meta({ 'x-kubernetes-list-type': 'set' });
}

/** A map that is applied as a whole, which keeps its fields out of `managedFields`. Lists are so by default. */
export function atomic<Schema extends z.ZodType>(map: Schema): Schema {
  return map.meta({ 'x-kubernetes-map-type': 'atomic' });
}

const condition: z.ZodType<Condition> = z.object({
  type: qualifiedName,
  status: z.enum(['True', 'False', 'Unknown']),
  reason: matching(1024, '[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?', 'one word').min(1),
  message: z.string().max(32_768),
  observedGeneration: z.int().min(0).meta({ format: 'int64' }).optional(),
  lastTransitionTime: time,
});
export const conditions = keyed(z.array(atomic(condition)).max(16), ['type']).optional();

const EFFECTS = ['NoSchedule', 'PreferNoSchedule', 'NoExecute'];
const oneOf = (values: readonly string[]): z.ZodString => z.string().meta({ enum: values });

export const nodeLabels = atomic(z.record(z.string(), labelValue).meta({ maxProperties: 8 }));

export const nodeTaints = ruled(
  z
    .array(
      z.object({
        key: labelKey,
        value: labelValue.optional(),
        effect: oneOf(EFFECTS),
        timeAdded: time.optional(),
      }),
    )
    .max(8),
  {
    rule: 'self.all(a, self.exists_one(b, a.key == b.key && a.effect == b.effect))',
    message: 'no two taints may have the same key and effect',
  },
);

export const toleration = ruled(
  z.object({
    key: matching(317, `(${LABEL_KEY})?`, 'empty, or the key of a taint').optional(),
    operator: oneOf(['Equal', 'Exists']).optional(),
    value: z.string().optional(),
    effect: oneOf(EFFECTS).optional(),
    tolerationSeconds: int64.optional(),
  }),
  {
    rule: "(has(self.key) && self.key != '') || (has(self.operator) && self.operator == 'Exists')",
    fieldPath: '.operator',
    message: 'must be Exists in a toleration with no key',
  },
  {
    rule: "!has(self.value) || self.value == '' || !has(self.operator) || self.operator != 'Exists'",
    fieldPath: '.value',
    message: 'does not go with the operator Exists',
  },
  {
    rule: "!has(self.tolerationSeconds) || (has(self.effect) && self.effect == 'NoExecute')",
    fieldPath: '.effect',
    message: 'must be NoExecute in a toleration with tolerationSeconds',
  },
);
export type Toleration = z.infer<typeof toleration>;
export const tolerations = z.array(toleration).max(8);
