import * as z from 'zod';
import type { Publishing } from '../api/berth/node-policy.ts';
import { describeIssues } from '../api/common.ts';
import { isValidLabel } from './labels.ts';
import { compileRegexp, RegexpError } from './regexp.ts';

export interface MasterConfig {
  publishing: Publishing;
  /** Selects the namespaces whose NodeFeatures count. An empty one selects all. */
  namespaceSelector?: string;
  /** The paths of the keys that mean nothing, to NFD either. */
  ignored: string[];
}

const flag = z.boolean().optional();
const names = z.array(z.string()).optional();
const labelKey = z.string().refine((key) => isValidLabel(key, ''), 'not a valid label key');
const labelValue = z.string().refine((value) => isValidLabel('key', value), 'not a valid label value');
const OPERATORS = ['In', 'NotIn', 'Exists', 'DoesNotExist'] as const;

const requirement = z
  .object({ key: labelKey, operator: z.enum(OPERATORS), values: z.array(labelValue).default([]) })
  .refine(({ operator, values }) => operator.endsWith('In') === values.length > 0, {
    path: ['values'],
    message: 'In and NotIn need values, and Exists and DoesNotExist take none',
  });

const selector = z.object({
  matchLabels: z.record(labelKey, labelValue).optional(),
  matchExpressions: z.array(requirement).optional(),
});

const pattern = z.string().superRefine((text, context) => {
  try {
    compileRegexp(text);
  } catch (error) {
    if (!(error instanceof RegexpError)) throw error;
    context.addIssue(error.message);
  }
});

// These tune NFD's own process.
const withoutEffect = z.unknown().optional();

const schema = z.object({
  noPublish: flag,
  extraLabelNs: names,
  denyLabelNs: names,
  labelWhiteList: pattern.optional(),
  resourceLabels: names,
  enableTaints: flag,
  restrictions: z
    .object({
      nodeFeatureNamespaceSelector: selector.optional(),
      disableLabels: flag,
      disableAnnotations: flag,
      disableExtendedResources: flag,
      denyNodeFeatureLabels: flag,
      allowOverwrite: flag,
    })
    .optional(),
  resyncPeriod: withoutEffect,
  nfdApiParallelism: withoutEffect,
  informerPageSize: withoutEffect,
  leaderElection: withoutEffect,
  klog: withoutEffect,
});

/** Reads the configuration of NFD's master, or throws an Error that names each faulty key. */
export function parseMasterConfig(document: unknown): MasterConfig {
  const ignored: string[] = [];
  const parsed = schema.safeParse(normalise(document ?? {}, schema, '', ignored));
  if (!parsed.success) throw new Error(describeIssues(parsed.error));

  const { noPublish, extraLabelNs, denyLabelNs, labelWhiteList, resourceLabels, enableTaints } = parsed.data;
  const { nodeFeatureNamespaceSelector, allowOverwrite, ...restrictions } = parsed.data.restrictions ?? {};
  const publishing: Publishing = {
    noPublish,
    extraLabelNs,
    denyLabelNs,
    labelWhiteList,
    resourceLabels,
    enableTaints,
    ...restrictions,
    spareForeignKeys: allowOverwrite === undefined ? undefined : !allowOverwrite,
  };
  return {
    publishing: Object.fromEntries(Object.entries(publishing).filter(([, value]) => value !== undefined)),
    ...(nodeFeatureNamespaceSelector && { namespaceSelector: formatSelector(nodeFeatureNamespaceSelector) }),
    ignored,
  };
}

/** Reads fields as Go does: in any case, with null for absent, and passing over unknown ones. */
function normalise(value: unknown, type: z.core.$ZodType, path: string, ignored: string[]): unknown {
  if (type instanceof z.ZodOptional) return normalise(value, type.unwrap(), path, ignored);
  if (type instanceof z.ZodArray && Array.isArray(value)) {
    return value.map((item, index) => normalise(item, type.element, `${path}[${index}]`, ignored));
  }
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  // zod passes over this key, and a selector without one of its terms would select too much.
  if (type instanceof z.ZodRecord && Object.hasOwn(value, '__proto__')) {
    throw new Error(`${path}.__proto__: not a valid label key`);
  }
  if (!(type instanceof z.ZodObject)) return value;

  const fields = Object.entries<z.core.$ZodType>(type.shape);
  const result: Record<string, unknown> = {};
  for (const [key, item] of Object.entries(value)) {
    const place = path ? `${path}.${key}` : key;
    const field = fields.find(([name]) => name.toLowerCase() === key.toLowerCase());
    // Without a misspelt term, a selector would select too much.
    if (!field && type === selector) throw new Error(`${place}: a selector has no such field`);
    if (!field) ignored.push(place);
    else if (field[0] in result) throw new Error(`${place}: ${field[0]} is given twice`);
    else if (item !== null) result[field[0]] = normalise(item, field[1], place, ignored);
  }
  return result;
}

function formatSelector({ matchLabels = {}, matchExpressions = [] }: z.infer<typeof selector>): string {
  return [
    ...Object.entries(matchLabels).map(([key, value]) => `${key}=${value}`),
    ...matchExpressions.map(({ key, operator, values }) => {
      if (operator === 'Exists') return key;
      if (operator === 'DoesNotExist') return `!${key}`;
      return `${key} ${operator.toLowerCase()} (${values.join(',')})`;
    }),
  ].join(',');
}
