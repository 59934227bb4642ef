import * as z from 'zod';

const holder = z.object({ namespace: z.string(), pod: z.string(), container: z.string() });

export const nodeInventory = z
  .object({
    spec: z.object({
      policy: z.string().describe('The digest of the policy index that the agent has applied.'),
      devices: z.array(
        z.object({
          resource: z.string(),
          id: z.string(),
          healthy: z.boolean(),
          reason: z.string().optional().describe('Why it is unhealthy.'),
          address: z.string().optional(),
          model: z.string().optional(),
          numaNode: z.int().optional(),
          holders: z.array(holder).optional().describe('The containers that the kubelet has given it to.'),
        }),
      ),
      groups: z
        .record(z.string(), z.boolean())
        .describe('Whether the node is in each NodeFeatureGroup. One that cannot be decided is left out.'),
      wouldChange: z
        .array(z.string())
        .optional()
        .describe('During a trial, what adopting would do to the Node.'),
      problems: z.array(z.object({ source: z.string(), message: z.string() })),
      summary: z
        .object({
          devices: z.int(),
          healthy: z.int(),
          inUse: z.int(),
          problem: z.string().optional().describe('The first unhealthy device, or else the first problem.'),
        })
        .optional()
        .describe('What kubectl shows in its columns.'),
    }),
  })
  .describe("What a node's agent has found and done. It has the Node's name, and only that agent writes it.");

export type Holder = z.infer<typeof holder>;
export type Inventory = z.infer<typeof nodeInventory>['spec'];
