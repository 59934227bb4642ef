import * as z from 'zod';
import { stringMap, strings } from '../common.ts';
import { nodeFeatureSpec } from '../nfd/node-feature.ts';
import { groupRule, rule } from '../nfd/rules.ts';
import { bitstreamOrder, deviceSettings, intelOrder, policyOrder } from './device-orders.ts';

/** What may be written to a Node. NFD has these in its master's configuration; each is off or empty if absent. */
export const publishing = z.object({
  noPublish: z.boolean().optional(),
  extraLabelNs: strings.optional(),
  denyLabelNs: strings.optional(),
  labelWhiteList: z.string().optional(),
  resourceLabels: strings.optional(),
  enableTaints: z.boolean().optional(),
  disableLabels: z.boolean().optional(),
  disableAnnotations: z.boolean().optional(),
  disableExtendedResources: z.boolean().optional(),
  denyNodeFeatureLabels: z.boolean().optional(),
  spareForeignKeys: z.boolean().optional().describe("NFD's `allowOverwrite: false`."),
});

const featureSettings = z.object({
  trial: z.boolean().optional().describe('Agents only report what they would change.'),
  publishing,
  taintKeys: strings.describe('The taints that agents may write, besides those of the feature domain.'),
  instance: z.string().optional().describe("Prefixes the names of the Node's tracking annotations."),
  workerConfig: z.string().optional().describe("The text of NFD's worker configuration."),
  customRules: z.string().optional().describe('The text of a list of custom rules.'),
  topology: z
    .object({ excludeList: z.record(z.string(), strings) })
    .optional()
    .describe('Present if agents are to keep a NodeResourceTopology.'),
});

const index = z.object({
  policies: stringMap.describe('The digest of each policy that is for all nodes, by name.'),
  partial: z.boolean().optional().describe('Some policy could not be written, so nothing may be pruned.'),
  devices: deviceSettings.optional().describe('Present while the devices module is active.'),
  features: featureSettings.optional().describe('Present while the features module is active.'),
});

export const nodePolicy = z
  .object({
    spec: z
      .object({
        index: index.optional().describe('Says when an agent holds the complete set.'),
        ruleSet: z.object({ name: z.string(), rules: z.array(rule) }).optional(),
        group: z.object({ name: z.string(), rules: z.array(groupRule) }).optional(),
        nodeFeature: nodeFeatureSpec
          .extend({
            name: z.string(),
            namespace: z.string(),
            first: z.boolean().describe("It is in Berth's namespace, and so merged before the others."),
          })
          .optional(),
        devicePolicy: policyOrder.optional(),
        intelPlugin: intelOrder.optional(),
        bitstreams: bitstreamOrder.optional(),
      })
      .describe('Exactly one field is set.'),
  })
  .describe('What agents are to do, compiled by the coordinator from one source object. Do not edit.');

export type Publishing = z.infer<typeof publishing>;
export type FeatureSettings = z.infer<typeof featureSettings>;
export type PolicyIndex = z.infer<typeof index>;
export type PolicySpec = z.infer<typeof nodePolicy>['spec'];
export type RuleSet = NonNullable<PolicySpec['ruleSet']>;
export type FeatureGroup = NonNullable<PolicySpec['group']>;
export type ThirdPartyFeatures = NonNullable<PolicySpec['nodeFeature']>;
