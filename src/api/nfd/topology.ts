import * as z from 'zod';
import { intOrString, strings } from '../common.ts';

const attributes = z.array(z.object({ name: z.string(), value: z.string() })).optional();

const zones = z.array(
  z.object({
    name: z.string(),
    type: z.string(),
    parent: z.string().optional(),
    attributes,
    costs: z.array(z.object({ name: z.string(), value: z.int() })).optional(),
    resources: z
      .array(
        z.object({
          name: z.string(),
          capacity: intOrString,
          allocatable: intOrString,
          available: intOrString,
        }),
      )
      .optional(),
  }),
);

export const nodeResourceTopology = z
  .object({ zones, attributes, topologyPolicies: strings.optional() })
  .describe("A node's resources by NUMA zone, for topology-aware schedulers.");

export const nodeResourceTopologyV1alpha1 = z.object({ zones, topologyPolicies: strings });
